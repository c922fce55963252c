#pragma once

// The body of an OpenAI chat, completion or Responses request.

#include <array>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline constexpr auto openai_rules = std::to_array<Rule>({
    {"temperature", "temperature", AllowedRange{0, 2}},
    {"top_p"},
    {"frequency_penalty", "frequency_penalty", two_either_way},
    {"presence_penalty", "presence_penalty", two_either_way},
    {"logit_bias", "logit_bias", AllowedRange{-100, 100}, read_id_biases},
    {"seed", "seed", {}, read_signed_seed},
    {"stop", "stop", AllowedRange{.high = 4}, read_few_stops},
    {"n"},
    {"max_completion_tokens", "max_tokens"},
    {"max_output_tokens", "max_tokens"},
    {"max_tokens"},
    {"logprobs", "logprobs", AllowedRange{0, 5}, read_logprobs},
    {"top_logprobs", "top_logprobs", AllowedRange{0, 20}, read_top_logprobs},
});

inline void set_openai_defaults(Config& config) {
  config.schema_key_order = true;
  config.parallel_tool_calls = true;
}

}  // namespace tokendraw::detail::configs
