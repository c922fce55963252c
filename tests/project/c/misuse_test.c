// Mistakes of the calling program: each gives an error, and none a crash.

#include "checks.h"

static const float flat[BYTE_TOKENS];
static const tokendraw_response_head head = {sizeof head, "id", "model", 0};

/// Every call that takes a handle, with this in its place.
static void check_handle_is_refused(void* bad, tokendraw_status status, const char* words) {
  tokendraw_vocabulary* vocabulary = byte_vocabulary();
  tokendraw_config* config = parse("{}");
  tokendraw_grammar* grammar;
  tokendraw_responder* responder;
  OK(tokendraw_grammar_parse("a", 1, TOKENDRAW_NOTATION_REGEX, NULL, &grammar));
  OK(tokendraw_responder_new(vocabulary, NULL, &responder));
  tokendraw_reply* const choices[] = {bad};
  uint64_t untouched[BYTE_MASK_WORDS] = {0};
  void* out = untouched;

#define REFUSED(call) FAILS(tokendraw_##call, status, words)
  REFUSED(vocabulary_get_info(bad, out));
  REFUSED(vocabulary_bytes(bad, 0, out));
  REFUSED(vocabulary_find_special(bad, "a", out));
  REFUSED(config_get_info(bad, out));
  REFUSED(config_to_json(bad, out));
  REFUSED(grammar_from_config(bad, out));
  REFUSED(grammar_notes(bad, out, out));
  REFUSED(matcher_new(bad, vocabulary, NULL, out));
  REFUSED(matcher_new(grammar, bad, NULL, out));
  REFUSED(matcher_copy(bad, out));
  REFUSED(matcher_fill_mask(bad, out, BYTE_MASK_WORDS));
  REFUSED(matcher_accept(bad, 0));
  REFUSED(matcher_accept_text(bad, "a", 1));
  REFUSED(matcher_count_legal(bad, NULL, 0, out));
  REFUSED(matcher_rollback(bad, 0));
  REFUSED(matcher_reset(bad));
  REFUSED(matcher_is_complete(bad, out));
  REFUSED(matcher_has_stopped(bad, out));
  REFUSED(matcher_min_tokens(bad, out));
  REFUSED(matcher_forced_tokens(bad, out, out));
  REFUSED(matcher_captures(bad, out, out));
  REFUSED(matcher_save(bad, out));
  REFUSED(matcher_restore(bad, "a", 1));
  REFUSED(sampler_new(bad, NULL, out));
  REFUSED(sampler_copy(bad, out));
  REFUSED(sampler_fork(bad, 1, out));
  REFUSED(sampler_prompt(bad, NULL, 0));
  REFUSED(sampler_sample(bad, &ROW(flat), out));
  REFUSED(sampler_draw(bad, &ROW(flat), out));
  REFUSED(sampler_accept(bad, 0));
  REFUSED(sampler_logprobs(bad, out));
  REFUSED(sampler_score(bad, &ROW(flat), 0, TOKENDRAW_LOGPROB_RAW, out));
  REFUSED(sampler_rollback(bad, 0));
  REFUSED(sampler_reset(bad));
  REFUSED(sampler_seek(bad, 0));
  REFUSED(sampler_reserve(bad, 1, 1));
  REFUSED(sampler_describe(bad, out));
  REFUSED(sampler_save(bad, out));
  REFUSED(sampler_restore(bad, "a", 1));
  REFUSED(responder_new(bad, NULL, out));
  REFUSED(responder_start(bad, config, NULL, 0, out));
  REFUSED(responder_start(responder, bad, NULL, 0, out));
  REFUSED(reply_copy(bad, out));
  REFUSED(reply_fork(bad, 1, out));
  REFUSED(reply_step(bad, &ROW(flat)));
  REFUSED(reply_fill_mask(bad, out, BYTE_MASK_WORDS));
  REFUSED(reply_accept(bad, 0));
  REFUSED(reply_forced_tokens(bad, out, out));
  REFUSED(reply_delta(bad, out));
  REFUSED(reply_message(bad, out));
  REFUSED(reply_logprobs(bad, 0, out));
  REFUSED(reply_rollback(bad, 0));
  REFUSED(reply_save(bad, out));
  REFUSED(reply_restore(bad, "a", 1));
  REFUSED(openai_chunk(&head, bad, 0, out));
  REFUSED(openai_usage_chunk(&head, choices, 1, out));
  REFUSED(openai_completion(&head, choices, 1, out));
  if (bad != NULL) {
    tokendraw_sampler_options options = {.struct_size = sizeof options, .vocabulary = bad};
    REFUSED(sampler_new(config, &options, out));
    options = (tokendraw_sampler_options){.struct_size = sizeof options, .matcher = bad};
    REFUSED(sampler_new(config, &options, out));
    REFUSED(config_parse("{}", 2, TOKENDRAW_DIALECT_NATIVE, bad, NULL, out));
  }
  for (int at = 0; at < BYTE_MASK_WORDS; ++at) CHECK(untouched[at] == 0);

  const tokendraw_status freed = bad == NULL ? TOKENDRAW_OK : status;
  CHECK(tokendraw_vocabulary_free(bad) == freed && tokendraw_config_free(bad) == freed);
  CHECK(tokendraw_grammar_free(bad) == freed && tokendraw_matcher_free(bad) == freed);
  CHECK(tokendraw_sampler_free(bad) == freed && tokendraw_responder_free(bad) == freed);
  CHECK(tokendraw_reply_free(bad) == freed);

  OK(tokendraw_responder_free(responder));
  OK(tokendraw_grammar_free(grammar));
  OK(tokendraw_config_free(config));
  OK(tokendraw_vocabulary_free(vocabulary));
}

static void test_handles(void) {
  check_handle_is_refused(NULL, TOKENDRAW_NULL_ARGUMENT, "is null");
  int no_handle = 0;
  check_handle_is_refused(&no_handle, TOKENDRAW_STALE_HANDLE, "never was a handle");

  // The allocator would give the first one's address to the second.
  tokendraw_sampler* stale = sampler_for("{}", NULL);
  OK(tokendraw_sampler_free(stale));
  tokendraw_sampler* sampler = sampler_for("{}", NULL);
  check_handle_is_refused(stale, TOKENDRAW_STALE_HANDLE, "has been freed");

  FAILS(tokendraw_reply_accept((tokendraw_reply*)sampler, 0), TOKENDRAW_WRONG_HANDLE,
        "a sampler was given in place of a reply");
  FAILS(tokendraw_config_free((tokendraw_config*)sampler), TOKENDRAW_WRONG_HANDLE, "config");
  OK(tokendraw_sampler_free(sampler));
}

static void test_null_pointers(void) {
  tokendraw_sampler* sampler = sampler_for("{}", NULL);
  tokendraw_matcher* matcher = matcher_for("a", TOKENDRAW_NOTATION_REGEX, NULL, NULL);
  tokendraw_reply* reply = reply_for("{}");
  const tokendraw_text no_bytes = {NULL, 1};
  const char* const no_name = NULL;
  const tokendraw_vocabulary_options unnamed = {
      .struct_size = sizeof unnamed, .stop_tokens = &no_name, .stop_token_count = 1};
  const tokendraw_row no_logits = {.struct_size = sizeof no_logits, .count = 1};
  const tokendraw_response_head no_id = {.struct_size = sizeof no_id, .model = "model"};
  uint64_t place[2];
  void* out = place;
  OK(tokendraw_reply_accept(reply, 'a'));

#define MISSES(call, name) FAILS(tokendraw_##call, TOKENDRAW_NULL_ARGUMENT, name " is null")
  MISSES(vocabulary_from_tokens(NULL, 1, NULL, out), "tokens");
  MISSES(vocabulary_from_tokens(&no_bytes, 1, NULL, out), "tokens[0].data");
  MISSES(vocabulary_from_tiktoken("YQ== 0", WHOLE, &unnamed, out), "a stop token");
  MISSES(vocabulary_from_tiktoken("YQ== 0", WHOLE, NULL, NULL), "out");
  MISSES(vocabulary_from_tokenizer_json(NULL, 1, NULL, out), "text");
  MISSES(config_parse(NULL, WHOLE, TOKENDRAW_DIALECT_NATIVE, NULL, NULL, out), "json");
  MISSES(grammar_choice(NULL, 1, NULL, out), "labels");
  MISSES(matcher_fill_mask(matcher, NULL, BYTE_MASK_WORDS), "words");
  MISSES(matcher_forced_tokens(matcher, out, NULL), "count");
  MISSES(matcher_captures(matcher, NULL, out), "array");
  MISSES(matcher_is_complete(matcher, NULL), "out");
  MISSES(sampler_prompt(sampler, NULL, 1), "tokens");
  MISSES(sampler_sample(sampler, NULL, out), "row");
  MISSES(sampler_sample(sampler, &no_logits, out), "row->logits");
  MISSES(sampler_save(sampler, NULL), "out");
  MISSES(sampler_restore(sampler, NULL, 1), "bytes");
  MISSES(reply_copy(reply, NULL), "out");
  MISSES(reply_delta(reply, NULL), "out");
  MISSES(reply_message(reply, NULL), "out");
  MISSES(openai_chunk(NULL, reply, 0, out), "head");
  MISSES(openai_chunk(&no_id, reply, 0, out), "head->id");
  MISSES(openai_completion(&head, NULL, 1, out), "choices");
  MISSES(openai_error(NULL, out), "message");
  tokendraw_buffer_free(NULL);
  OK(tokendraw_reply_free(reply));
  OK(tokendraw_matcher_free(matcher));
  OK(tokendraw_sampler_free(sampler));
}

static void test_bad_values(void) {
  tokendraw_sampler* sampler = sampler_for("{}", NULL);
  const uint32_t mask = 1;
  const double total = 0;
  uint64_t place;
  void* out = &place;
  FAILS(tokendraw_config_parse("{}", 2, 9, NULL, NULL, out), TOKENDRAW_BAD_PARAMETER,
        "dialect is 9");
  FAILS(tokendraw_grammar_parse("a", 1, -1, NULL, out), TOKENDRAW_BAD_PARAMETER, "notation is -1");
  FAILS(tokendraw_sampler_score(sampler, &ROW(flat), 0, 3, out), TOKENDRAW_BAD_PARAMETER, "kind");

#define BAD_ROW(member, value, status, words)                           \
  do {                                                                  \
    tokendraw_row row = ROW(flat);                                      \
    row.member = value;                                                 \
    FAILS(tokendraw_sampler_sample(sampler, &row, out), status, words); \
  } while (false)
  BAD_ROW(struct_size, 0, TOKENDRAW_BAD_STRUCT_SIZE, "row->struct_size is 0");
  BAD_ROW(struct_size, sizeof(tokendraw_row) + 8, TOKENDRAW_BAD_STRUCT_SIZE, "as new as");
  BAD_ROW(format, 3, TOKENDRAW_BAD_PARAMETER, "row->format is 3");
  BAD_ROW(count, SIZE_MAX / 4 + 2, TOKENDRAW_BAD_PARAMETER, "elements");  // 4 bytes, if it wrapped
  BAD_ROW(mask, &mask, TOKENDRAW_BAD_INPUT, "mask_words is 0");
  BAD_ROW(mask_words, 1, TOKENDRAW_NULL_ARGUMENT, "row->mask is null");
  BAD_ROW(log_sum_exp, &total, TOKENDRAW_BAD_INPUT, "ids is null");
  OK(tokendraw_sampler_free(sampler));
}

static void test_long_message(void) {
  char name[4001] = "";
  for (size_t at = 0; at + 1 < sizeof name; ++at) name[at] = "\xf0\x9f\x8e\xb2"[at % 4];
  const char* const names[] = {name};
  const tokendraw_vocabulary_options options = {
      .struct_size = sizeof options, .stop_tokens = names, .stop_token_count = 1};
  tokendraw_vocabulary* vocabulary;
  for (int shift = 0; shift < 4; ++shift) {
    // It is cut between two characters, wherever they lie.
    FAILS(tokendraw_vocabulary_from_tiktoken("YQ== 0", WHOLE, &options, &vocabulary),
          TOKENDRAW_BAD_VOCABULARY, "\xb2...");
    memmove(name + 1, name, sizeof name - 2);
    name[0] = 'a';
  }
}

/// A program that was built with an earlier header passes these sizes, so none may shrink or move.
static void test_layout(void) {
  if (sizeof(void*) != 8) return;
  CHECK(sizeof(tokendraw_row) == 72 && offsetof(tokendraw_row, log_sum_exp) == 64);
  CHECK(sizeof(tokendraw_limits) == 112 && sizeof(tokendraw_vocabulary_options) == 64);
  CHECK(sizeof(tokendraw_grammar_options) == 24 && sizeof(tokendraw_matcher_options) == 48);
  CHECK(sizeof(tokendraw_sampler_options) == 40 && sizeof(tokendraw_responder_options) == 32);
  CHECK(sizeof(tokendraw_response_head) == 32 && sizeof(tokendraw_tool_call) == 56);
  CHECK(sizeof(tokendraw_capture) == 40 && sizeof(tokendraw_alternative) == 16);
  CHECK(offsetof(tokendraw_delta, tool_call_count) == 56);
  CHECK(offsetof(tokendraw_message, note_count) == 80);
  CHECK(offsetof(tokendraw_config_info, note_count) == 80);
}

bool misuse_is_refused(void) {
  if (setjmp(failure)) return false;
  test_handles();
  test_null_pointers();
  test_bad_values();
  test_long_message();
  test_layout();
  return true;
}
