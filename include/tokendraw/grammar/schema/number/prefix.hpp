#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tokendraw/grammar/schema/base/limits.hpp"

namespace tokendraw::detail::schema {

constexpr bool is_digit(std::uint8_t byte) { return byte >= '0' && byte <= '9'; }

/// How far the text of a number has come, whatever its value. It takes JSON's numbers within our
/// limits on digits, but an exponent only after one whole digit that is not zero, as in 1.5e3.
struct NumberSyntax {
  enum NumberPart : std::uint8_t { start, whole, fraction, exponent_start, exponent };

  NumberPart part = start;
  std::uint8_t digits = 0;  ///< In this part.
  bool may_scale = false;   ///< One digit, not zero, stands before the point.

  [[nodiscard]] bool can_end() const { return digits > 0; }

  /// How many more digits this part may take.
  [[nodiscard]] Count room() const {
    if (part == whole && digits == 1 && !may_scale) return 0;
    return (part >= exponent_start ? max_exponent_digits : max_digits) - digits;
  }

  /// False, with no change, if the byte cannot come next.
  bool step(std::uint8_t byte) {
    if (is_digit(byte)) {
      if (room() == 0) return false;
      if (part == start) part = whole;
      if (part == exponent_start) part = exponent;
      if (part == whole) may_scale = digits == 0 && byte != '0';
      ++digits;
      return true;
    }
    if (byte == '-' && part == start) return enter(whole);
    if (byte == '-' || byte == '+') return part == exponent_start && enter(exponent);
    if (byte == '.') return part == whole && can_end() && enter(fraction);
    const bool is_mark = byte == 'e' || byte == 'E';
    return is_mark && part <= fraction && can_end() && may_scale && enter(exponent_start);
  }

 private:
  bool enter(NumberPart next) {
    part = next;
    digits = 0;
    return true;
  }
};

/// The pieces of a text that `NumberSyntax` has taken.
struct NumberPrefix {
  NumberPrefix(std::string_view typed) : text{typed}, negative{typed.starts_with('-')} {
    for (const char c : typed) {
      const auto byte = static_cast<std::uint8_t>(c);
      syntax.step(byte);
      if (syntax.part >= NumberSyntax::exponent_start) {
        if (is_digit(byte)) exponent = exponent * 10 + (c - '0');
        negative_exponent = negative_exponent || c == '-';
      } else if (is_digit(byte)) {
        digits += c;
        ++(syntax.part == NumberSyntax::whole ? whole_digits : fraction_digits);
      }
    }
  }

  std::string_view text;
  bool negative;
  NumberSyntax syntax;
  std::string digits;  ///< Of the mantissa, without its point.
  Count whole_digits = 0;
  Count fraction_digits = 0;
  bool negative_exponent = false;
  Count exponent = 0;  ///< Its digits so far, without its sign.
};

}  // namespace tokendraw::detail::schema
