#pragma once

// The body of an Anthropic Messages request.

#include <array>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline constexpr auto anthropic_rules = std::to_array<Rule>({
    {"temperature", "temperature", share},
    {"top_k"},
    {"top_p"},
    {"max_tokens"},
    {"stop_sequences", "stop"},
});

inline void set_anthropic_defaults(Config& config) { config.parallel_tool_calls = true; }

}  // namespace tokendraw::detail::configs
