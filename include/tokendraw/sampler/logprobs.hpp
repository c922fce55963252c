#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/candidates.hpp"
#include "tokendraw/core/step.hpp"

namespace tokendraw {

/// The distribution that a logprob belongs to.
enum class LogprobKind {
  raw,       ///< The model's: no stage has touched it.
  tempered,  ///< The model's at the pipeline's temperature; no other stage counts.
  final,     ///< The one that the token is drawn from.
};

/// One of the alternatives to a drawn token.
struct TokenLogprob {
  Token id;        ///< Its index in the row.
  double logprob;  ///< In nats.
};

/// One entry of a distribution.
struct TokenProbability {
  Token id;            ///< Its index in the row.
  double probability;  ///< From 0 to 1.
};

/// Set `top` and `kind`; a draw fills in the rest. Reusing one saves its allocation.
struct Logprobs {
  Count top = 0;                        ///< How many alternatives are wanted.
  LogprobKind kind = LogprobKind::raw;  ///< For the drawn token and its alternatives.

  double chosen = 0;  ///< The drawn token's logprob.
  Count rank = 0;     ///< Its rank; the likeliest token has 1.
  /// The likeliest tokens, best first; fewer than `top` if fewer are possible.
  std::vector<TokenLogprob> alternatives{};
};

/// How spread out a distribution is.
struct Uncertainty {
  double entropy = 0;            ///< In nats.
  double effective_choices = 1;  ///< e^entropy: as many equal choices would be as uncertain.
};

namespace detail {

/// Turns a step that has run into the raw or the tempered distribution.
inline void rewind_to(LogprobKind kind, Step& step) {
  if (kind == LogprobKind::final || !step.pool.ok()) return;
  const double divisor = step.divisor;
  const bool repairs = step.pool.repairs;
  step.load(*step.logits);
  step.pool.repairs = repairs;
  step.pool.stage = kind == LogprobKind::raw ? "a raw logprob" : "a tempered logprob";
  if (kind == LogprobKind::tempered) Candidates{step}.temper(std::min(divisor, largest_double));
  if (step.pool.ready()) step.pool.top_value();
}

/// ln of the total weight. The draw is among the listed tokens, so a final one counts no others.
inline double log_mass(LogprobKind kind, Step& step) {
  const double listed = step.mass.total_within(logprob_error);
  return std::log(kind == LogprobKind::final ? listed : listed + unlisted_mass(step.pool));
}

inline Result<double> logprob_of(Step& step, Token token, LogprobKind kind) {
  if (!step.pool.ok()) return step.status().error();
  step.pool.stage = "a logprob";
  Candidates{step}.require_ids({&token, 1});
  if (kind != LogprobKind::final && step.pool.value(token) == -infinity) step.pool.require_listed();
  const double total = log_mass(kind, step);
  if (!step.pool.ok()) return step.status().error();
  return step.log_weight(token) - total;
}

/// A draw's logprobs, found but not yet handed over.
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

/// Of `out`, it changes only the room for alternatives.
inline Result<FoundLogprobs> find_logprobs(Step& step, Token token, Logprobs& out) {
  if (out.top < 0) return bad_parameter("Logprobs::top", out.top, "at least 0");
  rewind_to(out.kind, step);
  const double total = step.pool.ok() ? log_mass(out.kind, step) : 0;
  if (!step.pool.ok()) return step.status().error();
  const double chosen = step.log_weight(token) - total;
  const Count rank = rank_of(step.pool, token);
  const double top = step.pool.top_value();
  const std::span<Candidate> best =
      ranked(step.pool, static_cast<std::size_t>(std::min<Count>(out.top, max_logits)));
  for (Candidate& other : best)
    other.logit = quotient(other.logit - top, step.pool.temperature) - total;
  out.alternatives.reserve(best.size());
  return FoundLogprobs{chosen, rank, best};
}

/// `out` changes only on success.
inline Status fill_logprobs(Step& step, Token token, Logprobs& out) {
  const Result<FoundLogprobs> found = find_logprobs(step, token, out);
  if (!found) return found.error();
  found->write_to(out);
  return {};
}

/// The candidates in id order, with float64 probabilities. The step has run without an error.
inline void fill_distribution(Step& step, std::vector<TokenProbability>& out) {
  Pool& pool = step.pool;
  pool.materialize();
  const double scale = 1 / step.mass.exact_total();
  out.clear();
  out.reserve(pool.list.size());
  BlockValues weights;
  for (std::size_t at = 0; at < pool.list.size(); ++at) {
    if (at % block_size == 0) step.mass.exact_weights(at / block_size, weights);
    out.push_back({pool.list.ids()[at], weights[at % block_size] * scale});
  }
}

}  // namespace detail
}  // namespace tokendraw
