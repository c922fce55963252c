#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/number/prefix.hpp"
#include "tokendraw/grammar/schema/number/shape.hpp"
#include "tokendraw/grammar/schema/text/text_set.hpp"

namespace tokendraw::detail::schema {

/// The one spelling under which a `TextSet` holds a number.
inline std::string canonical(const Decimal& x) {
  return concat(x.negative ? "-" : "+", x.digits, 'e', x.exponent);
}

/// A `NumberShape` with the range of magnitudes that it allows under each sign.
struct NumberRule {
  struct Side {
    Bound low;
    std::optional<Bound> high;
  };

  explicit NumberRule(NumberShape from) : shape{std::move(from)} {
    const auto negated = [](std::optional<Bound> bound) {
      if (bound && !bound->value.is_zero()) bound->value.negative = !bound->value.negative;
      return bound;
    };
    const auto side = [](const std::optional<Bound>& low, const std::optional<Bound>& high) {
      return Side{low && !low->value.negative ? *low : Bound{}, high};
    };
    sides = {side(shape.low, shape.high), side(negated(shape.high), negated(shape.low))};
    takes_any_integer = !shape.low && !shape.high && shape.avoided.empty() &&
                        (shape.forms & NumberShape::bare) != 0 &&
                        (!shape.step || shape.step->divides(Divisor::power_of_ten(0)));
    is_single = shape.low && shape.high && shape.low->value == shape.high->value;
    if (is_single) single_digits = shape.low->value.digits;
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
  std::string single_digits;
  std::string shortest;  ///< A shortest text.
  NumberShape shape;
  std::array<Side, 2> sides;  ///< Positive, then negative.
  bool takes_any_integer = false;
};

/// How many more digits in a row can follow: `sure` whatever they are, and never above `most`.
struct DigitRun {
  Count sure = 0;
  Count most = max_digits;
};

/// Looks for the numbers of a rule whose text begins with a prefix.
///
/// Once the place of the point is chosen, by more whole digits or by an exponent, the texts that
/// begin so are the points of a grid in one interval. Each such interval is tried in turn.
class NumberSearch {
 public:
  /// Numbers in `used` are passed over.
  NumberSearch(const NumberRule& rule, std::string_view prefix, const TextSet& used)
      : rule_{rule}, prefix_{prefix}, used_{used}, side_{rule.sides[prefix_.negative ? 1 : 0]} {}

  [[nodiscard]] bool can_end() const {
    const bool is_bare = prefix_.syntax.part == NumberSyntax::whole;
    if (!prefix_.syntax.can_end() ||
        !allows(is_bare ? NumberShape::bare : NumberShape::decorated)) {
      return false;
    }
    return is_wanted(Decimal::parse(prefix_.text));
  }

  bool can_go_on() { return search(false); }

  /// A shortest whole text, the prefix included.
  std::optional<std::string> shortest() {
    if (can_end()) return std::string{prefix_.text};
    return search(true) ? std::optional{std::move(best_)} : std::nullopt;
  }

  /// What the searches so far have cost, in units of `SchemaLimits::build_work`.
  [[nodiscard]] Count work() const { return work_; }

  /// Spares most digits a search. The prefix can go on.
  [[nodiscard]] DigitRun digit_run() const {
    const NumberShape& shape = rule_.shape;
    if (prefix_.digits.empty()) return {};
    const bool takes_whole_numbers = !shape.step || shape.step->divides(Divisor::power_of_ten(0));
    const bool is_regular = used_.empty() && shape.avoided.empty() && takes_whole_numbers;
    const bool is_open = is_regular && !side_.high && side_.low.value.order() < max_digits;
    if (prefix_.syntax.part == NumberSyntax::whole) {
      // A fraction escapes every step that is not finer than the digits can go.
      const auto is_coarse = [](const Divisor& step) { return step.exponent() > -max_digits / 2; };
      const bool can_escape = !shape.step && allows(NumberShape::decorated) &&
                              std::all_of(shape.avoided.begin(), shape.avoided.end(), is_coarse);
      if (side_.high) return run_below(side_.high->value, is_regular || can_escape);
      return {(is_regular || can_escape) && side_.low.value.order() < max_digits ? max_digits : 0};
    }
    if (prefix_.syntax.part != NumberSyntax::fraction) {
      return {is_open && !shape.step && side_.low.value.is_zero() ? max_digits : 0};
    }
    const MagnitudeRange all = interval(-prefix_.fraction_digits);
    const bool is_inside = is_regular && !shape.step && side_.low.admits(all.from, 1) &&
                           (!side_.high || compare(all.to, side_.high->value) <= 0);
    return {is_inside || (is_open && prefix_.syntax.may_scale) ? max_digits : 0};
  }

 private:
  struct MagnitudeRange {
    Decimal from;
    Decimal to;  // not included
  };

  [[nodiscard]] bool allows(std::uint8_t form) const { return (rule_.shape.forms & form) != 0; }

  [[nodiscard]] bool is_wanted(const Decimal& x) const {
    return rule_.shape.has_value(x) && (used_.empty() || !used_.contains(canonical(x)));
  }

  /// The magnitudes that begin with the digits so far, if the last of those counts 10^scale.
  [[nodiscard]] MagnitudeRange interval(Count scale) const {
    std::string next = prefix_.digits;
    add_to_digits(next, 1);
    return {Decimal::of(false, prefix_.digits, scale), Decimal::of(false, std::move(next), scale)};
  }

  [[nodiscard]] DigitRun run_below(const Decimal& high, bool is_regular) const {
    // With `spare` more digits a number is as long as the bound; a fraction needs no whole digits.
    const Count spare = std::clamp<Count>(high.order() - prefix_.whole_digits, 0,
                                          max_digits - prefix_.whole_digits);
    const MagnitudeRange longest = interval(spare);
    const Count most = compare(longest.from, high) > 0 ? spare - 1 : spare;
    const Count sure = compare(longest.to, high) <= 0 ? spare : spare - 1;
    const bool reaches_low = is_regular && sure > 0 && side_.low.admits(interval(sure).from, 1);
    return {reaches_low ? sure : 0, std::max<Count>(most, 0)};
  }

  /// The least wanted magnitude in `range` that is a multiple of 10^grid.
  [[nodiscard]] std::optional<Decimal> pick(const MagnitudeRange& range, Count grid) {
    const NumberShape& shape = rule_.shape;
    const Count tests = 1 + std::ssize(shape.avoided);
    work_ += tests;
    if (compare(side_.low.value, range.to) >= 0) return std::nullopt;
    const Divisor step = shape.step ? shape.step->on_grid(grid) : Divisor::power_of_ten(grid);
    for (const Divisor& avoided : shape.avoided) {
      if (avoided.divides(step)) return std::nullopt;
    }
    Decimal x = range.from;
    if (!side_.low.admits(x, 1)) {
      x = step.round_up(side_.low.value, side_.low.open);
    } else if (!step.divides(x)) {
      x = step.round_up(x, false);
    }
    for (; compare(x, range.to) < 0; x = step.round_up(x, true)) {
      work_ += tests * (2 + std::max<Count>(x.order() - step.exponent(), 0) / 16);
      if (side_.high && !side_.high->admits(x, -1)) break;
      if (shape.avoided.empty() && used_.empty()) return x;
      if (is_wanted({prefix_.negative && !x.is_zero(), x.digits, x.exponent})) return x;
    }
    return std::nullopt;
  }

  bool search(bool for_shortest) {
    for_shortest_ = for_shortest;
    const bool is_wrong_sign = side_.high && !side_.high->admits(side_.low.value, -1);
    if (is_wrong_sign && !prefix_.text.empty()) return found_;
    if (prefix_.digits.empty()) {
      search_first_digit();
    } else if (prefix_.syntax.part == NumberSyntax::whole || allows(NumberShape::decorated)) {
      if (prefix_.syntax.part <= NumberSyntax::fraction) search_unscaled();
      if (prefix_.syntax.may_scale && allows(NumberShape::decorated)) search_scaled();
    }
    return found_;
  }

  /// Whether a text of `size` bytes would be no news.
  [[nodiscard]] bool is_settled(Count size) const {
    return found_ && (!for_shortest_ || std::ssize(best_) <= size);
  }

  void search_first_digit() {
    for (const char first : std::string_view{prefix_.negative ? "0123456789" : "0123456789-"}) {
      const std::string longer = concat(prefix_.text, first);
      if (is_settled(std::ssize(longer))) return;
      NumberSearch inner{rule_, longer, used_};
      inner.best_ = best_;
      inner.found_ = found_;
      found_ = inner.search(for_shortest_);
      best_ = std::move(inner.best_);
      work_ += inner.work_;
    }
  }

  void search_unscaled() {
    const bool may_grow = prefix_.syntax.part == NumberSyntax::whole && prefix_.syntax.room() > 0;
    Count more = 0;
    Count most = may_grow ? prefix_.syntax.room() : 0;
    if (may_grow) more = std::max<Count>(side_.low.value.order() - prefix_.whole_digits, 0);
    if (may_grow && side_.high) {
      most = std::min(most, side_.high->value.order() - prefix_.whole_digits);
    }
    for (; more <= most && !is_settled(std::ssize(prefix_.text) + more); ++more) {
      try_scale(more, 0, nullptr);
    }
  }

  void search_scaled() {
    Count least = side_.low.value.is_zero() ? -max_exponent : side_.low.value.order() - 1;
    if (rule_.shape.step) least = std::max(least, rule_.shape.step->exponent());
    Count most = max_exponent;
    if (side_.high) most = side_.high->value.is_zero() ? -infinite : side_.high->value.order() - 1;
    const Count farthest = std::min(std::max(most, -least), max_exponent);
    for (Count size = std::max({Count{0}, least, -most}); size <= farthest; ++size) {
      const Count written = size < 10 ? 2 : size < 100 ? 3 : 4;
      const bool has_mark = prefix_.syntax.part > NumberSyntax::fraction;
      if (is_settled(std::ssize(prefix_.text) + (has_mark ? 1 : written))) return;
      for (const bool minus : {false, true}) {
        const Count exponent = minus ? -size : size;
        if (exponent < least || exponent > most) continue;
        if (const auto ending = exponent_ending(size, minus)) try_scale(0, exponent, &*ending);
      }
    }
  }

  /// What is left to write of an exponent, if the prefix can lead to it.
  [[nodiscard]] std::optional<std::string> exponent_ending(Count size, bool minus) const {
    const NumberSyntax& syntax = prefix_.syntax;
    if (syntax.part != NumberSyntax::exponent) {
      return concat(syntax.part == NumberSyntax::exponent_start ? "" : "e", minus ? "-" : "", size);
    }
    if (minus != prefix_.negative_exponent) return std::nullopt;
    for (Count more = 0, unit = 1; more <= syntax.room(); ++more, unit *= 10) {
      if (syntax.digits + more > 0 && size / unit == prefix_.exponent) {
        return concat(unit + size % unit).substr(1);
      }
    }
    return std::nullopt;
  }

  /// Tries the texts with `more` further whole digits, or with an exponent and its `ending`.
  void try_scale(Count more, Count exponent, const std::string* ending) {
    const NumberSyntax::NumberPart part = prefix_.syntax.part;
    const Count tail = ending != nullptr ? std::ssize(*ending) : 0;
    if (is_settled(std::ssize(prefix_.text) + more + tail)) return;
    const bool needs_point =
        part == NumberSyntax::fraction || (ending == nullptr && !allows(NumberShape::bare));
    const Count least = std::max<Count>(prefix_.fraction_digits, needs_point ? 1 : 0);
    const bool is_fixed = part > NumberSyntax::fraction || !allows(NumberShape::decorated);
    const Count most = is_fixed ? least : max_digits;
    const MagnitudeRange range = interval(more + exponent - prefix_.fraction_digits);
    ++work_;
    if (!pick(range, exponent - most)) return;
    if (!for_shortest_) {
      found_ = true;
      return;
    }
    for (Count fraction = least; fraction <= most; ++fraction) {
      if (const auto x = pick(range, exponent - fraction)) {
        std::string text = part > NumberSyntax::fraction ? std::string{prefix_.text}
                                                         : mantissa(*x, exponent, fraction);
        if (ending != nullptr) text += *ending;
        if (!is_settled(std::ssize(text))) best_ = std::move(text);
        found_ = true;
        return;
      }
    }
  }

  [[nodiscard]] std::string mantissa(const Decimal& x, Count exponent, Count fraction) const {
    std::string text = x.digits;
    if (!x.is_zero()) text.append(index(x.exponent - exponent + fraction), '0');
    if (std::ssize(text) <= fraction) text.insert(0, index(fraction + 1) - text.size(), '0');
    if (fraction > 0) text.insert(text.size() - index(fraction), 1, '.');
    return concat(prefix_.negative ? "-" : "", text);
  }

  const NumberRule& rule_;
  NumberPrefix prefix_;
  const TextSet& used_;
  const NumberRule::Side& side_;
  bool for_shortest_ = false;
  bool found_ = false;
  std::string best_;
  Count work_ = 0;
};

}  // namespace tokendraw::detail::schema
