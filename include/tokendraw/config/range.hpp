#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail::configs {

// Bounds on every request, with `RequestLimits` or without. docs/config.md states them.
inline constexpr std::size_t max_bytes = 64 << 20;  ///< Of the JSON text.
inline constexpr std::size_t max_depth = 128;  ///< Of its arrays and objects inside each other.
inline constexpr std::size_t max_values = 1'000'000;  ///< In the whole of it.
inline constexpr Token max_token_id = (1 << 24) - 1;
inline constexpr std::size_t max_order = 32;     ///< Stages in `Config::order`.
inline constexpr std::size_t max_triggers = 64;  ///< In `Config::grammar_triggers`.
inline constexpr std::size_t max_names = 1024;  ///< In a subset of tools or an order of properties.

/// What a number past one end of its range means.
enum class Beyond {
  error,
  off,        ///< The setting's native default.
  minus_one,  ///< As `off` for -1, and an error for any other.
  clamp,
};

inline constexpr double no_bound = (std::numeric_limits<double>::max)();
inline constexpr double above_zero = std::numeric_limits<double>::denorm_min();
inline constexpr double below_one = 1 - 0x1p-53;

/// The numbers that a field takes, both ends included.
struct AllowedRange {
  double low = -no_bound;
  double high = no_bound;
  Beyond below = Beyond::error;
  Beyond above = Beyond::error;

  /// For messages, such as "a number from 0 to 1".
  [[nodiscard]] std::string text(std::string_view noun) const {
    const bool has_low = low > -no_bound && (below == Beyond::error || below == Beyond::minus_one);
    const bool has_high = high < no_bound && above == Beyond::error;
    const auto spell = [](double bound) {
      const auto whole = static_cast<long long>(bound);
      return static_cast<double>(whole) == bound ? concat(whole) : concat(bound);
    };
    std::string text = concat(below == Beyond::minus_one ? "-1 or " : "", noun);
    if (has_low && low == above_zero) {
      text += has_high ? " above 0 and at most " : " above 0";
    } else if (has_low) {
      text += concat(has_high ? " from " : " of at least ", spell(low), has_high ? " to " : "");
    } else if (has_high) {
      text += " of at most ";
    }
    return has_high ? text + spell(high) : text;
  }
};

inline constexpr AllowedRange not_negative{0};
inline constexpr AllowedRange positive{above_zero};
inline constexpr AllowedRange share{0, 1};
inline constexpr AllowedRange two_either_way{-2, 2};

}  // namespace tokendraw::detail::configs
