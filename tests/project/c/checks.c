#include "checks.h"

#include <stdio.h>

jmp_buf failure;

void fail(const char* file, int line, const char* what) {
  fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, what, tokendraw_last_error());
  longjmp(failure, 1);
}

bool contains(const char* text, const char* words) { return strstr(text, words) != NULL; }

bool equals(tokendraw_text text, const char* expected) {
  return text.size == strlen(expected) && memcmp(text.data, expected, text.size) == 0;
}

bool near(double value, double expected) {
  return value > expected - 1e-5 && value < expected + 1e-5;
}

tokendraw_vocabulary* byte_vocabulary(void) {
  char bytes[END];
  tokendraw_text tokens[END];
  for (int id = 0; id < END; ++id) {
    bytes[id] = (char)id;
    tokens[id] = (tokendraw_text){&bytes[id], 1};
  }
  const tokendraw_special_token special[] = {{END, "<|im_end|>"},
                                             {THINK, "<think>"},
                                             {END_THINK, "</think>"},
                                             {CALL, "<tool_call>"},
                                             {END_CALL, "</tool_call>"}};
  const tokendraw_vocabulary_options options = {.struct_size = sizeof options,
                                                .stop_tokens = &special[0].name,
                                                .stop_token_count = 1,
                                                .special_tokens = special,
                                                .special_token_count = BYTE_TOKENS - END};
  tokendraw_vocabulary* vocabulary;
  OK(tokendraw_vocabulary_from_tokens(tokens, END, &options, &vocabulary));
  return vocabulary;
}

bool allows(const uint32_t* words, tokendraw_token token) {
  return (words[token / 32] >> token % 32 & 1) != 0;
}

int count_allowed(const uint32_t* words) {
  int count = 0;
  for (tokendraw_token token = 0; token < BYTE_MASK_WORDS * 32; ++token)
    count += allows(words, token);
  return count;
}

tokendraw_config* parse(const char* native_json) {
  tokendraw_config* config;
  OK(tokendraw_config_parse(native_json, WHOLE, TOKENDRAW_DIALECT_NATIVE, NULL, NULL, &config));
  return config;
}

// These free the parts at once, since what is made from them must not need them.

tokendraw_sampler* sampler_for(const char* native_json, const tokendraw_sampler_options* options) {
  tokendraw_config* config = parse(native_json);
  tokendraw_sampler* sampler;
  OK(tokendraw_sampler_new(config, options, &sampler));
  OK(tokendraw_config_free(config));
  return sampler;
}

tokendraw_matcher* matcher_for(const char* text, tokendraw_notation notation,
                               const tokendraw_grammar_options* grammar_options,
                               const tokendraw_matcher_options* options) {
  tokendraw_vocabulary* vocabulary = byte_vocabulary();
  tokendraw_grammar* grammar;
  tokendraw_matcher* matcher;
  OK(tokendraw_grammar_parse(text, WHOLE, notation, grammar_options, &grammar));
  OK(tokendraw_matcher_new(grammar, vocabulary, options, &matcher));
  OK(tokendraw_grammar_free(grammar));
  OK(tokendraw_vocabulary_free(vocabulary));
  return matcher;
}

tokendraw_reply* reply_for(const char* openai_json) {
  const tokendraw_responder_options options = {.struct_size = sizeof options,
                                               .encode = encode_bytes};
  const tokendraw_token prompt[] = {'h', 'i'};
  tokendraw_vocabulary* vocabulary = byte_vocabulary();
  tokendraw_config* model = parse("{\"chat_format\": \"qwen3\", \"seed\": 7}");
  tokendraw_config* request;
  tokendraw_responder* responder;
  tokendraw_reply* reply;
  OK(tokendraw_config_parse(openai_json, WHOLE, TOKENDRAW_DIALECT_OPENAI, model, NULL, &request));
  OK(tokendraw_responder_new(vocabulary, &options, &responder));
  OK(tokendraw_vocabulary_free(vocabulary));
  OK(tokendraw_responder_start(responder, request, prompt, 2, &reply));
  OK(tokendraw_responder_free(responder));
  OK(tokendraw_config_free(request));
  OK(tokendraw_config_free(model));
  return reply;
}

int64_t encode_bytes(void* context, const char* text, size_t size, tokendraw_token* tokens,
                     size_t capacity) {
  (void)context;
  for (size_t at = 0; at < size && at < capacity; ++at) tokens[at] = (unsigned char)text[at];
  return (int64_t)size;
}
