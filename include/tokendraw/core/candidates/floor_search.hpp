#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// A floor that `count` values of `row` reach, and few more. It steps down from `top`, then
/// bisects; each try is a pass. Gives nothing if too few values are finite.
inline std::optional<float> search_floor(const RowKernels& kernels, const Row& row, float top,
                                         std::size_t count) {
  if (count == 1) return top;
  const std::size_t enough = count + count / 8;
  float high = top;
  float low = top;
  std::size_t reached = 0;
  for (float depth = 8; reached < count; depth *= depth < 100 ? 2 : depth) {
    if (depth == 32 && kernels.count_at_least(row, -largest_float) < count) return std::nullopt;
    high = low;
    low = (std::max)(top - depth, -largest_float);
    reached = kernels.count_at_least(row, low);
  }
  for (int round = 0; round < 12 && reached > enough; ++round) {
    const float middle = low / 2 + high / 2;
    const std::size_t above = kernels.count_at_least(row, middle);
    // No bisection gets past tokens that tie with the top.
    if (round == 0 && above == reached && kernels.count_at_least(row, top) >= count) return top;
    if (above >= count) {
      low = middle;
      reached = above;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace tokendraw::detail
