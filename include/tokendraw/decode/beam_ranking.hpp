#pragma once

// The rules of beam search that need neither stages nor rows.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "tokendraw/config/early_stopping.hpp"
#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/history.hpp"  // IWYU pragma: export
#include "tokendraw/core/parameters.hpp"
#include "tokendraw/decode/stop_reason.hpp"

namespace tokendraw {

/// The settings of a `BeamSearch`.
struct BeamOptions {
  Count width = 4;                ///< From 1 to 2^20.
  Count max_tokens = 32;          ///< New tokens, a stop id included.
  double length_penalty = 1;      ///< A score is logprob / length^length_penalty. From -16 to 16.
  std::vector<Token> stop_ids{};  ///< With a grammar, list its vocabulary's.
  EarlyStopping early_stopping = EarlyStopping::heuristic;  ///< When the search may end.
  Count n_best = unlimited;  ///< The most results to give; there are never more than `width`.
};

/// How a live beam came about.
struct BeamLink {
  Count parent;  ///< The index of the row, in the step just taken, that it continues.
  Token token;   ///< Its new token.

  friend bool operator==(const BeamLink&, const BeamLink&) = default;
};

/// A finished sequence.
struct BeamResult {
  std::vector<Token> tokens;  ///< Without the prompt, with the stop id.
  double score;               ///< `logprob` after the length penalty.
  double logprob;             ///< The sum of the tokens' logprobs, as the stages left them.
  StopReason reason;          ///< `stop_id`, `length` or `grammar`.
};

namespace detail {

inline Status check_options(const BeamOptions& options) {
  return check_all({check_range("width", static_cast<double>(options.width), 1, 1 << 20),
                    check_count("max_tokens", options.max_tokens, 1),
                    // Within this range no power of a length overflows.
                    check_range("length_penalty", options.length_penalty, -16, 16),
                    check_stop_ids(options.stop_ids), check_count("n_best", options.n_best, 1)});
}

struct Continuation {
  BeamLink link;
  double logprob;
  std::size_t place;  ///< In the list by parent, then by rank, which is the order for ties.
};

/// The best finished sequences so far, best first; of equal scores, the first to finish.
class FinishedBeams {
 public:
  explicit FinishedBeams(BeamOptions options) : options_{std::move(options)} {}

  [[nodiscard]] const BeamOptions& options() const { return options_; }
  [[nodiscard]] bool empty() const { return kept_.empty(); }

  [[nodiscard]] std::vector<BeamResult> best() const {
    std::vector<BeamResult> results;
    for (const Finisher& finisher : kept_) {
      if (std::ssize(results) < options_.n_best) results.push_back(finisher.result);
    }
    return results;
  }

  /// Scores a step's finished sequences and takes them: all, or if memory runs out, none.
  void add(std::vector<BeamResult> results) {
    kept_.reserve(kept_.size() + results.size());
    for (BeamResult& result : results) {
      result.score = score_of(result.logprob, std::ssize(result.tokens));
      kept_.push_back({std::move(result), arrivals_++});
    }
    std::sort(kept_.begin(), kept_.end(), [](const Finisher& a, const Finisher& b) {
      return a.result.score != b.result.score ? a.result.score > b.result.score
                                              : a.arrival < b.arrival;
    });
    while (std::ssize(kept_) > options_.width) kept_.pop_back();
  }

  /// Whether the search may end, when its best live beam has this logprob and length.
  [[nodiscard]] bool suffice(double logprob, Count length) const {
    if (std::ssize(kept_) < options_.width) return false;
    if (options_.early_stopping == EarlyStopping::when_full) return true;
    const bool longer_is_better =
        options_.early_stopping == EarlyStopping::never && options_.length_penalty > 0;
    return score_of(logprob, longer_is_better ? options_.max_tokens : length) <=
           kept_.back().result.score;
  }

 private:
  struct Finisher {
    BeamResult result;
    Count arrival;
  };

  [[nodiscard]] double score_of(double logprob, Count length) const {
    return quotient(logprob, std::pow(static_cast<double>(std::max<Count>(length, 1)),
                                      options_.length_penalty));
  }

  BeamOptions options_;
  std::vector<Finisher> kept_;
  Count arrivals_ = 0;
};

}  // namespace detail
}  // namespace tokendraw
