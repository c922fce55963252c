#pragma once

// The body of an Anthropic Messages request.

#include <array>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

/// The hosted APIs take a budget for thinking as advice to the model, not as a rule for sampling.
inline void read_thinking(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().is_object()) note_for_engine(field["budget_tokens"], range, config);
}

inline constexpr auto anthropic_rules = std::to_array<Rule>({
    {"temperature", "temperature", share},
    {"top_k"},
    {"top_p"},
    {"max_tokens"},
    {"stop_sequences", "stop"},
    {"thinking", "", {}, read_thinking},
});

inline void set_anthropic_defaults(Config& config) { config.parallel_tool_calls = true; }

}  // namespace tokendraw::detail::configs
