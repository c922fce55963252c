#pragma once

// What stages and logprobs read from the candidates. Each takes a pool that is ready.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/statistics.hpp"

namespace tokendraw::detail {

/// The weight of the tokens that a sparse list leaves out. Fails unless that is known exactly.
inline double exact_unlisted_mass(Pool& pool) {
  const Bounds rest = pool.unlisted_mass();
  if (rest.high - rest.low > 1e-12) pool.fail_truncated();
  return rest.low;
}

/// The lowest value whose logit reaches `logit`, so that a logit read from a pool is its own bound.
inline double value_reaching(const Pool& pool, double logit) {
  double value = pool.value_of(logit);
  if (pool.temperature() == 1 || !std::isfinite(value)) return value;
  // The product is within a few roundings of the answer.
  for (int step = 0; step < 4 && pool.logit_of(value) >= logit; ++step) value = next_below(value);
  for (int step = 0; step < 8 && pool.logit_of(value) < logit; ++step) value = next_above(value);
  return value;
}

inline SoftmaxSummary summarize(Pool& pool, Mass& mass) {
  if (!pool.require_listed()) return {};
  pool.list_if_thin();
  const WeightSums sums = mass.exact_sums();
  if (!pool.ok()) return {};
  const double log_mass = std::log(sums.mass);
  return {pool.logit_of(pool.top_value()) + log_mass, -log_mass, sums.entropy()};
}

inline Moments moments(Pool& pool) {
  const double top = pool.top_value();
  if (!pool.require_listed()) return {};
  pool.list_if_thin();
  // Each block's own mean and squares are merged, so no large sums cancel.
  double count = 0;
  double mean = top;
  double squares = 0;
  BlockValues buffer;
  for (std::size_t block = 0; block < pool.blocks(); ++block) {
    const PowerSums sums = pool.lists().power_sums(pool.block_values(block, buffer), mean);
    if (sums.count == 0) continue;
    count += sums.count;
    mean += sums.first / count;
    squares += sums.second - sums.first * (sums.first / count);
  }
  return {static_cast<Count>(count), pool.logit_of(mean),
          pool.logit_of(std::sqrt((std::max)(squares, 0.0) / count))};
}

/// Puts the `count` top-ranked tokens in `best`, best first, with their values.
inline std::span<Candidate> ranked(Pool& pool, std::size_t count, std::vector<Candidate>& best) {
  best.clear();
  if (count == 0) return best;
  Boundary last;
  if (pool.can_gather(count)) {
    pool.gather_leaders(count);
  } else {
    pool.materialize();
    if (count < pool.size()) last = pool.leaders().boundary(pool.lists(), {.count = count});
  }
  const Entries all = pool.leaders().entries();
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (last.keeps(all.values[at], all.ids[at])) best.push_back({all.ids[at], all.values[at]});
  }
  std::sort(best.begin(), best.end(), [](const Candidate& a, const Candidate& b) {
    return a.logit != b.logit ? a.logit > b.logit : a.id < b.id;
  });
  return best;
}

/// 1 for the top token. A token that is no candidate ranks just after the last.
inline Count rank_of(const Pool& pool, Token id) {
  // A cut that ends just before the token keeps all that outrank it.
  const Boundary before{pool.value(id), id - 1};
  Count rank = 1;
  pool.visit((std::max)(before.key, lowest_double), [&](Entries found) {
    for (std::size_t at = 0; at < found.size(); ++at)
      rank += static_cast<Count>(before.keeps(found.values[at], found.ids[at]));
  });
  return rank;
}

}  // namespace tokendraw::detail
