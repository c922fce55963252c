// Configs that are filled in by hand, and the calls that turn them into samplers.

#include <optional>
#include <string>
#include <string_view>
#include <tokendraw/config.hpp>
#include <tokendraw/request.hpp>

#include "checks.hpp"
#include "requests.hpp"

namespace pinned::configs {

/// The request named "native", in the order of the members.
inline td::Config native_by_hand() {
  using td::StageKind;
  return {.order = {StageKind::guidance,
                    StageKind::logit_bias,
                    StageKind::sequence_bias,
                    StageKind::repetition_penalty,
                    StageKind::frequency_penalty,
                    StageKind::presence_penalty,
                    StageKind::dry,
                    StageKind::stop_boost,
                    StageKind::temperature,
                    StageKind::top_n_sigma,
                    StageKind::top_h,
                    StageKind::top_k,
                    StageKind::top_p,
                    StageKind::min_p,
                    StageKind::typical,
                    StageKind::epsilon,
                    StageKind::eta,
                    StageKind::xtc,
                    StageKind::mirostat,
                    StageKind::adaptive_p},
          .greedy = false,
          .guidance_scale = 1.25,
          .logit_bias = {{20, 1.5}, {21, banned}},
          .text_bias = {td::TextBias{.text = "the", .bias = 2}},
          .sequence_bias = {{{30, 31}, 3}},
          .repetition_penalty = 1.1,
          .frequency_penalty = 0.1,
          .presence_penalty = 0.2,
          .penalty_window = 12,
          .penalize_prompt = true,
          .dry_multiplier = 0.8,
          .dry_base = 2,
          .dry_allowed_length = 1,
          .dry_window = 20,
          .dry_sequence_breakers = {"\n", "ab"},
          .stop_boost_start = 25,
          .stop_boost_factor = 1.01,
          .temperature = 0.9,
          .dynatemp_range = 0.2,
          .dynatemp_exponent = 1.5,
          .top_n_sigma = 3,
          .top_h = 0.99,
          .top_k = 70,
          .top_p = 0.98,
          .min_p = 0.01,
          .typical_p = 0.97,
          .epsilon_cutoff = 0.0003,
          .eta_cutoff = 0.002,
          .xtc_probability = 0.5,
          .xtc_threshold = 0.05,
          .mirostat = 0,
          .mirostat_tau = 5,
          .mirostat_eta = 0.1,
          .adaptive_target = 0.1,
          .adaptive_decay = 0.8,
          .min_keep = 2,
          .keep_ties = true,
          .allowed_token_ids = {},
          .suppress_tokens = {1, 2},
          .begin_suppress_tokens = {40},
          .bad_words_ids = {{50, 51}},
          .bad_words = {"no"},
          .no_repeat_ngram_size = 3,
          .min_tokens = 4,
          .min_length = 9,
          .ban_eos = false,
          .forced_bos_ids = {},
          .forced_eos_ids = {0},
          .repair_logits = true,
          .json_schema = "",
          .regex = "",
          .grammar = "",
          .choice = {},
          .schema_key_order = false,
          .fixed_whitespace = true,
          .tools = {},
          .tool_choice = td::ToolChoice::automatic,
          .parallel_tool_calls = false,
          .tool_call_before = "<call>",
          .tool_call_after = "</call>",
          .n = 2,
          .max_tokens = 30,
          .max_length = 99,
          .stop = {"\xC3\xA9\n"},
          .include_stop = true,
          .eos_ids = {0},
          .extra_stop_ids = {4},
          .ignore_eos = false,
          .logprobs = true,
          .top_logprobs = 2,
          .logprob_kind = td::LogprobKind::final,
          .prompt_logprobs = 1,
          .num_beams = 1,
          .length_penalty = 1,
          .early_stopping = td::EarlyStopping::heuristic,
          .seed = 18446744073709551615U,
          .stream = 3};
}

TEST_CASE("4d4a1d7: each member of a config is the native field of its name") {
  const td::Config config = native_by_hand();
  CHECK(config.to_json() == config_of(all_requests().front()).to_json());
  CHECK(config.try_to_json().value() == config.to_json());
  CHECK(config.generator() == td::Philox{18446744073709551615U, 3});
  CHECK(code_of(td::Config{.top_p = 2}.try_to_json()) == td::ErrorCode::bad_config);
}

TEST_CASE("4d4a1d7: parsing") {
  const td::Config defaults = td::Config::parse(R"({"top_k":7})");
  const td::Config request = td::Config::parse(R"({"top_p":0.5})", td::Dialect::vllm);
  CHECK(request.top_p == 0.5);
  CHECK(request.dialect == td::Dialect::vllm);
  CHECK(request.notes.empty());
  CHECK(td::Config::try_parse("{}", td::Dialect::llama_cpp).value().top_k == 40);
  CHECK(td::Config::try_parse("{}", td::Dialect::llama_cpp, defaults).value().top_k == 7);
  CHECK(td::Config::parse("{}", td::Dialect::llama_cpp, defaults).top_k == 7);
  CHECK(code_of(td::Config::try_parse(R"({"top_kk":1})")) == td::ErrorCode::bad_config);
  CHECK(code_of(td::Config::try_parse("{")) == td::ErrorCode::syntax);

  td::Config twin;
  twin.origin = defaults.origin;
  CHECK(twin.generator() == defaults.generator());
}

TEST_CASE("4d4a1d7: samplers and stages without a vocabulary") {
  const td::Encode tokenizer = [](std::string_view /*text*/) { return Tokens{1}; };
  const td::Kernels& kernels = td::default_kernels();
  const td::Config plain{.greedy = true};
  const td::Config worded{.greedy = true, .bad_words = {"one"}};
  CHECK(td::make_sampler(plain).sample(tenths) == 1);
  CHECK(td::make_sampler(plain, kernels).sample(tenths) == 1);
  CHECK(td::make_sampler(worded, tokenizer).sample(tenths) == 3);
  CHECK(td::make_sampler(worded, tokenizer, kernels).sample(tenths) == 3);
  CHECK_FALSE(td::try_make_sampler(worded).has_value());
  CHECK(td::try_make_sampler(plain, kernels).value().sample(tenths) == 1);
  CHECK(td::try_make_sampler(worded, tokenizer).value().sample(tenths) == 3);
  CHECK(td::try_make_sampler(worded, tokenizer, kernels).value().sample(tenths) == 3);
  CHECK(sampler_with(td::make_stages(plain)).sample(tenths) == 1);
  CHECK(sampler_with(td::make_stages(worded, tokenizer)).sample(tenths) == 3);
  CHECK_FALSE(td::try_make_stages(worded).has_value());
  CHECK(sampler_with(td::try_make_stages(worded, tokenizer).value()).sample(tenths) == 3);
}

TEST_CASE("4d4a1d7: samplers, stages and grammars with a vocabulary") {
  const td::Kernels& kernels = td::default_kernels();
  const td::Vocabulary& all = vocabulary();
  const td::Config plain{.regex = "[xy]"};
  const td::Config worded{.bad_words = {"x"}, .regex = "[xy]"};
  const auto kept = [](const td::AnySampler& sampler) {
    return ids_of(sampler.distribution(row_after(0)));
  };
  CHECK(kept(td::make_sampler(plain, all)) == encode("xy"));
  CHECK(kept(td::make_sampler(plain, all, kernels)) == encode("xy"));
  CHECK(kept(td::make_sampler(worded, all, encode)) == encode("y"));
  CHECK(kept(td::make_sampler(worded, all, encode, kernels)) == encode("y"));
  CHECK(kept(td::try_make_sampler(plain, all).value()) == encode("xy"));
  CHECK(kept(td::try_make_sampler(plain, all, kernels).value()) == encode("xy"));
  CHECK(kept(td::try_make_sampler(worded, all, encode).value()) == encode("y"));
  CHECK(kept(td::try_make_sampler(worded, all, encode, kernels).value()) == encode("y"));
  CHECK(kept(sampler_with(td::make_stages(plain, all))) == encode("xy"));
  CHECK(kept(sampler_with(td::make_stages(worded, all, encode))) == encode("y"));
  CHECK(kept(sampler_with(td::try_make_stages(plain, all).value())) == encode("xy"));
  CHECK(kept(sampler_with(td::try_make_stages(worded, all, encode).value())) == encode("y"));

  const std::optional<td::Grammar> grammar = td::make_grammar(plain);
  CHECK(td::Matcher{grammar.value(), all}.accept(token_of("y")));
  CHECK_FALSE(td::try_make_grammar(td::Config{}).value().has_value());

  // A row may be padded, so these calls take a bias on an id past the vocabulary.
  CHECK(td::try_make_sampler(td::Config{.logit_bias = {{500, 1}}}, all).has_value());
}

}  // namespace pinned::configs
