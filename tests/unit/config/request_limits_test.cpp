// Each of a request's own `RequestLimits`, at its edge and just past it.

#include <string>
#include <string_view>
#include <vector>

#include "support/configs.hpp"
#include "tokendraw/request.hpp"

namespace config_test {

using td::RequestLimits;

td::Result<Config> parse_within(std::string_view json, const RequestLimits& limits) {
  return Config::try_parse(json, Dialect::native, {}, limits);
}

template <class T>
void check_refused(const td::Result<T>& result, td::ErrorCode code, const std::string& words) {
  REQUIRE_FALSE(result);
  CHECK(result.error().code() == code);
  CHECK_THAT(result.error().what(), ContainsSubstring(words));
}

TEST_CASE("each request limit holds at its edge, and its error names it") {
  const auto check = [](const std::string& name, td::Count RequestLimits::*limit, td::Count cost,
                        std::string_view json) {
    INFO(json);
    RequestLimits limits;
    limits.*limit = cost;
    CHECK(parse_within(json, limits));
    limits.*limit = td::unlimited;
    CHECK(parse_within(json, limits));
    limits.*limit = cost - 1;
    check_refused(parse_within(json, limits), td::ErrorCode::limit_exceeded,
                  "RequestLimits::" + name);
    limits.*limit = -1;
    check_refused(parse_within(json, limits), td::ErrorCode::bad_parameter,
                  "RequestLimits::" + name);
  };
  check("json_bytes", &RequestLimits::json_bytes, 7, R"({"n":2})");
  check("json_values", &RequestLimits::json_values, 4, R"({"stop":["a","b"]})");
  check("samples", &RequestLimits::samples, 3, R"({"n":3})");
  check("samples", &RequestLimits::samples, 3, R"({"num_beams":3})");
  check("top_logprobs", &RequestLimits::top_logprobs, 5, R"({"logprobs":true,"top_logprobs":5})");
  check("top_logprobs", &RequestLimits::top_logprobs, 5, R"({"prompt_logprobs":5})");
  check("listed_ids", &RequestLimits::listed_ids, 4,
        R"({"logit_bias":[[1,2]],"bad_words_ids":[[1,2]],"suppress_tokens":[3]})");
  check("stop_bytes", &RequestLimits::stop_bytes, 5, R"({"stop":["abc","de"]})");
  check("encoded_bytes", &RequestLimits::encoded_bytes, 5,
        R"({"bad_words":["abc"],"text_bias":[["de",1]]})");
  check("dry_breakers", &RequestLimits::dry_breakers, 2,
        R"({"dry_multiplier":1,"dry_sequence_breakers":["a","b"]})");
  check("repeat_length", &RequestLimits::repeat_length, 9, R"({"no_repeat_ngram_size":9})");
  // 2^127 is the last power of two in a float32, and the allowed length is 2.
  check("repeat_length", &RequestLimits::repeat_length, 129,
        R"({"dry_multiplier":1,"dry_base":2})");
  check("stage_repeats", &RequestLimits::stage_repeats, 2,
        R"({"top_k":3,"order":["top_k","top_p","top_p","top_p","top_k"]})");
}

TEST_CASE("limits stay with a config, and only calls that are given them obey them") {
  constexpr std::string_view many = R"({"n":1000,"top_k":3,"seed":1})";
  CHECK(Config::parse(many).n == 1000);
  check_refused(Config::try_parse(many, Dialect::native, Config{.limits = RequestLimits{}}),
                td::ErrorCode::limit_exceeded, "samples");
  Config config = parse_within(many, {.samples = 1000}).value();
  CHECK(config.to_json() == Config::parse(many).to_json());
  config.n = 1001;
  check_refused(td::try_make_sampler(config), td::ErrorCode::limit_exceeded, "samples");
}

TEST_CASE("empty defaults change no dialect's request") {
  for (const Dialect dialect :
       {Dialect::native, Dialect::llama_cpp, Dialect::transformers, Dialect::vllm, Dialect::openai,
        Dialect::anthropic, Dialect::gemini}) {
    CHECK(stages_of(Config::parse("{}", dialect, {}, RequestLimits{})) == stages_of("{}", dialect));
  }
}

TEST_CASE("an id past the row is refused at once where the host gives the width") {
  const td::Vocabulary vocabulary{Texts{"a", "b", ""}, {2}};
  for (const std::string_view json :
       {R"({"logit_bias":[[9,1]]})", R"({"sequence_bias":[[[0,9],1]]})",
        R"({"bad_words_ids":[[9]]})", R"({"allowed_token_ids":[9]})", R"({"suppress_tokens":[9]})",
        R"({"begin_suppress_tokens":[9]})", R"({"forced_bos_ids":[9]})",
        R"({"forced_eos_ids":[9]})", R"({"eos_ids":[9]})", R"({"extra_stop_ids":[9]})"}) {
    INFO(json);
    check_refused(parse_within(json, {.row_width = 9}), td::ErrorCode::bad_token, "names token 9");
    // A row may be padded past its vocabulary.
    CHECK(td::try_make_sampler(parse_within(json, {.row_width = 10}).value(), vocabulary));
    CHECK(td::try_make_sampler(Config::parse(json), vocabulary));
  }
  const Config by_text = parse_within(R"({"text_bias":[["x",1]]})", {.row_width = 9}).value();
  check_refused(td::try_make_sampler(by_text, [](std::string_view) { return Tokens{9}; }),
                td::ErrorCode::bad_token, "names token 9");
}

TEST_CASE("a request's limits reach each kind of grammar") {
  RequestLimits tight;
  tight.grammar.source_bytes = 3;
  tight.schema.source_bytes = 3;
  for (const std::string_view json :
       {R"({"regex":"abcd"})", R"({"grammar":"root ::= [a]"})", R"({"choice":["ab","cd"]})",
        R"({"json_schema":{"type":"null"}})",
        R"({"tools":[{"name":"f","schema":{"type":"object"}}],"tool_choice":"required"})"}) {
    INFO(json);
    CHECK(td::try_make_grammar(parse_within(json, {}).value()));
    check_refused(td::try_make_grammar(parse_within(json, tight).value()),
                  td::ErrorCode::limit_exceeded, "bytes");
  }
}

TEST_CASE("a stage that stands in the order again is built once") {
  int calls = 0;
  const td::Encode encode = [&calls](std::string_view) {
    ++calls;
    return Tokens{1};
  };
  const Config config =
      Config::parse(R"({"text_bias":[["x",1]],"order":["logit_bias","logit_bias"]})");
  const td::AnySampler sampler = td::make_sampler(config, encode);
  CHECK(calls == 1);
  // Both run: token 1 gains 2, which evens the row.
  CHECK(sampler.distribution(std::vector<float>{2, 0})[0].probability == Approx(0.5));
}

}  // namespace config_test
