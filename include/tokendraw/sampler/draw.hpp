#pragma once

// The draw: the first token, in id order, whose cumulative probability exceeds u.
//
// It walks the blocks' sums to the block that holds u, and weighs that one in float64. If the error
// of the other sums could move u into another token, it refines them and looks again.

#include <cstddef>
#include <span>

#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/weight_place.hpp"
#include "tokendraw/core/workspace.hpp"  // IWYU pragma: export

namespace tokendraw {

/// How much work a sampler's draws took.
struct DrawCounts {
  Count draws = 0;    ///< All of them.
  Count refined = 0;  ///< The crudest pass could not decide these.
  Count float64 = 0;  ///< Of those, the ones that needed most of the row in float64.
};

namespace detail {

/// The first token, in id order, whose cumulative probability exceeds `u`. The pool has a top
/// token.
inline Token draw_token(Pool& pool, Mass& mass, double u, DrawCounts& counts) {
  ++counts.draws;
  if (!pool.is_lazy() && pool.size() == 1) return pool.id_at(0, 0);
  const auto weigh = [&](std::size_t block, BlockValues& weights) {
    mass.exact_weights(block, weights);
    return std::span{weights}.first(pool.block_length(block));
  };
  const auto look = [&](double tolerance) {
    mass.refine(tolerance);
    return row_place_of(
        pool.lists(),
        {mass.sums(), mass.errors(), mass.total(), mass.error(), mass.unplaced_error()}, u, weigh);
  };
  RowPlace found = look(glance_tolerance);
  std::size_t rounds = 0;
  while (!found.certain) found = look(tolerances[rounds++]);
  if (rounds > 1) ++counts.refined;
  if (rounds > 1 && mass.is_mostly_exact()) ++counts.float64;
  return pool.id_at(found.block, found.index);
}

}  // namespace detail
}  // namespace tokendraw
