#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/json/parse_double.hpp"
#include "tokendraw/text/ascii.hpp"

namespace common {

/// A decimal, "inf", "infinity" or "nan", each with an optional minus sign, in any locale.
inline std::optional<double> read_double(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string word =
      tokendraw::detail::lower_case(std::string{text.substr(negative ? 1 : 0)});
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (word == "inf" || word == "infinity") return negative ? -infinity : infinity;
  // C libraries may print a NaN with a remark, as in "-nan(ind)".
  if (word == "nan" || (word.starts_with("nan(") && word.ends_with(')')))
    return std::numeric_limits<double>::quiet_NaN();
  return tokendraw::detail::parse_double(text);
}

}  // namespace common
