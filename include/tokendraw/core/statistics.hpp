#pragma once

// What stages read from the candidates. Each takes a pool that is ready.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"

namespace tokendraw {

/// The plain statistics of the candidates' logits.
struct Moments {
  Count count = 0;       ///< The number of candidates.
  double mean = 0;       ///< Of the logits, unweighted.
  double deviation = 0;  ///< That of the population.
};

/// The softmax of the candidates' logits, in nats.
struct SoftmaxSummary {
  double log_total = 0;    ///< A logit minus this is a logprob.
  double top_logprob = 0;  ///< Stays accurate at temperatures where the logits overflow.
  double entropy = 0;      ///< 0 if one token is certain.
};

namespace detail {

/// The weight of the unlisted tokens, for a result that needs it exactly.
inline double unlisted_mass(Pool& pool) {
  if (!pool.unlisted) return 0;
  const Interval rest = pool.unlisted->mass(pool.top_value(), pool.temperature);
  if (rest.high - rest.low > 1e-12) pool.fail(truncated_list(pool.stage));
  return rest.low;
}

inline double entropy_of(WeightSums sums) {
  return std::log(sums.mass) - ln_2 * sums.exponent / sums.mass;
}

inline SoftmaxSummary summarize(Pool& pool, Mass& mass) {
  if (!pool.require_listed()) return {};
  const WeightSums sums = mass.exact_sums();
  if (!pool.ok()) return {};
  const double log_mass = std::log(sums.mass);
  return {pool.logit_of(pool.top_value()) + log_mass, -log_mass, entropy_of(sums)};
}

inline Moments moments(Pool& pool) {
  const double top = pool.top_value();
  if (!pool.require_listed()) return {};
  // Each block's own mean and squares are merged, so no large sums cancel.
  double count = 0;
  double mean = top;
  double squares = 0;
  BlockValues buffer;
  for (std::size_t block = 0; block < pool.blocks(); ++block) {
    const PowerSums sums = pool.kernels.lists.power_sums(pool.block_values(block, buffer), mean);
    if (sums.count == 0) continue;
    count += sums.count;
    mean += sums.first / count;
    squares += sums.second - sums.first * (sums.first / count);
  }
  return {static_cast<Count>(count), pool.logit_of(mean),
          pool.logit_of(std::sqrt(std::max(squares, 0.0) / count))};
}

/// The `count` top-ranked tokens, best first, with their values. It lasts until the next call.
inline std::span<Candidate> ranked(Pool& pool, std::size_t count) {
  std::vector<Candidate>& best = pool.scratch.ranked;
  best.clear();
  if (count == 0) return best;
  Boundary last;
  if (pool.head_holds(count)) {
    pool.gather_leaders(count);
  } else {
    pool.materialize();
    if (count < pool.list.size()) last = pool.list.boundary(pool.kernels.lists, {.count = count});
  }
  const Entries all = pool.lazy ? pool.head.entries() : pool.list.entries();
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
  const Boundary token{pool.value(id), id - 1};
  Count rank = 1;
  pool.visit(std::max(token.key, lowest_double), [&](Entries found) {
    for (std::size_t at = 0; at < found.size(); ++at)
      rank += static_cast<Count>(token.keeps(found.values[at], found.ids[at]));
  });
  return rank;
}

}  // namespace detail
}  // namespace tokendraw
