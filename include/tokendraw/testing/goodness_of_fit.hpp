#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/error.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/step.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// The chance that a chi-square variable of `degrees` degrees of freedom is `statistic` or more.
/// For whole degrees the incomplete gamma function is a finite sum, whose terms go in logarithms.
inline double chi_square_tail(double statistic, Count degrees) {
  if (degrees == 0 || statistic <= 0) return 1;
  const double x = statistic / 2;
  const bool odd = degrees % 2 == 1;
  double tail = odd ? std::erfc(std::sqrt(x)) : 0;
  double power = odd ? 0.5 : 0;
  double log_term = power * std::log(x) - x - std::log(std::tgamma(power + 1));
  for (Count i = 0; i < degrees / 2; ++i) {
    tail += std::exp(log_term);
    power += 1;
    log_term += std::log(x / power);
  }
  return (std::min)(tail, 1.0);
}

struct FitCell {
  double observed = 0;
  double expected = 0;

  void operator+=(const FitCell& other) {
    observed += other.observed;
    expected += other.expected;
  }
};

inline bool expects_less(const FitCell& a, const FitCell& b) { return a.expected < b.expected; }

/// One cell a token, but the rarest share cells until each expects enough for the test to hold.
inline std::vector<FitCell> pool_tail(std::vector<FitCell> tokens) {
  constexpr double least_expected = 10;
  // Stable, so that the pools never depend on what was observed.
  std::stable_sort(tokens.begin(), tokens.end(), expects_less);
  std::vector<FitCell> cells(1);
  for (const FitCell& token : tokens) {
    if (cells.back().expected >= least_expected) cells.emplace_back();
    cells.back() += token;
  }
  if (cells.size() > 1 && cells.back().expected < least_expected) {
    const FitCell rest = cells.back();
    cells.pop_back();
    cells.back() += rest;
  }
  return cells;
}

/// Where all tokens fell into one cell: the chance of as many draws of all but the likeliest.
inline double rare_tail(const std::vector<FitCell>& tokens) {
  const auto likeliest = std::max_element(tokens.begin(), tokens.end(), expects_less);
  FitCell rare;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (token != likeliest) rare += *token;
  }
  if (rare.observed == 0) return 1;
  // The tail of a Poisson count is the other side of a chi-square's.
  return 1 - chi_square_tail(2 * rare.expected, 2 * static_cast<Count>(rare.observed));
}

/// A `Sampler`, named by what it does so that this header needs no kernels.
template <class S>
concept DrawsAfresh = requires(S& sampler, const Logits& logits) {
  { sampler.try_draw(logits) } -> std::same_as<Result<Token>>;
  sampler.renew_noise();
};

}  // namespace tokendraw::detail

namespace tokendraw::testing {

/// How well the counts of drawn tokens fit a distribution.
struct Fit {
  double chi_square = 0;       ///< Pearson's statistic, with rare tokens pooled.
  Count degrees = 0;           ///< Its degrees of freedom.
  double p_value = 1;          ///< The chance of a fit this bad or worse from a right sampler.
  double total_variation = 0;  ///< Half the sum of |frequency - probability|.
  Count impossible = 0;        ///< Draws of tokens of probability 0. Any makes `p_value` 0.

  /// A right sampler fails this with probability `significance`.
  [[nodiscard]] bool passes(double significance = 1e-4) const { return p_value >= significance; }

  /// The figures in one line, for the message of a failed test.
  [[nodiscard]] std::string describe() const {
    return detail::concat("chi-square ", chi_square, " on ", degrees, " degrees, p-value ", p_value,
                          ", total variation ", total_variation, ", impossible draws ", impossible);
  }
};

/// Compares `counts[id]` draws of each token with `probabilities[id]`. It is an error if the sizes
/// differ, the probabilities are no distribution, or the draws are too few to tell anything.
inline Result<Fit> try_fit(std::span<const Count> counts, std::span<const double> probabilities) {
  const detail::DefaultFloatMode mode;
  if (counts.size() != probabilities.size()) {
    return detail::make_error(ErrorCode::bad_parameter, counts.size(), " counts for ",
                              probabilities.size(), " probabilities");
  }
  const double total = std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
  if (!(std::abs(total - 1) <= 1e-5) ||
      *std::min_element(probabilities.begin(), probabilities.end()) < 0) {
    return detail::make_error(ErrorCode::bad_probabilities,
                              "probabilities must be at least 0 and sum to 1; they sum to ", total);
  }
  const auto draws = static_cast<double>(std::accumulate(counts.begin(), counts.end(), Count{0}));
  if (draws == 0 || *std::min_element(counts.begin(), counts.end()) < 0) {
    return Error{ErrorCode::bad_parameter, "counts must be at least 0, and not all 0"};
  }

  Fit fit;
  std::vector<detail::FitCell> possible;
  for (std::size_t id = 0; id < counts.size(); ++id) {
    const detail::FitCell token{static_cast<double>(counts[id]), draws * probabilities[id] / total};
    fit.total_variation += std::abs(token.observed - token.expected) / draws / 2;
    if (token.expected > 0) {
      possible.push_back(token);
    } else {
      fit.impossible += counts[id];
    }
  }
  const std::vector<detail::FitCell> cells = detail::pool_tail(possible);
  if (cells.size() == 1 && possible.size() > 1 && draws < 100) {
    return detail::make_error(ErrorCode::bad_parameter, draws, " draws are too few to test");
  }
  for (const auto& [observed, expected] : cells) {
    fit.chi_square += (observed - expected) * (observed - expected) / expected;
  }
  fit.degrees = std::ssize(cells) - 1;
  fit.p_value = fit.degrees > 0 ? detail::chi_square_tail(fit.chi_square, fit.degrees)
                                : detail::rare_tail(possible);
  if (fit.impossible > 0) fit.p_value = 0;
  return mode.finish(fit);
}

/// Calls `draw` `draws` times and compares its tokens with `probabilities`. The draws must be
/// independent, so it should call a racing sampler's `renew_noise`, or see `fit_sampler`.
template <std::invocable Draw>
Result<Fit> try_fit_draws(Draw&& draw, std::span<const double> probabilities, Count draws) {
  std::vector<Count> counts(probabilities.size());
  for (Count i = 0; i < draws; ++i) {
    const Token token = draw();
    if (token < 0 || token >= std::ssize(counts)) {
      return detail::make_error(ErrorCode::bad_token, "token ", token, " was drawn, of ",
                                counts.size());
    }
    ++counts[static_cast<std::size_t>(token)];
  }
  return try_fit(counts, probabilities);
}

/// As `try_fit_draws`, for a sampler's draws from one row, under either draw rule.
template <detail::DrawsAfresh S>
Result<Fit> try_fit_sampler(S& sampler, const Logits& logits, std::span<const double> probabilities,
                            Count draws, const StepInputs& inputs = {}) {
  std::optional<Error> failure;
  const auto draw = [&] {
    const Result<Token> token = sampler.try_draw(logits, inputs);
    if (token) {
      sampler.renew_noise();
      return *token;
    }
    failure = token.error();
    return Token{-1};  // It ends the draws.
  };
  const Result<Fit> found = try_fit_draws(draw, probabilities, draws);
  return failure ? Result<Fit>{*failure} : found;
}

/// `try_fit`, throwing its error.
inline Fit fit(std::span<const Count> counts, std::span<const double> probabilities) {
  return try_fit(counts, probabilities).value();
}

/// `try_fit_draws`, throwing its error.
template <std::invocable Draw>
Fit fit_draws(Draw&& draw, std::span<const double> probabilities, Count draws) {
  return try_fit_draws(draw, probabilities, draws).value();
}

/// `try_fit_sampler`, throwing its error.
template <detail::DrawsAfresh S>
Fit fit_sampler(S& sampler, const Logits& logits, std::span<const double> probabilities,
                Count draws, const StepInputs& inputs = {}) {
  return try_fit_sampler(sampler, logits, probabilities, draws, inputs).value();
}

}  // namespace tokendraw::testing
