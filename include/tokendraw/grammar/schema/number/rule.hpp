#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/base/containers.hpp"
#include "tokendraw/grammar/schema/number/divisor.hpp"
#include "tokendraw/json/decimal.hpp"

namespace tokendraw::detail::schema {

/// Owns the numbers that bounds point to, which makes a shape cheap to copy.
using DecimalStore = std::list<Decimal>;

inline const Decimal* keep(DecimalStore& store, Decimal value) {
  return &store.emplace_back(std::move(value));
}

enum class BoundSide : std::int8_t { low = 1, high = -1 };

/// One end of a range of numbers.
struct Bound {
  const Decimal* value = nullptr;  ///< Null if the range has no such end.
  bool open = false;               ///< The value itself is outside.

  [[nodiscard]] bool exists() const { return value != nullptr; }

  /// Whether `x` is on the allowed side, if this is that end of its range.
  [[nodiscard]] bool admits(const Decimal& x, BoundSide side) const {
    return !exists() || compare(x, *value) * static_cast<int>(side) >= (open ? 1 : 0);
  }

  /// Becomes the stricter of the two.
  void tighten(Bound other, BoundSide side) {
    if (other.exists() && admits(*other.value, side)) *this = other;
  }

  /// The end of the range that begins where this one stops.
  [[nodiscard]] Bound opposite() const { return {value, !open}; }

  friend bool operator==(Bound a, Bound b) {
    if (!a.exists() || !b.exists()) return a.value == b.value;
    return a.open == b.open && *a.value == *b.value;
  }
};

/// The numbers in a range that are multiples of one step and of none of some others.
struct NumberShape {
  /// Draft 4 tells integers by how they are written: bare, with no point and no exponent.
  static constexpr std::uint8_t bare = 1;
  static constexpr std::uint8_t decorated = 2;

  Bound low{};
  Bound high{};
  std::optional<Divisor> step{};
  std::vector<Divisor> avoided{};
  std::uint8_t forms = bare | decorated;

  [[nodiscard]] bool has_value(const Decimal& x) const {
    if (!low.admits(x, BoundSide::low) || !high.admits(x, BoundSide::high)) return false;
    for (const Divisor& other : avoided) {
      if (other.divides(x)) return false;
    }
    return !step || step->divides(x);
  }

  /// Whether every multiple of `divisor` is avoided.
  [[nodiscard]] bool avoids_all(const Divisor& divisor) const {
    for (const Divisor& other : avoided) {
      if (other.divides(divisor)) return true;
    }
    return false;
  }

  /// Whether every whole number is a multiple of the step.
  [[nodiscard]] bool step_takes_integers() const {
    return !step || step->divides(Divisor::power_of_ten(0));
  }

  /// What those of its numbers that are multiples of 10^exponent are multiples of.
  [[nodiscard]] Divisor step_on_grid(Count exponent) const {
    return step ? step->on_grid(exponent) : Divisor::power_of_ten(exponent);
  }

  /// False does not promise a member.
  [[nodiscard]] bool is_plainly_empty() const {
    if (forms == 0 || (step && avoids_all(*step))) return true;
    if (!low.exists() || !high.exists()) return false;
    const int order = compare(*low.value, *high.value);
    return order > 0 || (order == 0 && !has_value(*low.value));
  }

  /// Keeps what `other` has too. False if the common step has too many digits, and was left out.
  bool narrow(const NumberShape& other) {
    low.tighten(other.low, BoundSide::low);
    high.tighten(other.high, BoundSide::high);
    forms &= other.forms;
    add_new(avoided, other.avoided);
    if (!other.step) return true;
    const std::optional<Divisor> common = step ? step->with(*other.step) : other.step;
    if (common) step = common;
    return common.has_value();
  }

  friend bool operator==(const NumberShape&, const NumberShape&) = default;
};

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

  /// Whether it takes every integer of this sign that has `max_digits` digits.
  [[nodiscard]] bool takes_long_integers(bool is_negative) const {
    const Magnitudes& range = is_negative ? negative : positive;
    return !range.high.exists() && range.low.value->order() < max_digits && shape.avoided.empty() &&
           (shape.forms & NumberShape::bare) != 0 && shape.step_takes_integers();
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
