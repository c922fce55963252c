// Responders, replies and OpenAI's JSON.

#include "checks.h"

static const float flat[BYTE_TOKENS + 3];  // with padding
static const tokendraw_response_head head = {sizeof head, "chatcmpl-1", "tiny", 1234};

static const tokendraw_message* message_of(tokendraw_reply* reply) {
  const tokendraw_message* message;
  OK(tokendraw_reply_message(reply, &message));
  return message;
}

static const tokendraw_message* run_to_end(tokendraw_reply* reply) {
  while (message_of(reply)->finish == TOKENDRAW_UNFINISHED)
    OK(tokendraw_reply_step(reply, &ROW(flat)));
  return message_of(reply);
}

static bool end_alike(tokendraw_reply* one, tokendraw_reply* other) {
  const tokendraw_message *left = run_to_end(one), *right = run_to_end(other);
  return left->token_count == right->token_count &&
         memcmp(left->tokens, right->tokens, left->token_count * sizeof(tokendraw_token)) == 0;
}

/// Whether the JSON has the words. It frees the buffer.
static bool says(tokendraw_buffer* json, const char* words) {
  const bool found = contains(json->data, words);
  tokendraw_buffer_free(json);
  return found;
}

static void test_tool_call(void) {
  tokendraw_reply* reply = reply_for(
      "{\"tools\": [{\"type\": \"function\", \"function\": {\"name\": \"add\", \"parameters\": "
      "{\"type\": \"object\", \"properties\": {\"a\": {\"type\": \"integer\"}}}}}]}");
  // What the model writes. The bytes 1 to 5 stand for the special tokens, from `END` on.
  const char* script =
      "\2\nHm.\n\3\n\nOn it.\n\4\n{\"name\": \"add\", \"arguments\": {\"a\": 1}}\n\5\1";
  char content[64] = "", reasoning[64] = "", name[64] = "", arguments[64] = "";
  const tokendraw_delta* delta;
  tokendraw_buffer json;
  for (size_t at = 0; at < strlen(script); ++at) {
    const tokendraw_token token = script[at] <= 5 ? END + script[at] - 1 : script[at];
    float logits[BYTE_TOKENS] = {0};
    logits[token] = 50;
    OK(tokendraw_reply_step(reply, &ROW(logits)));
    OK(tokendraw_reply_delta(reply, &delta));
    CHECK(delta->token == token && delta->position == at);
    strncat(content, delta->content.data, delta->content.size);
    strncat(reasoning, delta->reasoning.data, delta->reasoning.size);
    for (size_t piece = 0; piece < delta->tool_call_count; ++piece) {
      const tokendraw_tool_call* call = &delta->tool_calls[piece];
      CHECK(call->index == 0);
      strncat(name, call->name.data, call->name.size);
      strncat(arguments, call->arguments.data, call->arguments.size);
    }
  }
  CHECK(delta->finish == TOKENDRAW_FINISH_STOP_ID);
  CHECK(strcmp(reasoning, "Hm.") == 0 && strcmp(content, "On it.") == 0);
  CHECK(strcmp(name, "add") == 0 && strcmp(arguments, "{\"a\": 1}") == 0);

  const tokendraw_message* message = message_of(reply);
  CHECK(equals(message->content, content) && equals(message->reasoning, reasoning));
  CHECK(message->tool_call_count == 1 && message->tool_calls[0].id.size > 0);
  CHECK(equals(message->tool_calls[0].name, name));
  CHECK(equals(message->tool_calls[0].arguments, arguments));
  CHECK(message->token_count == strlen(script) && message->tokens[0] == THINK);

  OK(tokendraw_openai_chunk(&head, reply, 2, &json));
  CHECK(contains(json.data, "\"id\":\"chatcmpl-1\"") && contains(json.data, "\"created\":1234"));
  CHECK(contains(json.data, "\"model\":\"tiny\"") && contains(json.data, "\"index\":2"));
  CHECK(says(&json, "\"finish_reason\":\"tool_calls\""));
  OK(tokendraw_openai_completion(&head, &reply, 1, &json));
  CHECK(says(&json, "\"name\":\"add\""));
  CHECK(tokendraw_reply_step(reply, &ROW(flat)) > 0);
  OK(tokendraw_reply_free(reply));
}

static void test_drawing_elsewhere(void) {
  tokendraw_reply* reply = reply_for(
      "{\"response_format\": {\"type\": \"json_schema\", \"json_schema\": {\"name\": \"a\", "
      "\"schema\": {\"const\": true}}}, \"logprobs\": true}");
  uint32_t words[BYTE_MASK_WORDS];
  const tokendraw_token* forced;
  const tokendraw_logprobs* logprobs;
  size_t count;
  FAILS(tokendraw_reply_accept(reply, 'x'), TOKENDRAW_FORBIDDEN_TOKEN, "120");
  OK(tokendraw_reply_accept(reply, 't'));
  OK(tokendraw_reply_logprobs(reply, 0, &logprobs));
  CHECK(logprobs == NULL);
  OK(tokendraw_reply_fill_mask(reply, words, BYTE_MASK_WORDS));
  CHECK(count_allowed(words) == 1 && allows(words, 'r'));
  OK(tokendraw_reply_forced_tokens(reply, &forced, &count));
  for (size_t at = 0; at < count; ++at) OK(tokendraw_reply_accept(reply, forced[at]));
  CHECK(equals(message_of(reply)->content, "true"));
  CHECK(message_of(reply)->finish == TOKENDRAW_FINISH_GRAMMAR);
  OK(tokendraw_reply_free(reply));
}

static void test_stop_and_rollback(void) {
  tokendraw_reply* reply = reply_for("{\"stop\": \"!\", \"skip_special_tokens\": false}");
  const tokendraw_delta* delta;
  const tokendraw_logprobs* logprobs;
  tokendraw_buffer json;
  FAILS(tokendraw_reply_delta(reply, &delta), TOKENDRAW_NO_STEP, "no token");
  for (const char* text = "ab!"; *text != '\0'; ++text) OK(tokendraw_reply_accept(reply, *text));
  CHECK(message_of(reply)->finish == TOKENDRAW_FINISH_STOP_STRING);
  CHECK(message_of(reply)->note_count == 1 && message_of(reply)->notes[0].size > 0);

  OK(tokendraw_reply_rollback(reply, 2));
  CHECK(message_of(reply)->finish == TOKENDRAW_UNFINISHED);
  CHECK(equals(message_of(reply)->content, "a"));
  FAILS(tokendraw_reply_delta(reply, &delta), TOKENDRAW_NO_STEP, "rolled back");
  FAILS(tokendraw_openai_chunk(&head, reply, 0, &json), TOKENDRAW_NO_STEP, "rolled back");
  FAILS(tokendraw_reply_logprobs(reply, 1, &logprobs), TOKENDRAW_NO_STEP, "position is 1");
  OK(tokendraw_reply_free(reply));
}

static void test_samples(void) {
  const char* request = "{\"max_tokens\": 6, \"logprobs\": true, \"top_logprobs\": 2}";
  tokendraw_reply* replies[4] = {reply_for(request), NULL, NULL, reply_for(request)};
  const tokendraw_logprobs* logprobs;
  tokendraw_buffer bytes;
  OK(tokendraw_reply_fork(replies[0], 1, &replies[1]));
  OK(tokendraw_reply_step(replies[1], &ROW(flat)));
  OK(tokendraw_reply_copy(replies[1], &replies[2]));
  OK(tokendraw_reply_save(replies[1], &bytes));
  OK(tokendraw_reply_restore(replies[3], bytes.data, bytes.size));
  tokendraw_buffer_free(&bytes);
  CHECK(!end_alike(replies[0], replies[1]));
  CHECK(end_alike(replies[1], replies[2]) && end_alike(replies[1], replies[3]));
  CHECK(message_of(replies[0])->finish == TOKENDRAW_FINISH_LENGTH);

  OK(tokendraw_reply_logprobs(replies[0], 5, &logprobs));
  CHECK(near(logprobs->chosen, -5.5645204) && logprobs->alternative_count == 2);  // 1 in 261
  OK(tokendraw_openai_usage_chunk(&head, replies, 2, &bytes));
  CHECK(says(&bytes, "\"prompt_tokens\":2,\"completion_tokens\":12"));
  for (int at = 0; at < 4; ++at) OK(tokendraw_reply_free(replies[at]));
}

static void test_encode_and_first_space(void) {
  tokendraw_reply* reply = reply_for("{\"bad_words\": [\"x\"]}");
  uint32_t words[BYTE_MASK_WORDS];
  OK(tokendraw_reply_fill_mask(reply, words, BYTE_MASK_WORDS));
  CHECK(allows(words, 'y') && !allows(words, 'x'));
  OK(tokendraw_reply_free(reply));

  const tokendraw_text tokens[] = {{" a", 2}, {"a", 1}};
  const tokendraw_vocabulary_options options = {.struct_size = sizeof options,
                                                .drops_first_space = true};
  const tokendraw_responder_options no_cache = {.struct_size = sizeof no_cache, .cache_bytes = 1};
  tokendraw_config* config = parse("{\"regex\": \"a+\"}");
  tokendraw_vocabulary* vocabulary;
  tokendraw_responder* responder;
  OK(tokendraw_vocabulary_from_tokens(tokens, 2, &options, &vocabulary));
  OK(tokendraw_responder_new(vocabulary, &no_cache, &responder));
  OK(tokendraw_responder_start(responder, config, NULL, 0, &reply));
  OK(tokendraw_reply_accept(reply, 0));
  CHECK(equals(message_of(reply)->content, "a"));
  OK(tokendraw_reply_free(reply));
  OK(tokendraw_responder_free(responder));
  OK(tokendraw_vocabulary_free(vocabulary));
  OK(tokendraw_config_free(config));
}

static void test_error_body(void) {
  tokendraw_config* config;
  tokendraw_buffer json;
  FAILS(tokendraw_config_parse("{\"top_p\": 2}", WHOLE, TOKENDRAW_DIALECT_OPENAI, NULL, NULL,
                               &config),
        TOKENDRAW_BAD_CONFIG, "top_p");
  OK(tokendraw_openai_error(tokendraw_last_error(), &json));
  CHECK(says(&json, "{\"error\":{\"message\":\"top_p is 2"));
}

bool replies_work(void) {
  if (setjmp(failure)) return false;
  test_tool_call();
  test_drawing_elsewhere();
  test_stop_and_rollback();
  test_samples();
  test_encode_and_first_space();
  test_error_body();
  return true;
}
