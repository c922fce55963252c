#pragma once

// How far the float32 passes can be from real arithmetic. docs/exactness.md derives the bounds on
// the sums from those on the exponentials, which tests/project/instruction_sets/check_exp.cpp
// checks on every input.

namespace tokendraw::detail {

/// Relative errors of 2^t for a float32 t in [-125, 0].
inline constexpr double crude_exp_error = 0.0299;
inline constexpr double quick_exp_error = 3.1e-6;
inline constexpr double fine_exp_error = 4e-7;

/// Errors of a block's sum, as a share of the computed sum.
inline constexpr double crude_sum_error = 0.0311;
inline constexpr double fine_sum_error = 8e-6;

/// The error of a whole row's quick total, as a share of it.
inline constexpr double total_error = 9e-6;

/// What penalties in float32 add to those, if no |logit * scale| near the top is above `offset`.
constexpr double penalty_error(double offset) { return 16 * 0x1p-24 * (offset + 64); }

/// What a token far below the top may add to those, where the top token weighs 1.
inline constexpr double deep_token_error = 1e-17;

/// The crude pass never subtracts the top logit, so top * scale must be small enough to cancel.
inline constexpr double max_crude_offset = 1024;

/// In powers of two, ten times what rounding can take from a ceiling that is read off a crude sum.
inline constexpr float crude_ceiling_margin = 0x1p-8F;

/// How many powers of two the crude pass may aim above the top logit, within `deep_token_error`.
inline constexpr double crude_headroom = 64;

/// The scales for which the bounds hold. Other temperatures go straight to float64.
inline constexpr double min_float_scale = 0x1p-60;
inline constexpr double max_float_scale = 0x1p60;

constexpr bool fits_float(double scale) {
  return scale >= min_float_scale && scale <= max_float_scale;
}

constexpr bool fits_crude(double top, double scale) {
  return fits_float(scale) && top * scale <= max_crude_offset && top * scale >= -max_crude_offset;
}

}  // namespace tokendraw::detail
