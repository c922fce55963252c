#pragma once

// Finds where a uniform number falls among weights.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>

#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// A place among weights, and the sum of those before it.
struct WeightPlace {
  std::size_t index = 0;
  double before = 0;
};

/// The first place whose cumulative weight exceeds `target`. Needs one positive weight.
template <std::floating_point Real>
WeightPlace place_of(std::span<const Real> weights, double target) {
  std::size_t at = 0;
  double before = 0;
  for (; at + 1 < weights.size() && before + weights[at] <= (std::max)(target, 0.0); ++at)
    before += weights[at];
  // Rounding can leave the total short of the target; never settle on a masked token.
  while (at > 0 && !(weights[at] > 0)) before -= weights[--at];
  return {at, before};
}

/// As `place_of`, for many weights: it first finds the stretch that the place is in.
inline WeightPlace far_place_of(const ListKernels& kernels, std::span<const double> weights,
                                double target) {
  constexpr std::size_t length = 64;
  const auto stretch_at = [&](std::size_t first) {
    return weights.subspan(first, (std::min)(length, weights.size() - first));
  };
  WeightPlace stretch;
  double passed = 0;
  for (std::size_t first = 0; weights.size() > length && first < weights.size() && passed <= target;
       first += length) {
    const double weight = kernels.sum(stretch_at(first));
    if (weight > 0) stretch = {first, passed};
    passed += weight;
  }
  const WeightPlace inside = place_of(stretch_at(stretch.index), target - stretch.before);
  return {stretch.index + inside.index, stretch.before + inside.before};
}

/// The weights of a row's blocks, with bounds on their errors.
struct BlockWeights {
  std::span<const double> sums;
  std::span<const double> errors;
  double total;
  double error;           ///< The sum of `errors`, and `unplaced_error`.
  double unplaced_error;  ///< It may lie in any block.
  double droppable = 0;   ///< Tokens of so much weight, anywhere, may not belong.
};

struct RowPlace {
  std::size_t block;
  std::size_t index;  ///< In the block.
  bool certain;       ///< The errors leave no doubt of it.
};

/// The place of `u` in a row. `weigh(block, buffer)` gives a block's float64 weights.
template <std::invocable<std::size_t, BlockValues&> Weigh>
RowPlace row_place_of(const ListKernels& kernels, const BlockWeights& row, double u,
                      const Weigh& weigh) {
  const WeightPlace block = far_place_of(kernels, row.sums, u * row.total);
  BlockValues buffer;
  const std::span<const double> weights = weigh(block.index, buffer);
  const double total = row.total - row.sums[block.index] + kernels.sum(weights);
  const double target = u * total - block.before;
  const WeightPlace place = place_of(weights, target);
  if (row.error == 0) return {block.index, place.index, true};

  // An error in the mass before the block moves the target by 1 - u of itself; one after it, by u.
  const double error_before = kernels.sum(row.errors.first(block.index));
  const double error_after = row.error - error_before - row.errors[block.index];
  const double doubt =
      (1 - u) * (error_before + row.unplaced_error) + u * error_after + 1e-13 * total;
  return {block.index, place.index,
          target - place.before > doubt + u * row.droppable &&
              place.before + weights[place.index] - target > doubt + (1 - u) * row.droppable};
}

}  // namespace tokendraw::detail
