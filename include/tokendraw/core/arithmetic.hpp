#pragma once

// Arithmetic that comes out as written, whatever the host's flags and mode. Under
// -fassociative-math a compiler may regroup sums and products, and under -freciprocal-math turn
// x / y into x * (1 / y). Most results can bear that; ranks, ties and bounds cannot.

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

#include "tokendraw/simd/compiler.hpp"
#include "tokendraw/simd/float_mode.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// `value`, rounded here: it is neither regrouped nor fused with the arithmetic that uses it.
TOKENDRAW_INLINE double opaque(double value) {
  TOKENDRAW_HIDE(value);
  return value;
}

/// A true division, where a reciprocal would round twice or overflow.
TOKENDRAW_INLINE double quotient(double dividend, double divisor) {
  // Hidden together, so that the divisor looks new each time, even in a loop.
  TOKENDRAW_HIDE_BOTH(dividend, divisor);
  return opaque(dividend / divisor);
}

/// A sum that overflows must be an error, where -inf would pass for a mask.
inline double add_to_logit(double logit, double amount) {
  return logit + amount == -infinity ? infinity : logit + amount;
}

/// The logit of a token that has occurred `count` > 0 times.
inline double penalized(double logit, const CountPenalty& penalty, double count) {
  if (penalty.ratio != 1)
    logit = logit > 0 ? quotient(logit, penalty.ratio) : opaque(logit * penalty.ratio);
  return logit - opaque(penalty.per_count * count + penalty.once);
}

inline double weight_at(double value, Exponent<double> exponent) {
  return std::exp2((value - exponent.top) * exponent.scale);
}

/// For `power` <= 0: from 0.1% to 6.4% over 2^power, and never under 2^-1000. The bits of a number
/// rise in a straight line between powers of two.
inline double exp2_from_above(double power) {
  const double bits = ((std::max)(power, -1000.0) + 1023.003) * 0x1p52;
  return std::bit_cast<double>(static_cast<std::int64_t>(bits));
}

/// The `Exponent::scale` of a temperature. It stays finite, so that the top token's 0 stays 0.
inline double weight_scale(double temperature) {
  return (std::min)(quotient(log2_e, temperature), 1e300);
}

/// The lowest number that compares greater, so that `x >= next_above(y)` is `x > y`. Where
/// subnormal numbers count as 0, that is the lowest normal one for 0.
template <std::floating_point Real>
Real next_above(Real value) {
  const Real next = std::nextafter(value, std::numeric_limits<Real>::infinity());
  return value == 0 && next == 0 ? (std::numeric_limits<Real>::min)() : next;
}

/// The mirror of `next_above`.
template <std::floating_point Real>
Real next_below(Real value) {
  return -next_above(-value);
}

}  // namespace tokendraw::detail
