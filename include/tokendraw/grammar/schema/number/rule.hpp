#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tokendraw/grammar/schema/number/shape.hpp"

namespace tokendraw::detail::schema {

/// A `NumberShape` made ready for reading text, where the sign comes first and then a magnitude.
struct NumberRule {
  /// The magnitudes that one sign allows.
  struct Magnitudes {
    Bound low;  ///< Always exists.
    Bound high;
  };

  NumberRule(const NumberShape& from, DecimalStore& store) : shape{from} {
    const auto negated = [&store](Bound bound) {
      if (!bound.exists() || bound.value->is_zero()) return bound;
      const Decimal& x = *bound.value;
      return Bound{keep(store, {!x.negative, x.digits, x.exponent}), bound.open};
    };
    static const Decimal zero;
    const Bound low = shape.low;
    const Bound high = shape.high;
    const bool starts_from_zero = !low.exists() || low.value->negative;
    const bool ends_above_zero = !high.exists() || compare(*high.value, zero) > 0;
    positive = {starts_from_zero ? Bound{&zero} : low, high};
    negative = {ends_above_zero ? Bound{&zero} : negated(high), negated(low)};
    takes_any_integer = !low.exists() && !high.exists() && shape.avoided.empty() &&
                        (shape.forms & NumberShape::bare) != 0 && shape.step_takes_integers();
    is_single = low.exists() && high.exists() && *low.value == *high.value;
    if (is_single) single_digits = low.value->digits;
  }

  /// Rules out most members of a long enum without a search: however 250 is written, its digits
  /// after any leading zeros are 2, 5 and zeros. True promises nothing.
  [[nodiscard]] bool may_begin_with(std::string_view text) const {
    if (!is_single) return true;
    std::size_t place = 0;
    for (const char c : text) {
      if (c == 'e' || c == 'E') break;
      if (c == '-' || c == '.' || (c == '0' && place == 0)) continue;
      if (c != (place < single_digits.size() ? single_digits[place] : '0')) return false;
      ++place;
    }
    return true;
  }

  bool is_single = false;  ///< It holds one value.
  bool takes_any_integer = false;
  std::string single_digits;  ///< A copy, so that a pass over an enum follows no pointer.
  std::string shortest;       ///< A shortest text.
  NumberShape shape;
  Magnitudes positive;
  Magnitudes negative;
};

}  // namespace tokendraw::detail::schema
