#pragma once

// vLLM's SamplingParams, or a request to its server.

#include <algorithm>
#include <array>
#include <string_view>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline void read_allowed_ids(const Field& field, const AllowedRange& range, Config& config) {
  read(field, range, config.allowed_token_ids);
  if (config.allowed_token_ids.empty()) field.refuse("a list of at least one id");
}

inline void read_prompt_logprobs(const Field& field, const AllowedRange& range, Config& config) {
  config.prompt_logprobs = alternatives_in(field, range);
}

/// It asks for nothing new while it equals `n`, which has been read.
inline void read_best_of(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (field.json().to_int64() != config.n && field.json().to_int64() != 1) field.unsupported();
}

/// It is off while it looks for no pattern.
inline void read_repetition_detection(const Field& field, const AllowedRange& /*range*/,
                                      Config& /*config*/) {
  if (!is_off(field, 0) && !is_off(field["max_pattern_size"], 0)) field.unsupported();
}

inline constexpr auto vllm_rules = std::to_array<Rule>({
    {"temperature", "temperature", AllowedRange{0, 2}},
    {"top_k", "top_k", AllowedRange{0, no_bound, Beyond::minus_one}},
    {"top_p", "top_p", AllowedRange{above_zero, 1}},
    {"min_p"},
    {"repetition_penalty"},
    {"frequency_penalty", "frequency_penalty", two_either_way},
    {"presence_penalty", "presence_penalty", two_either_way},
    {"logit_bias", "logit_bias", AllowedRange{-100, 100, Beyond::clamp, Beyond::clamp},
     read_id_biases},
    {"bad_words"},
    {"allowed_token_ids", "allowed_token_ids", {}, read_allowed_ids},
    {"ignore_eos"},
    {"max_completion_tokens", "max_tokens"},
    {"max_tokens"},
    {"min_tokens"},
    {"stop"},
    {"stop_token_ids", "extra_stop_ids"},
    {"include_stop_str_in_output", "include_stop"},
    {"seed", "seed", {}, read_seed_or_fresh},
    {"n"},
    {"best_of", "", {}, read_best_of},
    {"logprobs", "logprobs", AllowedRange{-1}, read_logprobs},
    {"top_logprobs", "top_logprobs", AllowedRange{-1}, read_top_logprobs},
    {"prompt_logprobs", "prompt_logprobs", AllowedRange{-1}, read_prompt_logprobs},
    unsupported("use_beam_search"),
    unsupported("logits_processors"),
    {"repetition_detection", "", {}, read_repetition_detection},
    unsupported("logprob_token_ids"),
    unsupported("prompt_logprob_token_ids"),
    unsupported("trace_decode_token_ids"),
    unsupported("watermarking"),
    noted("prompt_logprob_start", 0),
    noted("extra_args"),
    noted("vllm_xargs"),
    noted_if_false("detokenize"),
    noted_if_false("skip_special_tokens"),
    noted_if_false("spaces_between_special_tokens"),
});

inline void set_vllm_defaults(Config& config) {
  move_stage(config, StageKind::min_p, StageKind::top_k);
  config.keep_ties = true;
  config.max_tokens = 16;
  config.parallel_tool_calls = true;
}

/// What vLLM works out from several settings at once.
inline void finish_vllm(const Field& body, Config& config) {
  if (config.temperature > 0) config.temperature = (std::max)(config.temperature, 0.01);
  const Field nested = body["sampling_params"];
  const auto field = [&](std::string_view key) { return nested[key] ? nested[key] : body[key]; };
  // The default of 16 is for a completion. A chat, a response or a null has no limit.
  if (!is_given(config, "max_tokens") &&
      (nested["max_tokens"].is_null() || body["max_tokens"].is_null() || body["messages"] ||
       body["input"]))
    config.max_tokens = unlimited;
  for (const std::string_view key : {"max_completion_tokens", "max_tokens"}) {
    if (config.max_tokens == 0 && field(key) && !body["echo"].json().is_true())
      field(key).refuse("a whole number of at least 1, or 0 with echo");
  }
  if (config.temperature == 0 && config.n > 1 && field("n"))
    field("n").refuse("1 at temperature 0");
  if (config.min_tokens > config.max_tokens && field("min_tokens"))
    field("min_tokens").refuse(concat("at most max_tokens, which is ", config.max_tokens));
}

}  // namespace tokendraw::detail::configs
