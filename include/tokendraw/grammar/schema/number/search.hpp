#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/number/prefix.hpp"
#include "tokendraw/grammar/schema/number/rule.hpp"
#include "tokendraw/grammar/schema/text/text_set.hpp"

// Decides whether the beginning of a number can still become one that a rule allows, and finds a
// shortest ending. All arithmetic is on exact decimals.
//
// "12" can go on as 12.x, 12x.x, 12xx.x and so on; "1.2" also as 1.2xe5. Once the place of the
// point is chosen, the texts that begin so are the points of a grid in one range: for "12x.x",
// multiples of 0.1 in [120, 130). The least multiple of the rule's step there is one division away.
// The search tries each place of the point that the rule's bounds leave, shortest text first:
// usually one or two, and at most 64 counts of digits and 1,999 exponents.

namespace tokendraw::detail::schema {

/// The one spelling under which a `TextSet` holds a number.
inline std::string canonical(const Decimal& x) {
  return concat(x.negative ? '-' : '+', x.digits, 'e', x.exponent);
}

/// How many more digits in a row can follow: `sure` whatever they are, and never above `most`.
struct DigitRun {
  Count sure = 0;
  Count most = max_digits;
};

/// Good for one question: `can_go_on` or `shortest`.
class NumberSearch {
 public:
  /// Numbers in `used` are passed over.
  NumberSearch(const NumberRule& rule, std::string_view prefix, const TextSet& used)
      : rule_{rule},
        shape_{rule.shape},
        prefix_{prefix},
        used_{used},
        low_{prefix_.negative ? rule.negative.low : rule.positive.low},
        high_{prefix_.negative ? rule.negative.high : rule.positive.high} {}

  [[nodiscard]] bool can_end() const {
    const bool has_form = allows(is_in_whole_part() ? NumberShape::bare : NumberShape::decorated);
    return prefix_.syntax.can_end() && has_form && is_wanted(Decimal::parse(prefix_.text));
  }

  bool can_go_on() {
    const bool is_wrong_sign = !high_.admits(*low_.value, BoundSide::high);
    if (is_wrong_sign && !prefix_.text.empty()) return found_;
    if (prefix_.digits.empty()) {
      search_first_digit();
    } else if (is_in_whole_part() || allows(NumberShape::decorated)) {
      if (!is_in_exponent()) search_without_exponent();
      if (prefix_.syntax.may_scale && allows(NumberShape::decorated)) search_with_exponent();
    }
    return found_;
  }

  /// A shortest whole text, the prefix included.
  std::optional<std::string> shortest() {
    if (can_end()) return std::string{prefix_.text};
    wants_shortest_ = true;
    if (!can_go_on()) return std::nullopt;
    return std::move(best_);
  }

  /// What the search has cost, in units of `SchemaLimits::build_work`.
  [[nodiscard]] Count work() const { return work_; }

  /// Spares most digits a search. The prefix can go on.
  [[nodiscard]] DigitRun digit_run() const {
    if (prefix_.digits.empty()) return {};
    // Every whole number between the bounds fits.
    const bool is_regular = used_.empty() && shape_.avoided.empty() && shape_.step_takes_integers();
    const bool can_pass_low = !high_.exists() && low_.value->order() < max_digits;
    bool takes_any = false;
    if (is_in_whole_part()) {
      const bool always_fits = is_regular || can_escape_by_fraction();
      if (high_.exists()) return run_below(*high_.value, always_fits);
      takes_any = always_fits && can_pass_low;
    } else if (is_in_exponent()) {
      takes_any = is_regular && can_pass_low && !shape_.step && low_.value->is_zero();
    } else if (is_regular) {
      const bool can_scale_up = can_pass_low && prefix_.syntax.may_scale;
      takes_any = can_scale_up || (!shape_.step && holds_all(range_at(-prefix_.fraction_digits)));
    }
    return {takes_any ? max_digits : 0};
  }

 private:
  struct MagnitudeRange {
    Decimal from;
    Decimal to;  // not included
  };

  [[nodiscard]] bool allows(std::uint8_t form) const { return (shape_.forms & form) != 0; }
  [[nodiscard]] bool is_in_whole_part() const { return prefix_.syntax.part == NumberSyntax::whole; }
  [[nodiscard]] bool is_in_exponent() const { return prefix_.syntax.part > NumberSyntax::fraction; }

  [[nodiscard]] bool is_wanted(const Decimal& x) const {
    return shape_.has_value(x) && (used_.empty() || !used_.contains(canonical(x)));
  }

  /// A fraction escapes every avoided step that is not finer than the digits can go.
  [[nodiscard]] bool can_escape_by_fraction() const {
    for (const Divisor& avoided : shape_.avoided) {
      if (avoided.exponent() <= -max_digits / 2) return false;
    }
    return !shape_.step && allows(NumberShape::decorated);
  }

  /// The magnitudes that begin with the digits so far, if the last of those counts 10^scale.
  [[nodiscard]] MagnitudeRange range_at(Count scale) const {
    std::string next = prefix_.digits;
    add_to_digits(next, 1);
    return {Decimal::of(false, prefix_.digits, scale), Decimal::of(false, std::move(next), scale)};
  }

  [[nodiscard]] bool holds_all(const MagnitudeRange& range) const {
    return low_.admits(range.from, BoundSide::low) &&
           (!high_.exists() || compare(range.to, *high_.value) <= 0);
  }

  [[nodiscard]] DigitRun run_below(const Decimal& high, bool always_fits) const {
    // With `spare` more digits a number is as long as the bound; a fraction needs no whole digits.
    const Count spare = std::clamp<Count>(high.order() - prefix_.whole_digits, 0,
                                          max_digits - prefix_.whole_digits);
    const MagnitudeRange longest = range_at(spare);
    const Count most = compare(longest.from, high) > 0 ? spare - 1 : spare;
    const Count sure = compare(longest.to, high) <= 0 ? spare : spare - 1;
    const bool reaches_low =
        always_fits && sure > 0 && low_.admits(range_at(sure).from, BoundSide::low);
    return {reaches_low ? sure : 0, std::max<Count>(most, 0)};
  }

  /// The least wanted magnitude in `range` that is a multiple of 10^grid.
  [[nodiscard]] std::optional<Decimal> pick(const MagnitudeRange& range, Count grid) {
    const Count tests = 1 + std::ssize(shape_.avoided);
    work_ += tests;
    if (compare(*low_.value, range.to) >= 0) return std::nullopt;
    const Divisor step = shape_.step_on_grid(grid);
    if (shape_.avoids_all(step)) return std::nullopt;
    const bool starts_inside = low_.admits(range.from, BoundSide::low);
    Decimal x = !starts_inside             ? step.round_up(*low_.value, low_.open)
                : step.divides(range.from) ? range.from
                                           : step.round_up(range.from, false);
    for (; compare(x, range.to) < 0; x = step.round_up(x, true)) {
      work_ += tests * (2 + std::max<Count>(x.order() - step.exponent(), 0) / 16);
      if (!high_.admits(x, BoundSide::high)) break;
      if (shape_.avoided.empty() && used_.empty()) return x;
      if (is_wanted({prefix_.negative && !x.is_zero(), x.digits, x.exponent})) return x;
    }
    return std::nullopt;
  }

  /// Whether a text of `more` bytes after the prefix could not improve the answer.
  [[nodiscard]] bool is_settled(Count more) const {
    return found_ && (!wants_shortest_ || std::ssize(best_) <= std::ssize(prefix_.text) + more);
  }

  void search_first_digit() {
    for (const char first : std::string_view{prefix_.negative ? "0123456789" : "0123456789-"}) {
      if (is_settled(1)) return;
      const std::string longer = concat(prefix_.text, first);
      NumberSearch inner{rule_, longer, used_};
      inner.wants_shortest_ = wants_shortest_;
      inner.found_ = found_;
      inner.best_.swap(best_);
      found_ = inner.can_go_on();
      inner.best_.swap(best_);
      work_ += inner.work_;
    }
  }

  void search_without_exponent() {
    // Further digits before the point.
    Count fewest = 0;
    Count most = is_in_whole_part() ? prefix_.syntax.room() : 0;
    if (most > 0) {
      fewest = std::max<Count>(low_.value->order() - prefix_.whole_digits, 0);
      if (high_.exists()) most = (std::min)(most, high_.value->order() - prefix_.whole_digits);
    }
    for (Count more = fewest; more <= most && !is_settled(more); ++more)
      try_scale(more, 0, nullptr);
  }

  void search_with_exponent() {
    Count least = low_.value->is_zero() ? -max_exponent : low_.value->order() - 1;
    if (shape_.step) least = (std::max)(least, shape_.step->exponent());
    Count most = max_exponent;
    if (high_.exists()) most = high_.value->is_zero() ? -infinite : high_.value->order() - 1;
    const Count nearest = std::max<Count>((std::max)(least, -most), 0);
    const Count farthest = (std::min)((std::max)(most, -least), max_exponent);
    for (Count size = nearest; size <= farthest; ++size) {
      const Count digits = 1 + Count{size >= 10} + Count{size >= 100};
      if (is_settled(is_in_exponent() ? 1 : 1 + digits)) return;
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
      return concat(is_in_exponent() ? "" : "e", minus ? "-" : "", size);
    }
    if (minus != prefix_.negative_exponent) return std::nullopt;
    for (Count more = 0, unit = 1; more <= syntax.room(); ++more, unit *= 10) {
      if (syntax.digits + more == 0 || size / unit != prefix_.exponent) continue;
      // The leading 1 keeps the zeros after it.
      return concat(unit + size % unit).substr(1);
    }
    return std::nullopt;
  }

  /// Tries the texts with `more` further whole digits, or with an exponent and its `ending`.
  void try_scale(Count more, Count exponent, const std::string* ending) {
    if (is_settled(more + (ending != nullptr ? std::ssize(*ending) : 0))) return;
    const bool needs_point = prefix_.syntax.part == NumberSyntax::fraction ||
                             (ending == nullptr && !allows(NumberShape::bare));
    // Digits after the point.
    const Count fewest = std::max<Count>(prefix_.fraction_digits, needs_point ? 1 : 0);
    const Count most = is_in_exponent() || !allows(NumberShape::decorated) ? fewest : max_digits;
    const MagnitudeRange range = range_at(more + exponent - prefix_.fraction_digits);
    ++work_;
    if (!pick(range, exponent - most)) return;
    for (Count fraction = fewest; wants_shortest_ && fraction <= most; ++fraction) {
      const std::optional<Decimal> x = pick(range, exponent - fraction);
      if (!x) continue;
      std::string text =
          is_in_exponent() ? std::string{prefix_.text} : mantissa(*x, exponent, fraction);
      if (ending != nullptr) text += *ending;
      if (!found_ || text.size() < best_.size()) best_.swap(text);
      found_ = true;
      return;
    }
    found_ = found_ || !wants_shortest_;
  }

  /// `x` divided by 10^exponent, with `fraction` digits after the point.
  [[nodiscard]] std::string mantissa(const Decimal& x, Count exponent, Count fraction) const {
    std::string text = x.digits;
    if (!x.is_zero()) text.append(index(x.exponent - exponent + fraction), '0');
    if (std::ssize(text) <= fraction) text.insert(0, index(fraction + 1) - text.size(), '0');
    if (fraction > 0) text.insert(text.size() - index(fraction), 1, '.');
    if (prefix_.negative) text.insert(0, 1, '-');
    return text;
  }

  const NumberRule& rule_;
  const NumberShape& shape_;
  NumberPrefix prefix_;
  const TextSet& used_;
  Bound low_;  // of the magnitude, under the prefix's sign
  Bound high_;
  bool wants_shortest_ = false;
  bool found_ = false;
  std::string best_;
  Count work_ = 0;
};

}  // namespace tokendraw::detail::schema
