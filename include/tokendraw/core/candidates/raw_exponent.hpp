#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/candidates/pending_edits.hpp"
#include "tokendraw/simd/error_bounds.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// An exponent for the float32 kernels, which read the row without its edits.
struct RawExponent : Exponent<float> {
  double factor = 1;  ///< The weight of the raw logit `top`.
};

/// Nothing if float32 cannot hold the exponent within the bounds.
inline std::optional<RawExponent> raw_exponent(const PendingEdits& pending,
                                               Exponent<double> exponent) {
  const double scale = exponent.scale / pending.divisor();
  float top = pending.lowest_raw_reaching(exponent.top);
  if (pending.ceiling(top) > exponent.top) top = (std::max)(next_below(top), -largest_float);
  const double offset = (pending.ceiling(top) - exponent.top) * exponent.scale;
  // The kernels skip the pending maps, so those must round away nothing that counts.
  const bool faithful = !pending.maps() || (std::abs(exponent.top) * exponent.scale < 1e6 &&
                                            std::abs(top) * scale < 1e6);
  if (!(fits_float(scale) && offset <= 0 && faithful)) return std::nullopt;
  return RawExponent{{top, static_cast<float>(scale)}, offset == 0 ? 1 : std::exp2(offset)};
}

}  // namespace tokendraw::detail
