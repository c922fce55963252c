#pragma once

// Truncation by rank, by value and by mass. Each takes a pool that is ready.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/selection.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What a cut does with tokens that tie with the last one it keeps.
enum class Ties {
  lower_id,  ///< The lower ids stay, so that the cut is exact.
  keep_all,  ///< They all stay, as in Transformers.
};

/// The options that every cut has.
struct Cut {
  Count min_keep = 1;          ///< It keeps at least this many tokens, if there are as many.
  Ties ties = Ties::lower_id;  ///< Whether those that tie with the last one stay.
};

namespace detail {

/// Lets 0.6 + 0.3 reach 0.9 after rounding to float32.
inline constexpr double cut_slack = 1e-6;

/// A cut down to `floor` drops the unlisted tokens, unless one of them could have reached it.
inline void drop_unlisted(Pool& pool, double floor) {
  pool.require_listed(floor);
  pool.unlisted.reset();
}

/// Cuts at a boundary that was found in the list or, for a view, in the head.
inline void cut_at(Pool& pool, Boundary last, Ties ties, Order order = {}) {
  if (ties == Ties::keep_all) last.last_id = std::numeric_limits<Token>::max();
  if (pool.lazy && ties == Ties::keep_all) return pool.materialize(last.key);
  if (pool.lazy) pool.adopt_head();
  pool.list.keep(pool.kernels.lists, last, order);
  const bool by_logit = order.center == infinity;
  drop_unlisted(pool, by_logit ? last.key : order.center + last.key);
  ++pool.version;
  if (!by_logit) pool.changed();
}

inline void keep_top(Pool& pool, std::size_t count, Ties ties) {
  if (pool.head_holds(count)) {
    pool.gather_leaders(count);
    if (!pool.ok()) return;
    if (ties == Ties::lower_id) return pool.adopt_head();
    return pool.materialize(pool.kernels.lists.range(pool.head.values()).min);
  }
  if (pool.lazy && count >= pool.list.capacity()) return;
  pool.materialize();
  if (!pool.ok()) return;
  if (count > pool.list.size()) return drop_unlisted(pool, -infinity);
  cut_at(pool, pool.list.boundary(pool.kernels.lists, {.count = count}), ties);
}

inline Count count_between(const Pool& pool, double low, double high) {
  Count count = 0;
  pool.visit(low, [&](Entries found) {
    for (const double value : found.values)
      count += static_cast<Count>(value >= low) & static_cast<Count>(value <= high);
  });
  return count;
}

/// If too few values lie between the bounds, keeps the top-ranked `cut.min_keep` instead.
inline void keep_between(Pool& pool, double low, double high, Cut cut) {
  low = std::max(low, lowest_double);
  const double top = pool.top_value();
  if (!pool.ok() || (low == lowest_double && high >= top)) return;
  const bool keeps_top = low <= top && top <= high;
  if (!(keeps_top && cut.min_keep <= 1) &&
      count_between(pool, low, high) < std::max<Count>(cut.min_keep, 1)) {
    return keep_top(pool, candidate_count(cut.min_keep), cut.ties);
  }
  pool.materialize(low);
  drop_unlisted(pool, low);
  if (keeps_top) return;
  pool.list.keep_between(pool.kernels.lists, low, high);
  pool.changed();
}

/// Fills the head with top tokens of the view that meet `goal`. False if it has no room for them.
inline bool gather_mass(Pool& pool, const Goal& goal, double total) {
  // A tail of weight w holds some tens of tokens of w / 64 in a peaked row, thousands in a flat
  // one.
  const double tail = total - goal.mass;
  for (double spread = 64; spread < 1e12; spread *= 4) {
    const double floor =
        std::max(goal.exponent.top + std::log2(tail / spread) / goal.exponent.scale, lowest_double);
    bool fits = true;
    pool.head.clear();
    pool.view.visit(floor, [&](Entries found) {
      fits = pool.head.size() + found.size() <= pool.head.capacity();
      if (fits) pool.head.append(found);
      return fits ? floor : infinity;
    });
    if (!fits) return false;
    const double missing =
        goal.mass - weight_of(pool.kernels.lists, pool.head.values(), goal.exponent);
    if (missing < 0 && pool.head.size() >= goal.count) return true;
    // Each missing token weighs less than the floor, and most far less.
    if (3 * missing * spread / tail > static_cast<double>(pool.head.capacity())) return false;
  }
  return false;
}

/// Top-p on the view's head, with a total that is only as precise as the decision needs.
inline bool keep_mass_in_head(Pool& pool, Mass& mass, double share, Goal goal, Ties ties) {
  double gathered = -1;
  for (const double tolerance : tolerances) {
    mass.refine(tolerance);
    if (4 * mass.error() >= (1 - share) * mass.total()) continue;
    goal.mass = share * (mass.total() + mass.error());
    if (goal.mass > gathered && !gather_mass(pool, goal, mass.total())) return false;
    gathered = std::max(gathered, goal.mass);
    const Boundary last = pool.head.boundary(pool.kernels.lists, goal);
    const bool certain =
        mass.is_exact() || last.mass_before < share * (mass.total() - mass.error()) ||
        (goal.count > 1 &&
         pool.head.boundary(pool.kernels.lists, {.count = goal.count}).last_id == last.last_id);
    if (!certain) continue;
    cut_at(pool, last, ties);
    return true;
  }
  return false;
}

/// Where the mass of the unlisted tokens is known only within bounds, both must give the same cut.
inline void keep_mass_of_sparse(Pool& pool, double listed, Goal goal, Order order, Ties ties) {
  const Interval rest = pool.unlisted->mass(goal.exponent.top, pool.temperature);
  Goal least = goal;
  least.mass *= listed + rest.low;
  if (goal.mass != 0) goal.mass *= listed + rest.high;
  const Boundary last = pool.list.boundary(pool.kernels.lists, goal, order);
  const bool enough = goal.mass <= listed && goal.count <= pool.list.size();
  if (!enough || pool.list.boundary(pool.kernels.lists, least, order).last_id != last.last_id) {
    return pool.fail(truncated_list(pool.stage));
  }
  cut_at(pool, last, ties, order);
}

/// Keeps the shortest prefix, in `order`, that holds `share` of the mass.
inline void keep_mass(Pool& pool, Mass& mass, double share, Order order, Cut cut) {
  Goal goal{candidate_count(cut.min_keep), share, pool.exponent()};
  if (!pool.ok()) return;
  if (pool.unlisted) return keep_mass_of_sparse(pool, mass.exact_total(), goal, order, cut.ties);
  if (pool.lazy && order.center == infinity && keep_mass_in_head(pool, mass, share, goal, cut.ties))
    return;
  pool.materialize();
  goal.is_share = true;
  cut_at(pool, pool.list.boundary(pool.kernels.lists, goal, order), cut.ties, order);
}

}  // namespace detail
}  // namespace tokendraw
