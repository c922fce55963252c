#include <cmath>
#include <string>

#include "support/configs.hpp"

namespace config_test {

struct Refused {
  Dialect dialect;
  const char* json;
  const char* message;
};

void check_refusals(std::initializer_list<Refused> cases) {
  for (const Refused& refused : cases)
    CHECK_THAT(refusal(refused.json, refused.dialect), ContainsSubstring(refused.message));
}

TEST_CASE("a wrong type or range names the field as the request spells it") {
  check_refusals({
      {Dialect::native, "[]", "the config is empty; it must be a JSON object"},
      {Dialect::native, "{\n\"top_k\": }", "line 2"},
      {Dialect::native, R"({"top_p":1.5})", "top_p is 1.5; it must be a number from 0 to 1"},
      {Dialect::native, R"({"top_k":2.5})",
       "top_k is 2.5; it must be a whole number of at least 0"},
      {Dialect::native, R"({"temperature":1e999})", "temperature is 1e999"},
      {Dialect::native, R"({"seed":18446744073709551616})", "seed is 18446744073709551616"},
      {Dialect::native, R"({"n":65537})", "n is 65537; it must be a whole number from 1 to 65536"},
      {Dialect::native, R"({"order":["top_q"]})", "order[0] is \"top_q\"; it must be one of"},
      {Dialect::native, R"({"order":["top_k"],"min_p":0.1})", "order leaves out min_p"},
      {Dialect::native, R"({"version":2,"novel":1})", "version is 2; it must be 1"},
      {Dialect::native, R"({"generator":"mt19937"})", "generator is \"mt19937\""},
      {Dialect::openai, R"({"temperature":"0.7"})", "temperature is \"0.7\""},
      {Dialect::openai, R"({"temperature":2.01})", "from 0 to 2"},
      {Dialect::openai, R"({"logit_bias":{"5":101}})", "logit_bias.5 is 101"},
      {Dialect::openai, R"({"logit_bias":{"cat":1}})", "logit_bias.key is \"cat\""},
      {Dialect::openai, R"({"logit_bias":{"-1":1}})", "logit_bias.key is -1"},
      {Dialect::openai, R"({"stop":["a",null]})", "stop[1] is null"},
      {Dialect::anthropic, R"({"temperature":1.1})", "from 0 to 1"},
      {Dialect::gemini, R"({"generationConfig":{"topK":true}})", "generationConfig.topK is true"},
      {Dialect::gemini, R"({"generationConfig":3})", "generationConfig is 3; it must be an object"},
      {Dialect::vllm, R"({"top_p":0})", "top_p is 0; it must be a number above 0 and at most 1"},
      {Dialect::vllm, R"({"top_k":-2})", "top_k is -2; it must be -1 or a whole number"},
      {Dialect::vllm, R"({"temperature":0,"n":2})", "n is 2; it must be 1 at temperature 0"},
      {Dialect::vllm, R"({"min_tokens":17})", "min_tokens is 17"},
      {Dialect::vllm, R"({"sampling_params":{"min_tokens":17}})", "params.min_tokens is 17"},
      {Dialect::vllm, R"({"sampling_params":{"temperature":0,"n":2}})", "params.n is 2"},
      {Dialect::vllm, R"({"allowed_token_ids":[]})", "allowed_token_ids is empty"},
      {Dialect::vllm, R"({"allowed_token_ids":[16777215,16777216]})", "ids[1] is 16777216"},
      {Dialect::llama_cpp, R"({"repeat_penalty":0})", "repeat_penalty is 0"},
      {Dialect::llama_cpp, R"({"samplers":["top_z"]})", "samplers[0] is \"top_z\""},
      {Dialect::llama_cpp, R"({"mirostat":3})", "mirostat is 3"},
      {Dialect::transformers, R"({"do_sample":true,"temperature":0})", "temperature is 0"},
      {Dialect::transformers, R"({"bad_words_ids":[[1],[]]})", "bad_words_ids[1] is empty"},
      {Dialect::transformers, R"({"eos_token_id":[2,-1]})", "eos_token_id[1] is -1"},
  });
}

TEST_CASE("an unknown native name suggests the nearest") {
  check_refusals({
      {Dialect::native, R"({"temprature":1})",
       "temprature is not a setting; did you mean temperature?"},
      {Dialect::native, R"({"topK":1})", "did you mean top_k?"},
      {Dialect::native, R"({"repeat_penalty":null})", "did you mean repetition_penalty?"},
      {Dialect::native, R"({"max_new_tokens":1})", "did you mean max_tokens?"},
  });
}

TEST_CASE("what cannot be honoured is refused") {
  check_refusals({
      {Dialect::transformers, R"({"watermarking_config":{"bias":2}})", "watermarking_config"},
      {Dialect::transformers, R"({"penalty_alpha":0.6})", "penalty_alpha"},
      {Dialect::transformers, R"({"num_beams":4})", "num_beams is 4"},
      {Dialect::transformers, R"({"min_new_tokens":4})", "needs the model's end tokens"},
      {Dialect::llama_cpp, R"({"samplers":["infill"]})", "infill"},
      {Dialect::llama_cpp, R"({"samplers":"ki"})", "infill"},
      {Dialect::llama_cpp, R"({"ignore_eos":true})", "ignore_eos"},
      {Dialect::llama_cpp, R"({"logit_bias":{"cat":1}})", "logit_bias is given as text"},
      {Dialect::llama_cpp, R"({"dry_multiplier":0.8})", "dry_sequence_breakers is given as text"},
      {Dialect::vllm, R"({"bad_words":["cat"]})", "bad_words is given as text"},
      {Dialect::vllm, R"({"thinking_token_budget":9})", "thinking_token_budget"},
      {Dialect::vllm, R"({"structured_outputs":{"lark":"x"}})", "structured_outputs.lark"},
      {Dialect::openai, R"({"best_of":3})", "best_of"},
      {Dialect::openai, R"({"response_format":{"type":"json_object"}})", "request.hpp"},
      {Dialect::openai, R"({"tools":[{"name":"f"}],"tool_choice":"required"})", "request.hpp"},
      {Dialect::openai, R"({"tool_choice":"required"})", "tools has no function"},
      {Dialect::openai, R"({"tools":[{"name":"f"}],"tool_choice":{"name":"g"}})", "names \"g\""},
      {Dialect::llama_cpp, R"({"grammar":"root ::= \"a\"","json_schema":{}})", "choose one"},
      {Dialect::vllm, R"({"guided_decoding":{"choice":["a"]},"guided_choice":["b"]})",
       "choose one"},
      {Dialect::gemini, R"({"responseMimeType":"text/xml"})", "responseMimeType"},
  });
}

TEST_CASE("a config that is filled by hand is checked too") {
  Config config;
  config.top_p = NAN;
  CHECK_THAT(td::try_make_sampler(config).error().what(), ContainsSubstring("top_p is nan"));
  CHECK_FALSE(config.try_to_json());
  CHECK_FALSE(Config::try_parse("{}", Dialect::openai, config));
  config.top_p = 1;
  config.top_k = -1;
  CHECK_THAT(td::try_make_sampler(config).error().what(), ContainsSubstring("top_k is -1"));
  config.top_k = 1;
  config.stop = {"\xFF"};
  CHECK_THAT(config.try_to_json().error().what(), ContainsSubstring("cannot be recorded"));
}

}  // namespace config_test
