// Configs and samplers.

#include "checks.h"

// The logs of 0.6, 0.3 and 0.1.
static const float logits[] = {-0.5108256F, -1.2039728F, -2.3025851F};
static const float flat[BYTE_TOKENS];

static tokendraw_token sample(tokendraw_sampler* sampler, tokendraw_row row) {
  tokendraw_token token;
  OK(tokendraw_sampler_sample(sampler, &row, &token));
  return token;
}

static bool agree(tokendraw_sampler* one, tokendraw_sampler* other) {
  bool same = true;
  for (int step = 0; step < 8; ++step) same &= sample(one, ROW(flat)) == sample(other, ROW(flat));
  return same;
}

static void test_dialects(void) {
  // Each text has a name or a default of its dialect.
  const struct {
    const char* json;
    int64_t max_tokens;
    tokendraw_dialect dialect;
    const char* stages;
  } cases[] = {
      {"{\"max_tokens\": 3, \"order\": [\"top_k\"], \"top_k\": 2}", 3, TOKENDRAW_DIALECT_NATIVE,
       "k=2"},
      {"{\"n_predict\": 4}", 4, TOKENDRAW_DIALECT_LLAMA_CPP, "0.95"},
      {"{\"max_new_tokens\": 5, \"do_sample\": true}", 5, TOKENDRAW_DIALECT_TRANSFORMERS, "k=50"},
      {"{}", 16, TOKENDRAW_DIALECT_VLLM, ""},
      {"{\"max_completion_tokens\": 6, \"temperature\": 2}", 6, TOKENDRAW_DIALECT_OPENAI, "2"},
      {"{\"max_tokens\": 7, \"stop_sequences\": [\"a\"]}", 7, TOKENDRAW_DIALECT_ANTHROPIC, ""},
      {"{\"generationConfig\": {\"maxOutputTokens\": 8}}", 8, TOKENDRAW_DIALECT_GEMINI, ""},
      {"{}", 128, TOKENDRAW_DIALECT_SGLANG, ""},
      {"{\"options\": {\"num_predict\": 9}}", 9, TOKENDRAW_DIALECT_OLLAMA, "k=40"}};
  for (size_t at = 0; at < sizeof cases / sizeof cases[0]; ++at) {
    tokendraw_config* config;
    const tokendraw_config_info* info;
    tokendraw_sampler* sampler;
    tokendraw_buffer stages;
    OK(tokendraw_config_parse(cases[at].json, WHOLE, cases[at].dialect, NULL, NULL, &config));
    OK(tokendraw_config_get_info(config, &info));
    CHECK(info->max_tokens == cases[at].max_tokens);
    OK(tokendraw_sampler_new(config, NULL, &sampler));
    OK(tokendraw_sampler_describe(sampler, &stages));
    CHECK(contains(stages.data, cases[at].stages) && stages.size == strlen(stages.data));
    tokendraw_buffer_free(&stages);
    OK(tokendraw_sampler_free(sampler));
    OK(tokendraw_config_free(config));
  }
}

static void test_layers_and_limits(void) {
  const char* body = "{\"n\": 3, \"stop\": [\"END\"], \"skip_special_tokens\": false} and more";
  const size_t size = strlen(body) - strlen(" and more");
  tokendraw_config* model = parse("{\"eos_ids\": [2], \"max_length\": 99, \"stream\": 5}");
  tokendraw_limits limits = {.struct_size = sizeof limits};
  tokendraw_config* request;
  const tokendraw_config_info* info;
  OK(tokendraw_config_parse(body, size, TOKENDRAW_DIALECT_VLLM, model, &limits, &request));
  OK(tokendraw_config_get_info(request, &info));
  CHECK(info->samples == 3 && info->stream == 5 && info->max_length == 99 && !info->include_stop);
  CHECK(info->stop_id_count == 1 && info->stop_ids[0] == 2);
  CHECK(info->stop_string_count == 1 && equals(info->stop_strings[0], "END"));
  CHECK(info->note_count == 1 && info->notes[0].size > 0);
  OK(tokendraw_config_free(request));

  FAILS(tokendraw_config_parse("{\"n\": 129}", WHOLE, 0, NULL, &limits, &request),
        TOKENDRAW_LIMIT_EXCEEDED, "128");
  limits.samples = 2;
  FAILS(tokendraw_config_parse(body, size, TOKENDRAW_DIALECT_VLLM, model, &limits, &request),
        TOKENDRAW_LIMIT_EXCEEDED, "samples");
  limits.row_width = 10;
  FAILS(tokendraw_config_parse("{\"eos_ids\": [10]}", WHOLE, 0, NULL, &limits, &request),
        TOKENDRAW_BAD_TOKEN, "10");
  OK(tokendraw_config_free(model));
}

static void test_record(void) {
  tokendraw_config* unseeded = parse("{\"temperature\": 0.7}");
  tokendraw_sampler* first;
  tokendraw_buffer record;
  OK(tokendraw_sampler_new(unseeded, NULL, &first));
  OK(tokendraw_config_to_json(unseeded, &record));
  tokendraw_sampler* second = sampler_for(record.data, NULL);
  CHECK(agree(first, second));
  tokendraw_buffer_free(&record);
  CHECK(record.data == NULL && record.size == 0);
  tokendraw_buffer_free(&record);
  OK(tokendraw_sampler_free(first));
  OK(tokendraw_sampler_free(second));
  OK(tokendraw_config_free(unseeded));
}

static void test_history(void) {
  // Greedy, and a token that has been seen ranks last.
  tokendraw_sampler* sampler = sampler_for("{\"greedy\": true, \"repetition_penalty\": 99}", NULL);
  const tokendraw_token prompt[] = {0};
  tokendraw_token token;
  OK(tokendraw_sampler_prompt(sampler, prompt, 1));
  for (int again = 0; again < 2; ++again) {
    OK(tokendraw_sampler_draw(sampler, &ROW(logits), &token));
    CHECK(token == 1);
  }
  OK(tokendraw_sampler_accept(sampler, token));
  CHECK(sample(sampler, ROW(logits)) == 2);
  FAILS(tokendraw_sampler_rollback(sampler, 3), TOKENDRAW_BAD_ROLLBACK, "3");
  OK(tokendraw_sampler_rollback(sampler, 2));
  CHECK(sample(sampler, ROW(logits)) == 1);
  OK(tokendraw_sampler_reset(sampler));
  CHECK(sample(sampler, ROW(logits)) == 0);
  OK(tokendraw_sampler_free(sampler));
}

static void test_copies(void) {
  tokendraw_sampler* sampler = sampler_for("{\"seed\": 1}", NULL);
  tokendraw_sampler* stream_3 = sampler_for("{\"seed\": 1, \"stream\": 3}", NULL);
  tokendraw_sampler *copy, *fork;
  tokendraw_buffer saved;
  const tokendraw_token first = sample(sampler, ROW(flat));
  OK(tokendraw_sampler_copy(sampler, &copy));
  OK(tokendraw_sampler_fork(sampler, 3, &fork));
  CHECK(agree(sampler, copy) && agree(fork, stream_3) && !agree(sampler, fork));

  OK(tokendraw_sampler_save(sampler, &saved));
  FAILS(tokendraw_sampler_restore(copy, saved.data, saved.size - 1), TOKENDRAW_BAD_STATE, "");
  OK(tokendraw_sampler_restore(copy, saved.data, saved.size));
  CHECK(agree(sampler, copy));
  OK(tokendraw_sampler_seek(sampler, 0));
  CHECK(sample(sampler, ROW(flat)) == first);
  tokendraw_buffer_free(&saved);
  tokendraw_sampler* all[] = {sampler, stream_3, copy, fork};
  for (int at = 0; at < 4; ++at) OK(tokendraw_sampler_free(all[at]));
}

static void test_logprobs(void) {
  tokendraw_sampler* sampler = sampler_for(
      "{\"temperature\": 0.5, \"top_k\": 1, \"logprobs\": true, \"top_logprobs\": 2}", NULL);
  const tokendraw_logprobs* logprobs;
  FAILS(tokendraw_sampler_logprobs(sampler, &logprobs), TOKENDRAW_NO_STEP, "has not drawn");
  CHECK(sample(sampler, ROW(logits)) == 0);
  OK(tokendraw_sampler_logprobs(sampler, &logprobs));
  CHECK(near(logprobs->chosen, logits[0]) && logprobs->rank == 1);
  CHECK(logprobs->alternative_count == 2 && logprobs->alternatives[1].id == 1);
  CHECK(near(logprobs->alternatives[1].logprob, logits[1]));

  double score;
  OK(tokendraw_sampler_score(sampler, &ROW(logits), 2, TOKENDRAW_LOGPROB_RAW, &score));
  CHECK(near(score, logits[2]));
  OK(tokendraw_sampler_score(sampler, &ROW(logits), 0, TOKENDRAW_LOGPROB_TEMPERED, &score));
  CHECK(near(score, -0.2451225));  // The log of 36 / 46.
  OK(tokendraw_sampler_score(sampler, &ROW(logits), 0, TOKENDRAW_LOGPROB_FINAL, &score));
  CHECK(near(score, 0));

  // The top two of that row, in any order, and its log-sum-exp.
  const float top[] = {logits[1], logits[0]};
  const tokendraw_token ids[] = {70, 50};
  const double total = 0;
  tokendraw_row list = ROW(top);
  list.ids = ids;
  OK(tokendraw_sampler_score(sampler, &list, 50, TOKENDRAW_LOGPROB_RAW, &score));
  CHECK(near(score, -0.4054651));  // The log of 6 / 9.
  list.log_sum_exp = &total;
  OK(tokendraw_sampler_score(sampler, &list, 50, TOKENDRAW_LOGPROB_RAW, &score));
  CHECK(near(score, logits[0]));

  OK(tokendraw_sampler_rollback(sampler, 1));
  FAILS(tokendraw_sampler_logprobs(sampler, &logprobs), TOKENDRAW_NO_STEP, "rolled back");
  OK(tokendraw_sampler_free(sampler));
}

static void test_mask_and_guidance(void) {
  tokendraw_sampler* sampler = sampler_for("{\"greedy\": true, \"guidance_scale\": 3}", NULL);
  const float unconditional[] = {0, -9, 0};
  const uint32_t only_last = 4;
  const tokendraw_logprobs unset = {.rank = 0};
  const tokendraw_logprobs* logprobs = &unset;
  tokendraw_row row = ROW(logits);
  row.guidance = unconditional;
  CHECK(sample(sampler, row) == 1);
  row.mask = &only_last;
  row.mask_words = 1;
  CHECK(sample(sampler, row) == 2);
  OK(tokendraw_sampler_logprobs(sampler, &logprobs));
  CHECK(logprobs == NULL);
  OK(tokendraw_sampler_free(sampler));
}

static void test_bad_row_loses_nothing(void) {
  tokendraw_sampler* sampler = sampler_for("{\"seed\": 1}", NULL);
  tokendraw_sampler* twin = sampler_for("{\"seed\": 1}", NULL);
  const uint32_t with_nan[] = {0, 0x7fc00000};
  const uint32_t masked[] = {0xff800000};
  const tokendraw_row empty = {.struct_size = sizeof empty};
  tokendraw_token token = 77;
  FAILS(tokendraw_sampler_sample(sampler, &ROW(with_nan), &token), TOKENDRAW_BAD_LOGIT, "index 1");
  FAILS(tokendraw_sampler_sample(sampler, &ROW(masked), &token), TOKENDRAW_NO_CANDIDATES, "");
  FAILS(tokendraw_sampler_sample(sampler, &empty, &token), TOKENDRAW_EMPTY_ROW, "");
  FAILS(tokendraw_sampler_sample(sampler, &ROW(flat), NULL), TOKENDRAW_NULL_ARGUMENT, "out");
  CHECK(token == 77 && agree(sampler, twin));
  OK(tokendraw_sampler_free(sampler));
  OK(tokendraw_sampler_free(twin));
}

static bool flushes_to_zero(void) {
  const volatile float tiny = 1e-40F;
  const volatile float sum = tiny + tiny;
  return sum == 0;
}

/// A program that is linked with -ffast-math takes subnormal numbers for zero. The library must
/// not.
static void test_subnormal_logits(void) {
  const bool flushed = flushes_to_zero();
#if defined(__FAST_MATH__) && defined(__x86_64__)
  CHECK(flushed);
#endif
  const uint32_t subnormal[] = {0, 2, 1};
  tokendraw_sampler* sampler = sampler_for("{\"top_k\": 1}", NULL);
  CHECK(sample(sampler, ROW(subnormal)) == 1);
  CHECK(flushes_to_zero() == flushed);
  OK(tokendraw_sampler_free(sampler));
}

/// Spells any text as the tokens 0 to 9, which is more than the library first has room for.
static int64_t encode_long(void* calls, const char* text, size_t size, tokendraw_token* tokens,
                           size_t capacity) {
  ++*(int*)calls;
  for (size_t at = 0; at < 10 && at < capacity; ++at) tokens[at] = (tokendraw_token)at;
  return text[size] != '\0' || text[0] == '!' ? -1 : 10;
}

static void test_encode(void) {
  int calls = 0;
  const tokendraw_sampler_options options = {
      .struct_size = sizeof options, .encode = encode_long, .encode_context = &calls};
  tokendraw_sampler* sampler =
      sampler_for("{\"greedy\": true, \"text_bias\": [[\"a\", false]]}", &options);
  CHECK(calls == 2 && sample(sampler, ROW(flat)) == 10);
  OK(tokendraw_sampler_free(sampler));

  tokendraw_config* config = parse("{\"text_bias\": [[\"!\", 1]]}");
  FAILS(tokendraw_sampler_new(config, &options, &sampler), TOKENDRAW_ENCODE_FAILED, "\"!\"");
  OK(tokendraw_config_free(config));
}

static void test_constraints(void) {
  tokendraw_vocabulary* vocabulary = byte_vocabulary();
  tokendraw_matcher* matcher = matcher_for("xy", TOKENDRAW_NOTATION_REGEX, NULL, NULL);
  tokendraw_sampler_options options = {.struct_size = sizeof options, .vocabulary = vocabulary};
  tokendraw_config* config = parse("{\"regex\": \"a\"}");
  tokendraw_sampler* sampler;
  OK(tokendraw_sampler_new(config, &options, &sampler));
  FAILS(tokendraw_sampler_accept(sampler, 'b'), TOKENDRAW_FORBIDDEN_TOKEN, "98");
  CHECK(sample(sampler, ROW(flat)) == 'a' && sample(sampler, ROW(flat)) == END);
  OK(tokendraw_sampler_free(sampler));

  options.matcher = matcher;
  FAILS(tokendraw_sampler_new(config, &options, &sampler), TOKENDRAW_BAD_PARAMETER, "only one");
  options.vocabulary = NULL;
  OK(tokendraw_matcher_accept(matcher, 'x'));
  OK(tokendraw_sampler_new(config, &options, &sampler));
  OK(tokendraw_matcher_free(matcher));
  CHECK(sample(sampler, ROW(flat)) == 'y');
  OK(tokendraw_sampler_free(sampler));
  OK(tokendraw_config_free(config));
  OK(tokendraw_vocabulary_free(vocabulary));
}

bool samplers_work(void) {
  if (setjmp(failure)) return false;
  test_dialects();
  test_layers_and_limits();
  test_record();
  test_history();
  test_copies();
  test_logprobs();
  test_mask_and_guidance();
  test_bad_row_loses_nothing();
  test_subnormal_logits();
  test_encode();
  test_constraints();
  return true;
}
