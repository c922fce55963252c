#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/json/decimal.hpp"

namespace tokendraw::detail::schema {

/// Adds to a whole number that is written in digits.
inline void add_to_digits(std::string& digits, std::uint64_t amount) {
  for (std::size_t at = digits.size(); amount != 0; amount /= 10) {
    if (at == 0) {
      digits.insert(0, 1, '0');
    } else {
      --at;
    }
    amount += static_cast<std::uint64_t>(digits[at] - '0');
    digits[at] = static_cast<char>('0' + amount % 10);
  }
}

/// What a number must be a multiple of: rest × 2^twos × 5^fives, with `rest` prime to 10. So 0.75
/// is 3 × 2^-2, and a common multiple of two divisors takes the greater powers. Written as a
/// decimal it has at most 18 significant digits, so that remainders fit in a word.
class Divisor {
 public:
  static Divisor power_of_ten(Count exponent) { return {1, exponent, exponent}; }

  /// `value` is positive. Nothing if it has too many digits.
  static std::optional<Divisor> of(const Decimal& value) {
    if (value.digits.size() > 18) return std::nullopt;
    std::uint64_t rest = Decimal{false, value.digits, 0}.magnitude().value_or(1);
    Count twos = value.exponent;
    Count fives = value.exponent;
    for (; rest % 2 == 0; rest /= 2) ++twos;
    for (; rest % 5 == 0; rest /= 5) ++fives;
    return Divisor{rest, twos, fives};
  }

  /// The least common multiple. Nothing if it has too many digits.
  [[nodiscard]] std::optional<Divisor> with(const Divisor& other) const {
    const Divisor both{product(rest_ / std::gcd(rest_, other.rest_), other.rest_),
                       (std::max)(twos_, other.twos_), (std::max)(fives_, other.fives_)};
    return both.digits() < too_large ? std::optional{both} : std::nullopt;
  }

  /// The least common multiple with a power of ten, which never has more digits.
  [[nodiscard]] Divisor on_grid(Count exponent) const {
    return {rest_, (std::max)(twos_, exponent), (std::max)(fives_, exponent)};
  }

  /// The divisor is `digits() × 10^exponent()`.
  [[nodiscard]] Count exponent() const { return (std::min)(twos_, fives_); }
  [[nodiscard]] std::uint64_t digits() const {
    std::uint64_t value = rest_;
    for (Count i = fives_; i < twos_ && value < too_large; ++i) value = product(value, 2);
    for (Count i = twos_; i < fives_ && value < too_large; ++i) value = product(value, 5);
    return value;
  }

  [[nodiscard]] bool divides(const Divisor& other) const {
    return other.rest_ % rest_ == 0 && twos_ <= other.twos_ && fives_ <= other.fives_;
  }

  [[nodiscard]] bool divides(const Decimal& value) const {
    if (value.is_zero()) return true;
    if (value.exponent < exponent()) return false;
    // Further zeros would add only twos and fives, and 64 of each are enough.
    return remainder(value.digits, std::min<Count>(value.exponent - exponent(), 64)) == 0;
  }

  /// The least multiple that is at least `low`, or with `strictly` above it. `low` is not negative.
  [[nodiscard]] Decimal round_up(const Decimal& low, bool strictly) const {
    // In units of 10^exponent(). Digits that this cuts off are not all zeros.
    std::string units = low.digits;
    if (!low.is_zero()) units.resize(index(std::max<Count>(low.order() - exponent(), 0)), '0');
    if (strictly || units.size() < low.digits.size()) add_to_digits(units, 1);
    if (const std::uint64_t over = remainder(units, 0)) add_to_digits(units, digits() - over);
    return Decimal::of(false, std::move(units), exponent());
  }

  friend bool operator==(const Divisor&, const Divisor&) = default;

 private:
  static constexpr std::uint64_t too_large = 1'000'000'000'000'000'000;

  Divisor(std::uint64_t rest, Count twos, Count fives) : rest_{rest}, twos_{twos}, fives_{fives} {}

  static std::uint64_t product(std::uint64_t a, std::uint64_t b) {
    return a > too_large / b ? too_large : a * b;
  }

  /// Of `number` with so many zeros after it, by `digits()`.
  [[nodiscard]] std::uint64_t remainder(const std::string& number, Count zeros) const {
    const std::uint64_t divisor = digits();
    std::uint64_t left = 0;
    if (divisor == 1) return 0;
    for (const char digit : number) {
      left = (left * 10 + static_cast<std::uint64_t>(digit - '0')) % divisor;
    }
    for (; zeros > 0; --zeros) left = left * 10 % divisor;
    return left;
  }

  std::uint64_t rest_;
  Count twos_;
  Count fives_;
};

}  // namespace tokendraw::detail::schema
