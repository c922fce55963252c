#pragma once

#include <cstddef>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/core/message.hpp"
#include "tokendraw/json/decimal.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw::detail {

/// Whether `text` is a JSON number, or one with leading zeros or digits on one side of its point.
inline bool is_decimal(std::string_view text) {
  const auto skip_one_of = [&text](std::string_view bytes) {
    const bool found = !text.empty() && bytes.find(text.front()) != std::string_view::npos;
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto skip_digits = [&skip_one_of] {
    std::size_t count = 0;
    while (skip_one_of("0123456789")) ++count;
    return count;
  };
  skip_one_of("-");
  std::size_t digits = skip_digits();
  if (skip_one_of(".")) digits += skip_digits();
  if (skip_one_of("eE")) {
    skip_one_of("+-");
    if (skip_digits() == 0) return false;
  }
  return digits > 0 && text.empty();
}

/// The nearest double, in any locale and floating-point mode. Nothing if `text` is no decimal, or
/// would round to infinity or to zero. libc++ before 20 has no `std::from_chars` for doubles.
inline std::optional<double> parse_double(std::string_view text) {
  if (!is_decimal(text)) return std::nullopt;
  const DefaultFloatMode mode;
  Decimal decimal = Decimal::parse(text);
  if (decimal.is_zero()) return text.starts_with('-') ? -0.0 : 0.0;
  const auto order = decimal.order();
  if (order < -330 || order > 310) return std::nullopt;
  // No tie between two doubles has this many digits, so the rest only says "a little more".
  constexpr std::size_t deciding_digits = 800;
  if (decimal.digits.size() > deciding_digits)
    decimal.digits.replace(deciding_digits, std::string::npos, "1");
  // Without a point, the text means the same in every locale.
  const std::string plain = concat(decimal.digits, "e", order - std::ssize(decimal.digits));
  const double size = std::strtod(plain.c_str(), nullptr);
  if (size == 0 || size > (std::numeric_limits<double>::max)()) return std::nullopt;
  return mode.finish(decimal.negative ? -size : size);
}

}  // namespace tokendraw::detail
