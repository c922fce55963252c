#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "tokendraw/grammar/schema/number/step.hpp"
#include "tokendraw/json/decimal.hpp"

namespace tokendraw::detail::schema {

struct Bound {
  Decimal value;
  bool open = false;

  /// Whether `x` is on the allowed side. `side` is 1 for a lower bound and -1 for an upper one.
  [[nodiscard]] bool admits(const Decimal& x, int side) const {
    return compare(x, value) * side >= (open ? 1 : 0);
  }

  friend bool operator==(const Bound&, const Bound&) = default;
};

/// Makes `bound` the stricter of the two.
inline void tighten(std::optional<Bound>& bound, const std::optional<Bound>& other, int side) {
  if (other && (!bound || bound->admits(other->value, side))) bound = other;
}

/// The numbers in a range that are multiples of one step and of none of some others.
struct NumberShape {
  /// Draft 4 tells integers by how they are written: bare, with no point and no exponent.
  static constexpr std::uint8_t bare = 1;
  static constexpr std::uint8_t decorated = 2;

  std::optional<Bound> low{};
  std::optional<Bound> high{};
  std::optional<Divisor> step{};
  std::vector<Divisor> avoided{};
  std::uint8_t forms = bare | decorated;

  [[nodiscard]] bool has_value(const Decimal& x) const {
    const auto divides = [&](const Divisor& other) { return other.divides(x); };
    return (!low || low->admits(x, 1)) && (!high || high->admits(x, -1)) &&
           (!step || divides(*step)) && !std::any_of(avoided.begin(), avoided.end(), divides);
  }

  /// False does not promise a member.
  [[nodiscard]] bool is_plainly_empty() const {
    const auto covers_step = [&](const Divisor& other) { return step && other.divides(*step); };
    if (forms == 0 || std::any_of(avoided.begin(), avoided.end(), covers_step)) return true;
    if (!low || !high) return false;
    const int order = compare(low->value, high->value);
    return order > 0 || (order == 0 && !has_value(low->value));
  }

  /// Keeps what `other` has too. False if the common step has too many digits, and was left out.
  bool narrow(const NumberShape& other) {
    tighten(low, other.low, 1);
    tighten(high, other.high, -1);
    forms &= other.forms;
    for (const Divisor& more : other.avoided) {
      if (std::find(avoided.begin(), avoided.end(), more) == avoided.end()) avoided.push_back(more);
    }
    if (!other.step) return true;
    const std::optional<Divisor> common = step ? step->with(*other.step) : other.step;
    if (common) step = common;
    return common.has_value();
  }

  /// Shapes that together hold all other numbers.
  [[nodiscard]] std::vector<NumberShape> complement() const {
    std::vector<NumberShape> rest;
    if (low) rest.push_back({.high = Bound{low->value, !low->open}});
    if (high) rest.push_back({.low = Bound{high->value, !high->open}});
    if (step) rest.push_back({.low = low, .high = high, .avoided = {*step}});
    for (const Divisor& other : avoided) rest.push_back({.low = low, .high = high, .step = other});
    if (forms != (bare | decorated)) rest.push_back({.forms = forms == bare ? decorated : bare});
    return rest;
  }

  friend bool operator==(const NumberShape&, const NumberShape&) = default;
};

}  // namespace tokendraw::detail::schema
