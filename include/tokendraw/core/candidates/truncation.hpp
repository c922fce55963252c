#pragma once

// Cuts by rank, by value and by mass. Each takes a pool that is ready.
//
// None sorts. A cut of a view first tries to gather just the leading tokens and to find its
// boundary among them, which costs little beyond the scan. If they are too many, it is a
// `WideCut`; failing that, it lists the row.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/selection.hpp"
#include "tokendraw/core/candidates/wide_cut.hpp"
#include "tokendraw/core/cuts.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// Lets 0.6 + 0.3 reach 0.9 after rounding to float32.
inline constexpr double cut_slack = 1e-6;

inline Boundary boundary_of(const Pool& pool, const CutGoal& goal, Order order = {}) {
  return pool.leaders().boundary(pool.lists(), goal, order);
}

/// Cuts at a boundary that was found among the leaders.
inline void cut_at(Pool& pool, Boundary last, Ties ties, Order order = {}) {
  if (ties == Ties::keep_all) {
    // The tokens that tie need not all be among a view's leaders.
    if (pool.is_lazy()) return pool.materialize(last.key);
    last.last_id = (std::numeric_limits<Token>::max)();
  }
  pool.cut_at(last, order);
}

inline void keep_top(Pool& pool, std::size_t count, Ties ties) {
  // From here on the block maxima no longer tell where the cut falls.
  const bool is_wide = pool.is_lazy() && count > pool.blocks() / 2 && count < pool.size();
  if (is_wide && WideCut{pool, ties}.keep_top(count)) return;
  if (pool.can_gather(count)) {
    pool.gather_leaders(count);
    if (!pool.ok()) return;
    if (ties == Ties::lower_id) return pool.keep_leaders();
    return pool.materialize(pool.lists().range(pool.leaders().values()).min);
  }
  if (pool.is_lazy() && count >= pool.size()) return;
  pool.materialize();
  if (!pool.ok()) return;
  if (count > pool.size()) return pool.drop_unlisted(-infinity);
  cut_at(pool, boundary_of(pool, {.count = count}), ties);
}

inline Count count_between(const Pool& pool, double low, double high) {
  Count count = 0;
  pool.visit(low, [&](Entries found) {
    // Without a branch, which would be mispredicted.
    for (const double value : found.values)
      count += static_cast<Count>(value >= low) & static_cast<Count>(value <= high);
  });
  return count;
}

/// If too few values lie between the bounds, keeps the top-ranked `cut.min_keep` instead.
inline void keep_between(Pool& pool, double low, double high, Cut cut) {
  low = (std::max)(low, lowest_double);
  const double top = pool.top_value();
  if (!pool.ok() || (low == lowest_double && high >= top)) return;
  const bool keeps_top = low <= top && top <= high;
  const Count least = std::max<Count>(cut.min_keep, 1);
  const bool keeps_enough = (keeps_top && least == 1) || count_between(pool, low, high) >= least;
  if (!keeps_enough) return keep_top(pool, candidate_count(least), cut.ties);
  pool.materialize(low);
  pool.drop_unlisted(low);
  if (!keeps_top) pool.cut_to_range(low, high);
}

/// Gathers leaders of the view that meet `goal`. False if there is no room for them.
inline bool gather_mass(Pool& pool, const CutGoal& goal, double total) {
  // The tokens left out may weigh `tail` in all. So it gathers those that weigh at least a 64th of
  // that, which is enough in a peaked row, and lowers the floor until they meet the goal.
  const double tail = total - goal.mass;
  for (double spread = 64; spread < 1e12; spread *= 4) {
    const double floor = goal.exponent.top + std::log2(tail / spread) / goal.exponent.scale;
    if (!pool.gather_reaching((std::max)(floor, lowest_double))) return false;
    const Survivors& leaders = pool.leaders();
    const double missing = goal.mass - weight_of(pool.lists(), leaders.values(), goal.exponent);
    if (missing < 0 && leaders.size() >= goal.count) return true;
    // Each missing token weighs less than the floor, and most far less.
    if (3 * missing * spread / tail > static_cast<double>(leaders.capacity())) return false;
  }
  return false;
}

/// Whether the draw at `u` gives one token from the leaders up to `last` and from every shorter
/// prefix that weighs `least` or more.
inline bool draws_alike(const Pool& pool, Boundary last, Exponent<double> exponent, double least,
                        double u) {
  const double total = last.mass_before + weight_at(last.key, exponent);
  // Weight that is dropped before the token moves the target by 1 - u of itself; after it, by u.
  const double doubt = total - least;
  const double low = u * total - u * doubt - 1e-11 * total;
  const double high = u * total + (1 - u) * doubt + 1e-11 * total;
  const Entries all = pool.leaders().entries();
  double cumulative = 0;
  BlockValues weights;
  for (std::size_t first = 0; first < all.size(); first += block_size) {
    const Entries part = all.from(first).first((std::min)(block_size, all.size() - first));
    pool.lists().weigh(part.values, exponent, weights);
    for (std::size_t at = 0; at < part.size(); ++at) {
      cumulative += weights[at] * static_cast<double>(last.keeps(part.values[at], part.ids[at]));
      if (cumulative > low) return low > 0 && cumulative > high;
    }
  }
  return false;
}

/// Top-p on a view's leaders, with a total that is only as precise as the decision needs: the cut
/// is certain once the highest and the lowest possible total give the same. False if it gives up.
inline bool keep_mass_of_view(Pool& pool, Mass& mass, double share, CutGoal goal, Ties ties,
                              std::optional<double> u) {
  double gathered = -1;
  for (const double tolerance : tolerances) {
    mass.refine(tolerance);
    if (4 * mass.error() >= (1 - share) * mass.total()) continue;
    goal.mass = share * (mass.total() + mass.error());
    if (goal.mass > gathered && !gather_mass(pool, goal, mass.total())) return false;
    gathered = (std::max)(gathered, goal.mass);
    const Boundary last = boundary_of(pool, goal);
    const auto is_set_by_count = [&] {
      return goal.count > 1 && boundary_of(pool, {.count = goal.count}).last_id == last.last_id;
    };
    const double lowest_goal = share * (mass.total() - mass.error());
    const auto is_enough_for_draw = [&] {
      return u && ties == Ties::lower_id && draws_alike(pool, last, goal.exponent, lowest_goal, *u);
    };
    if (mass.is_exact() || last.mass_before < lowest_goal || is_set_by_count() ||
        is_enough_for_draw()) {
      cut_at(pool, last, ties);
      return true;
    }
  }
  return false;
}

/// Whether most blocks weigh more than their share of what a top-p drops. It then keeps a token of
/// most blocks, and so a thousand or more.
inline bool is_wide(const Pool& pool, const Mass& mass, double share) {
  const std::span<const double> sums = mass.sums();
  const double even = (1 - share) * mass.total() / static_cast<double>(sums.size());
  return 2 * count_reaching(pool.lists(), sums, even) > sums.size();
}

/// Where the mass of the unlisted tokens is known only within bounds, both must give the same cut.
/// `goal.mass` comes as a share.
inline void keep_mass_of_sparse(Pool& pool, double listed, CutGoal goal, Order order, Ties ties) {
  const Bounds rest = pool.unlisted_mass();
  CutGoal least = goal;
  least.mass *= listed + rest.low;
  if (goal.mass != 0) goal.mass *= listed + rest.high;  // `rest.high` may be infinite.
  const Boundary last = boundary_of(pool, goal, order);
  const bool enough = goal.mass <= listed && goal.count <= pool.size();
  if (!enough || boundary_of(pool, least, order).last_id != last.last_id)
    return pool.fail_truncated();
  cut_at(pool, last, ties, order);
}

/// Keeps the shortest prefix, in `order`, that holds `share` of the mass. If all that follows is a
/// draw at `u`, it may keep a few tokens more, where they do not change that draw.
inline void keep_mass(Pool& pool, Mass& mass, double share, Order order, Cut cut,
                      std::optional<double> u = std::nullopt) {
  CutGoal goal{candidate_count(cut.min_keep), share, pool.exponent()};
  if (!pool.ok()) return;
  if (pool.unlisted()) return keep_mass_of_sparse(pool, mass.exact_total(), goal, order, cut.ties);
  if (pool.is_lazy() && order.is_by_logit()) {
    mass.refine(tolerances[0]);
    if (!is_wide(pool, mass, share) && keep_mass_of_view(pool, mass, share, goal, cut.ties, u))
      return;
    if (WideCut{pool, cut.ties}.keep_mass(mass, goal, u)) return;
  }
  pool.materialize();
  goal.is_share = true;
  cut_at(pool, boundary_of(pool, goal, order), cut.ties, order);
}

}  // namespace tokendraw::detail
