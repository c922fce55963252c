#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "support/configs.hpp"
#include "support/rows.hpp"

namespace config_test {

/// Every setting of format version 1. Later releases must read it: add to the tests, never edit it.
constexpr std::string_view version_1_record = R"({
  "version": 1,
  "order": ["guidance","logit_bias","sequence_bias","repetition_penalty","frequency_penalty","presence_penalty","dry","stop_boost","top_n_sigma","top_h","top_k","top_p","min_p","typical","epsilon","eta","xtc","temperature","mirostat","adaptive_p"],
  "guidance_scale": 1.5,
  "logit_bias": [[1,-0.5],[2,false]],
  "text_bias": [["a",2]],
  "sequence_bias": [[[3,4],1.25]],
  "repetition_penalty": 1.1,
  "frequency_penalty": 0.2,
  "presence_penalty": 0.3,
  "penalty_window": 64,
  "penalize_prompt": true,
  "dry_multiplier": 0.8,
  "dry_base": 2,
  "dry_allowed_length": 3,
  "dry_window": "unlimited",
  "dry_sequence_breakers": ["\n"],
  "stop_boost_start": 5,
  "stop_boost_factor": 1.01,
  "temperature": 0.7,
  "dynatemp_range": 0.25,
  "dynatemp_exponent": 2,
  "top_n_sigma": 4,
  "top_h": 0.99,
  "top_k": 40,
  "top_p": 0.95,
  "min_p": 0.01,
  "typical_p": 0.98,
  "epsilon_cutoff": 0.001,
  "eta_cutoff": 0.002,
  "xtc_probability": 0.5,
  "xtc_threshold": 0.2,
  "mirostat": 2,
  "mirostat_tau": 6,
  "mirostat_eta": 0.2,
  "adaptive_target": 0.4,
  "adaptive_decay": 0.8,
  "min_keep": 2,
  "keep_ties": true,
  "allowed_token_ids": [1,2,3],
  "suppress_tokens": [5],
  "begin_suppress_tokens": [6],
  "bad_words_ids": [[7,8]],
  "bad_words": ["b"],
  "no_repeat_ngram_size": 3,
  "min_tokens": 2,
  "min_length": 4,
  "ban_eos": true,
  "forced_bos_ids": [9],
  "forced_eos_ids": [0],
  "repair_logits": true,
  "json_schema": "{\"type\":\"null\"}",
  "schema_key_order": true,
  "fixed_whitespace": true,
  "tools": [{"name":"f","schema":"{}"}],
  "tool_choice": "none",
  "parallel_tool_calls": true,
  "tool_call_before": "<c>",
  "tool_call_after": "</c>",
  "n": 2,
  "max_tokens": 30,
  "max_length": 99,
  "stop": ["END"],
  "include_stop": true,
  "eos_ids": [0],
  "extra_stop_ids": [10],
  "ignore_eos": true,
  "logprobs": true,
  "top_logprobs": 5,
  "logprob_kind": "tempered",
  "prompt_logprobs": 0,
  "num_beams": 2,
  "length_penalty": 0.5,
  "early_stopping": "never",
  "generator": "philox4x64-10",
  "seed": 18446744073709551615,
  "stream": 3
}
)";

Tokens run(td::AnySampler sampler, std::size_t steps) {
  Tokens tokens;
  while (tokens.size() < steps)
    tokens.push_back(sampler.sample(support::zipf_row(300, 0.9, tokens.size() % 3)));
  return tokens;
}

TEST_CASE("a record of version 1 opens, and is written again as it was") {
  const Config config = Config::parse(version_1_record);
  CHECK(config.to_json() == version_1_record);
  CHECK(config.seed == 18446744073709551615U);
  CHECK(config.dry_window == td::unlimited);
  CHECK(config.logit_bias.at(1).bias == -HUGE_VAL);
  CHECK(Config::parse(R"({"version":1,"greedy":true,"regex":"a"})").regex == "a");
  CHECK(Config::parse(R"({"version":1,"grammar":"g"})").grammar == "g");
  const Config lark = Config::parse(R"({"guided_grammar":"start: A"})", Dialect::vllm);
  CHECK(Config::parse(lark.to_json()).grammar_syntax == td::GrammarSyntax::lark);
  CHECK(Config::parse(R"({"grammar":"g"})", Dialect::native, lark).grammar_syntax ==
        td::GrammarSyntax::gbnf);
  CHECK(Config::parse(R"({"version":1,"choice":["c"]})").choice == Texts{"c"});
}

TEST_CASE("a record that leaves a setting out means the same for good") {
  CHECK(stages_of(R"({"version":1,"order":["frequency_penalty","top_k","top_p","temperature"],
                      "frequency_penalty":1,"top_k":2,"top_p":0.5,"temperature":2})",
                  Dialect::native) ==
        "frequency_penalty(strength=1, prompt=excluded) -> top_k(k=2) -> top_p(p=0.5) -> "
        "temperature(t=2)");
  // The top three bits of NumPy's first outputs for the key (42, 0).
  td::AnySampler sampler = td::make_sampler(Config::parse(R"({"version":1,"seed":42})"));
  for (const td::Token token : {6, 1, 6, 3, 2})
    CHECK(sampler.sample(std::vector<float>(8)) == token);
}

TEST_CASE("a record replays its run, though the request had no seed") {
  const std::vector<std::pair<Dialect, std::string>> requests{
      {Dialect::llama_cpp, R"({"repeat_penalty":1.3,"xtc_probability":0.5,"dynatemp_range":0.4})"},
      {Dialect::llama_cpp, R"({"mirostat":1,"temperature":1,"dynatemp_range":0.4})"},
      {Dialect::llama_cpp, R"({"samplers":"k","dynatemp_range":0.4})"},
      {Dialect::llama_cpp, R"({"samplers":"tkk","top_p":0.5,"min_keep":3})"},
      {Dialect::transformers, R"({"temperature":0.1,"no_repeat_ngram_size":1})"},
      {Dialect::vllm, R"({"temperature":0.30000000000000004,"min_p":0.1,"frequency_penalty":1})"},
      {Dialect::gemini, R"({"temperature":1.7,"topP":0.6})"},
  };
  for (const auto& [dialect, json] : requests) {
    INFO(json);
    const Config config = Config::parse(json, dialect);
    const Config replayed = Config::parse(config.to_json());
    CHECK(replayed.to_json() == config.to_json());
    CHECK(td::make_sampler(replayed).describe() == td::make_sampler(config).describe());
    CHECK(run(td::make_sampler(replayed), 30) == run(td::make_sampler(config), 30));
  }
}

TEST_CASE("the draw rule comes from a request or its defaults, and stays in the record") {
  const std::string_view racing = R"({"draw_rule": "race"})";
  const Config server = Config::parse(racing);
  for (const Config& config :
       {server, Config::parse(racing, Dialect::openai), Config::parse(racing, Dialect::llama_cpp),
        Config::parse("{}", Dialect::vllm, server)}) {
    CHECK_THAT(config.to_json(), ContainsSubstring(R"("draw_rule": "race")"));
    CHECK(td::make_sampler(Config::parse(config.to_json())).draw_rule() == td::DrawRule::race);
  }
  const Config declined = Config::parse(R"({"draw_rule": "cumulative"})", Dialect::openai, server);
  CHECK(td::make_sampler(declined).draw_rule() == td::DrawRule::cumulative);
  CHECK_THAT(declined.to_json(), !ContainsSubstring("draw_rule"));
  CHECK_THAT(refusal(R"({"draw_rule": "gumbel"})", Dialect::native),
             ContainsSubstring("one of cumulative, race"));
  CHECK(Config::parse(R"({"draw_rule": "race", "num_beams": 2})").notes ==
        Texts{"draw_rule has no effect: a beam search draws nothing"});
}

TEST_CASE("a config that is filled by hand has a fresh seed, which its record shows") {
  const Config config{.temperature = 0.5};
  CHECK(Config::parse(config.to_json()).seed == config.generator().seed());
  CHECK(run(td::make_sampler(Config::parse(config.to_json())), 20) ==
        run(td::make_sampler(config), 20));
  CHECK(Config{}.generator().seed() != config.generator().seed());
  const Config streamed{.stream = 3};
  CHECK(run({td::make_stages(streamed), streamed.generator()}, 20) ==
        run(td::make_sampler(Config::parse(streamed.to_json())), 20));
}

TEST_CASE("a run-time sampler gives the tokens of the templated one") {
  const td::Sampler typed{td::Pipeline{td::RepetitionPenalty{1.1}, td::Temperature{0.8},
                                       td::TopK{40}, td::TopP{0.95}, td::MinP{0.05}},
                          td::Philox{42}};
  td::AnySampler made = td::make_sampler(Config::parse(
      R"({"repetition_penalty":1.1,"temperature":0.8,"top_k":40,"top_p":0.95,"min_p":0.05,
          "seed":42})"));
  auto direct = typed;
  for (std::size_t step = 0; step < 200; ++step) {
    const std::vector<float> row = support::zipf_row(500, 0.9, step % 5);
    REQUIRE(made.sample(row) == direct.sample(row));
  }
}

}  // namespace config_test
