#pragma once

// Logprobs and distributions, read from a step whose stages have run. A raw or a tempered logprob
// goes back to the row as it was given, and so uses up the step.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "tokendraw/core/candidates.hpp"
#include "tokendraw/sampler/logprobs.hpp"

namespace tokendraw::detail {

/// Turns a step that has run into the raw or the tempered distribution.
inline void rewind_to(LogprobKind kind, Step& step) {
  if (kind == LogprobKind::final || !step.pool.ok()) return;
  const double temperature = (std::min)(step.total_temperature, largest_double);
  step.rewind();
  step.pool.set_stage(kind == LogprobKind::raw ? "a raw logprob" : "a tempered logprob");
  if (kind == LogprobKind::tempered) Candidates{step}.temper(temperature);
  step.finish();
}

/// ln of the total weight. The draw is among the listed tokens, so a final one counts no others.
inline double log_mass(LogprobKind kind, Step& step) {
  const double listed = step.mass.reported_total();
  return std::log(kind == LogprobKind::final ? listed : listed + exact_unlisted_mass(step.pool));
}

inline Result<double> logprob_of(Step& step, Token token, LogprobKind kind) {
  if (!step.pool.ok()) return step.pool.error();
  step.pool.set_stage("a logprob");
  Candidates{step}.require_ids({&token, 1});
  if (kind != LogprobKind::final && step.pool.value(token) == -infinity) step.pool.require_listed();
  const double total = log_mass(kind, step);
  if (!step.pool.ok()) return step.pool.error();
  return step.log_weight(token) - total;
}

/// A draw's logprobs, held back until the step can no longer fail.
struct FoundLogprobs {
  /// `out` is the one that they were found for, so this cannot fail.
  void write_to(Logprobs& out) const {
    out.chosen = chosen;
    out.rank = rank;
    out.alternatives.clear();
    for (const auto [id, logprob] : alternatives) out.alternatives.push_back({id, logprob});
  }

  double chosen = 0;
  Count rank = 0;
  std::span<const Candidate> alternatives;  ///< With logprobs for logits, in the step's scratch.
};

/// Finds what `out` asks for. Of `out`, it changes only the room for alternatives.
inline Status find_logprobs(Step& step, Token token, Logprobs& out, FoundLogprobs& found) {
  if (out.top < 0) return bad_parameter("Logprobs::top", out.top, "at least 0");
  rewind_to(out.kind, step);
  const double total = step.pool.ok() ? log_mass(out.kind, step) : 0;
  if (!step.pool.ok()) return step.pool.error();
  found.chosen = step.log_weight(token) - total;
  found.rank = rank_of(step.pool, token);
  const double top = step.pool.top_value();
  const auto wanted = static_cast<std::size_t>(std::min<Count>(out.top, max_logits));
  const std::span<Candidate> best = ranked(step.pool, wanted, step.scratch.ranked);
  for (Candidate& other : best) other.logit = step.pool.logit_of(other.logit - top) - total;
  out.alternatives.reserve(best.size());
  found.alternatives = best;
  return {};
}

/// The candidates in id order, with float64 probabilities. The step has run without an error.
inline void list_distribution(Step& step, std::vector<TokenProbability>& out) {
  Pool& pool = step.pool;
  pool.materialize();
  const double scale = 1 / step.mass.exact_total();
  out.clear();
  out.reserve(pool.size());
  BlockValues weights;
  for (std::size_t at = 0; at < pool.size(); ++at) {
    if (at % block_size == 0) step.mass.exact_weights(at / block_size, weights);
    out.push_back({pool.leaders().ids()[at], weights[at % block_size] * scale});
  }
}

inline std::vector<TokenProbability> distribution_of(Step& step) {
  std::vector<TokenProbability> out;
  list_distribution(step, out);
  return out;
}

}  // namespace tokendraw::detail
