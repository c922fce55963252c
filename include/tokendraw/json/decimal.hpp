#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tokendraw::detail {

/// An exact decimal, ±digits × 10^exponent. Equal numbers have equal members.
struct Decimal {
  /// A written exponent saturates here, far past any limit that a caller applies.
  static constexpr std::int64_t max_exponent = 1'000'000'000'000;

  bool negative = false;
  std::string digits;  ///< Without leading or trailing zeros; empty for zero.
  std::int64_t exponent = 0;

  /// From any run of digits.
  static Decimal of(bool negative, std::string digits, std::int64_t exponent) {
    const std::size_t last = digits.find_last_not_of('0');
    if (last == std::string::npos) return {};
    exponent += static_cast<std::int64_t>(digits.size() - last - 1);
    digits.resize(last + 1);
    digits.erase(0, digits.find_first_not_of('0'));
    return {negative, std::move(digits), exponent};
  }

  /// From a well-formed JSON number.
  static Decimal parse(std::string_view text) {
    const std::size_t mark = (std::min)(text.find_first_of("eE"), text.size());
    std::int64_t exponent = 0;
    for (const char c : text.substr(mark)) {
      if (c >= '0' && c <= '9') exponent = (std::min)(exponent * 10 + (c - '0'), max_exponent);
    }
    if (text.find('-', mark) != std::string_view::npos) exponent = -exponent;
    std::string digits;
    bool in_fraction = false;
    for (const char c : text.substr(0, mark)) {
      if (c == '.') in_fraction = true;
      if (c < '0') continue;
      digits += c;
      if (in_fraction) --exponent;
    }
    return of(text.starts_with('-'), std::move(digits), exponent);
  }

  [[nodiscard]] bool is_zero() const { return digits.empty(); }
  [[nodiscard]] bool is_integer() const { return exponent >= 0; }

  /// The number of digits before the point: 1 for 5, 0 for 0.5, -1 for 0.05.
  [[nodiscard]] std::int64_t order() const {
    return static_cast<std::int64_t>(digits.size()) + exponent;
  }

  /// The absolute value, if it is whole and fits.
  [[nodiscard]] std::optional<std::uint64_t> magnitude() const {
    if (!is_integer() || order() > 20) return std::nullopt;
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < static_cast<std::size_t>(order()); ++i) {
      const auto digit = static_cast<std::uint64_t>(i < digits.size() ? digits[i] - '0' : 0);
      if (value > ((std::numeric_limits<std::uint64_t>::max)() - digit) / 10) return std::nullopt;
      value = value * 10 + digit;
    }
    return value;
  }

  friend bool operator==(const Decimal&, const Decimal&) = default;
};

/// Negative, zero or positive as `a` is below, at or above `b`.
inline int compare(const Decimal& a, const Decimal& b) {
  if (a.negative != b.negative) return a.negative ? -1 : 1;
  const int sign = a.negative ? -1 : 1;
  if (a.is_zero() || b.is_zero()) return int{!a.is_zero()} - int{!b.is_zero()};
  if (a.order() != b.order()) return a.order() < b.order() ? -sign : sign;
  const int by_digits = a.digits.compare(b.digits);
  return sign * (int{by_digits > 0} - int{by_digits < 0});
}

}  // namespace tokendraw::detail
