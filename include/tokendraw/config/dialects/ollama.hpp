#pragma once

// A request to Ollama's chat or generate endpoint. Its `options` have llama.cpp's names.

#include <array>

#include "tokendraw/config/dialects/llama_cpp.hpp"

namespace tokendraw::detail::configs {

/// What differs from llama.cpp's.
inline constexpr auto ollama_rules = std::to_array<Rule>({
    {"num_predict", "max_tokens", off_below_zero},
    {"top_logprobs", "top_logprobs", AllowedRange{0, 20}, read_top_logprobs},
    noted_if_false("penalize_newline"),
});

inline void set_ollama_defaults(Config& config) {
  set_llama_defaults(config);
  config.top_p = 0.9;
  config.min_p = 0;
}

}  // namespace tokendraw::detail::configs
