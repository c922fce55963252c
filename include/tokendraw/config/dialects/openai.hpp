#pragma once

// The body of an OpenAI chat, completion or Responses request.

#include <array>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline void read_include(const Field& field, const AllowedRange& /*range*/, Config& config) {
  for (const Json& item : field.json().items()) {
    if (item.text() == "message.output_text.logprobs")
      set_flag(config, &Config::logprobs, "logprobs", true);
  }
}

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
    {"include", "", {}, read_include},
    noted("echo"),
    noted("verbosity"),
    noted("audio"),
    noted("web_search_options"),
});

/// With `echo`, the logprobs that are asked for cover the prompt too.
inline void finish_echo(const Field& body, Config& config) {
  if (body["echo"].json().is_true() && config.logprobs && !config.prompt_logprobs)
    config.prompt_logprobs = config.top_logprobs;
}

inline void set_openai_defaults(Config& config) {
  config.schema_key_order = true;
  config.parallel_tool_calls = true;
}

}  // namespace tokendraw::detail::configs
