#pragma once

// The rule of speculative sampling at one position, on a step whose stages have run. p is the
// step's distribution, and q the proposal's.

#include <algorithm>
#include <cmath>
#include <vector>

#include "tokendraw/core/candidates.hpp"
#include "tokendraw/decode/draft_distribution.hpp"
#include "tokendraw/sampler/draw.hpp"
#include "tokendraw/sampler/scoring.hpp"

namespace tokendraw::detail {

/// Whether u < p / q for the proposed token. It weighs the row no more finely than that needs.
inline bool passes(Step& step, const Proposal& proposal, double u) {
  const double weight = std::exp(step.log_weight(proposal.token()));
  if (!(weight > 0)) return false;
  const double bar = u * proposal[proposal.token()];
  for (const double tolerance : tolerances) {
    step.mass.refine(tolerance);
    if (std::abs(weight - bar * step.mass.total()) > bar * step.mass.error()) break;
  }
  return bar * step.mass.total() < weight;
}

/// After a rejection `u` is uniform from p / q to 1. Stretched over [0, 1) it serves for the draw,
/// so that each token uses one uniform number, as in plain sampling.
inline double leftover_uniform(Step& step, const Proposal& proposal, double u) {
  if (step.pool.value(proposal.token()) == -infinity) return u;
  const double ratio = step.probability(proposal.token()) / proposal[proposal.token()];
  return ratio < 1 ? std::clamp((u - ratio) / (1 - ratio), 0.0, 1 - 0x1p-53) : 0;
}

/// Draws from max(0, p - q), normalised. The step must be run again before it is read.
inline Token draw_residual(Step& step, const Proposal& proposal, double u, DrawCounts& counts) {
  // Rounding can reject a token though nothing of p is left over; that token then stands.
  const Token proposed = proposal.token();
  if (proposal.is_certain()) {
    Candidates{step}.ban({&proposed, 1});
    step.pool.top_value();
    return step.pool.ok() ? draw_token(step.pool, step.mass, u, counts) : proposed;
  }
  const std::vector<TokenProbability> target = distribution_of(step);
  std::vector<double> residual;
  residual.reserve(target.size());
  double total = 0;
  for (const auto [id, probability] : target)
    total += residual.emplace_back((std::max)(probability - proposal[id], 0.0));
  if (total == 0) return step.pool.value(proposed) > -infinity ? proposed : step.pool.top().id;
  return target[place_of<double>(residual, u * total).index].id;
}

}  // namespace tokendraw::detail
