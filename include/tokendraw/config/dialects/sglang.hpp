#pragma once

// SGLang's SamplingParams, or a request to its server.

#include <array>

#include "tokendraw/config/dialects/reasoning.hpp"
#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

/// All but the thinking budget are for a server's own logit processors.
inline void read_custom_params(const Field& field, const AllowedRange& range, Config& config) {
  const Field budget = field["thinking_budget"];
  read_budget<BudgetKind::rule>(budget, range, config);
  if (field.json().size() > (budget ? 1U : 0U)) note_for_engine(field, range, config);
}

inline void read_watermark(const Field& field, const AllowedRange& /*range*/, Config& /*config*/) {
  if (!is_off(field, 0) && !field["enabled"].json().is_false()) field.unsupported();
}

/// A place in the prompt from which logprobs are wanted; -1 is its end.
inline void read_logprob_start(const Field& field, const AllowedRange& range, Config& config) {
  Count start = 0;
  read(field, range, start);
  if (start < 0 || !config.logprobs) return;
  config.prompt_logprobs = config.top_logprobs;
  mark_given(config, "prompt_logprobs");
}

inline constexpr auto sglang_rules = std::to_array<Rule>({
    {"temperature"},
    {"top_k", "top_k", AllowedRange{1, no_bound, Beyond::minus_one}},
    {"repetition_penalty", "repetition_penalty", AllowedRange{above_zero, 2}},
    {"logit_bias", "logit_bias", {}, read_id_biases},
    {"max_new_tokens", "max_tokens"},
    {"min_new_tokens", "min_tokens"},
    {"stop_regex"},
    {"no_stop_trim", "include_stop"},
    {"sampling_seed", "seed", {}, read_signed_seed},
    {"seed", "seed", {}, read_signed_seed},
    {"beam_width", "num_beams"},
    {"return_logprob", "logprobs"},
    {"top_logprobs_num", "top_logprobs"},
    {"logprob_start_len", "", AllowedRange{-1}, read_logprob_start},
    {"custom_params", "", {}, read_custom_params},
    {"watermark", "", {}, read_watermark},
    unsupported("custom_logit_processor"),
    unsupported("token_ids_logprob"),
    unsupported("token_ids_logprob_rows"),
    noted("return_sampling_mask"),
    noted("return_entropy"),
    noted("sampling_logprobs_mode"),
});

inline void set_sglang_defaults(Config& config) {
  // Its top-p weighs the whole row, not what top-k has left.
  move_stage(config, StageKind::top_p, StageKind::top_k);
  config.repetition_skips_prompt = true;
  config.max_tokens = 128;
  config.parallel_tool_calls = true;
}

/// What SGLang works out from several settings at once.
inline void finish_sglang(const Field& body, Config& config) {
  if (config.temperature < 1e-6) config.temperature = 0;
  const Field nested = body["sampling_params"];
  if (!is_given(config, "max_tokens")) {
    // The default of 128 is for its own endpoint. Those of OpenAI have their own.
    if (body["prompt"]) config.max_tokens = 16;
    if (nested["max_new_tokens"].is_null() || body["max_new_tokens"].is_null() ||
        body["messages"] || body["input"])
      config.max_tokens = unlimited;
  }
  for (const Field& least :
       {nested["min_new_tokens"], body["min_new_tokens"], body["min_tokens"]}) {
    if (least && config.min_tokens > config.max_tokens)
      least.refuse(concat("at most the limit on the output, which is ", config.max_tokens));
  }
}

}  // namespace tokendraw::detail::configs
