#pragma once

// Bounds on every request, with `RequestLimits` or without. docs/config.md states them.

#include <cstddef>

#include "tokendraw/core/token.hpp"

namespace tokendraw::detail::configs {

inline constexpr std::size_t max_bytes = 64 << 20;  ///< Of the JSON text.
inline constexpr std::size_t max_depth = 128;  ///< Of its arrays and objects inside each other.
inline constexpr std::size_t max_values = 1'000'000;  ///< In the whole of it.
inline constexpr Token max_token_id = (1 << 24) - 1;
inline constexpr std::size_t max_order = 32;    ///< Stages in `Config::order`.
inline constexpr std::size_t max_names = 1024;  ///< In a subset of tools or an order of properties.

}  // namespace tokendraw::detail::configs
