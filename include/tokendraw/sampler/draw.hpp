#pragma once

// The draw: the first token, in id order, whose cumulative probability exceeds u.
//
// It walks the blocks' sums to the block that holds u, and weighs that one in float64. If the error
// of the other sums could move u into another token, it refines them and looks again.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>

#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/workspace.hpp"  // IWYU pragma: export

namespace tokendraw {

/// How much work a sampler's draws took.
struct DrawCounts {
  Count draws = 0;    ///< All of them.
  Count refined = 0;  ///< The crudest pass could not decide these.
  Count float64 = 0;  ///< Of those, the ones that needed most of the row in float64.
};

namespace detail {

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

struct Pick {
  Token token;
  bool certain;
};

/// The token at `u` by the present block sums, and whether their errors leave any doubt of it.
inline Pick pick(Pool& pool, Mass& mass, double u) {
  const WeightPlace block = far_place_of(pool.lists(), mass.sums(), u * mass.total());
  BlockValues buffer;
  const double inside = mass.exact_weights(block.index, buffer).mass;
  const std::span<const double> weights = std::span{buffer}.first(pool.block_length(block.index));

  const double total = mass.total() - mass.sums()[block.index] + inside;
  const double target = u * total - block.before;
  const WeightPlace place = place_of(weights, target);
  const Token token = pool.id_at(block.index, place.index);
  if (mass.is_exact()) return {token, true};

  // An error in the mass before the block moves the target by 1 - u of itself; one after it, by u.
  const double error_before = pool.lists().sum(mass.errors().first(block.index));
  const double error_after = mass.error() - error_before - mass.errors()[block.index];
  const double doubt =
      (1 - u) * (error_before + mass.deep_error()) + u * error_after + 1e-13 * total;
  return {token,
          target - place.before > doubt && place.before + weights[place.index] - target > doubt};
}

/// The first token, in id order, whose cumulative probability exceeds `u`. The pool has a top
/// token.
inline Token draw_token(Pool& pool, Mass& mass, double u, DrawCounts& counts) {
  ++counts.draws;
  if (!pool.is_lazy() && pool.size() == 1) return pool.id_at(0, 0);
  for (std::size_t round = 0;; ++round) {
    mass.refine(tolerances[round]);
    const Pick found = pick(pool, mass, u);
    if (!found.certain) continue;
    if (round > 0) ++counts.refined;
    if (round > 0 && mass.is_mostly_exact()) ++counts.float64;
    return found.token;
  }
}

}  // namespace detail
}  // namespace tokendraw
