#pragma once

// The reference stages that change logits. Pass as `window` the tokens that a stage looks at.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/testing/reference_cuts.hpp"
#include "tokendraw/testing/reference_masks.hpp"
#include "tokendraw/testing/reference_row.hpp"

namespace tokendraw::detail::reference {

/// The number of tokens after the breaker that starts last; the longest, if several start there.
inline std::size_t since_breaker(std::span<const Token> window,
                                 std::span<const std::vector<Token>> breakers) {
  for (std::size_t count = 1; count <= window.size(); ++count) {
    std::size_t longest = 0;
    for (const std::vector<Token>& breaker : breakers) {
      if (breaker.size() <= count &&
          std::equal(breaker.begin(), breaker.end(), window.last(count).begin())) {
        longest = (std::max)(longest, breaker.size());
      }
    }
    if (longest > 0) return count - longest;
  }
  return window.size();
}

}  // namespace tokendraw::detail::reference

namespace tokendraw::testing {

/// `Temperature`; at 0, `Greedy`.
inline void temperature(ReferenceRow& row, double value) {
  const detail::DefaultFloatMode mode{value};
  if (value == 0) return top_k(row, 1);
  // A tiny temperature must neither overflow the top logit nor turn a low one into a cut.
  const double shift = std::isinf(row.top() / value) ? row.top() : 0;
  for (const Token id : row.kept()) {
    row[id] =
        (std::max)(detail::quotient(row[id] - shift, value), std::numeric_limits<double>::lowest());
  }
}

/// `DynamicTemperature`.
inline void dynamic_temperature(ReferenceRow& row, double middle, double range, double exponent) {
  const detail::DefaultFloatMode mode{middle, range, exponent};
  const auto count = static_cast<double>(row.kept().size());
  if (count <= 1) return;
  const double low = (std::max)(0.0, middle - range);
  const double high = middle + range;
  temperature(row, low + (high - low) * std::pow(row.entropy() / std::log(count), exponent));
}

/// `RepetitionPenalty`.
inline void repetition_penalty(ReferenceRow& row, std::span<const Token> window, double penalty) {
  const detail::DefaultFloatMode mode{penalty};
  for (const Token id : std::set<Token>(window.begin(), window.end())) {
    row[id] = row[id] > 0 ? detail::quotient(row[id], penalty) : row[id] * penalty;
  }
}

/// `FrequencyPenalty`.
inline void frequency_penalty(ReferenceRow& row, std::span<const Token> window, double penalty) {
  const detail::DefaultFloatMode mode{penalty};
  std::map<Token, double> counts;
  for (const Token id : window) counts[id] += 1;
  for (const auto& [id, count] : counts) row[id] -= penalty * count;
}

/// `PresencePenalty`.
inline void presence_penalty(ReferenceRow& row, std::span<const Token> window, double penalty) {
  const detail::DefaultFloatMode mode{penalty};
  for (const Token id : std::set<Token>(window.begin(), window.end())) row[id] -= penalty;
}

/// `Dry`.
inline void dry(ReferenceRow& row, std::span<const Token> window, double multiplier, double base,
                Count allowed_length, std::span<const std::vector<Token>> breakers = {}) {
  const detail::DefaultFloatMode mode{multiplier, base};
  const std::size_t reach = detail::reference::since_breaker(window, breakers);
  std::map<Token, Count> longest;
  for (std::size_t next = 1; next < window.size(); ++next) {
    std::size_t n = 0;
    while (n < next && n < reach && window[next - 1 - n] == window[window.size() - 1 - n]) ++n;
    longest[window[next]] = (std::max)(longest[window[next]], static_cast<Count>(n));
  }
  for (const auto& [id, length] : longest) {
    const std::vector<Token> alone{id};
    if (length < allowed_length || std::count(breakers.begin(), breakers.end(), alone) > 0)
      continue;
    const double cap = std::floor(88.72 / std::log(base));
    row[id] -=
        multiplier * std::pow(base, (std::min)(static_cast<double>(length - allowed_length), cap));
  }
}

/// One entry of `SequenceBias`; with a sequence of one token, one of `LogitBias`.
inline void sequence_bias(ReferenceRow& row, std::span<const Token> history,
                          std::span<const Token> sequence, double bias) {
  const detail::DefaultFloatMode mode{bias};
  if (detail::reference::would_complete(history, sequence)) row[sequence.back()] += bias;
}

/// `StopBoost`, after `generated` tokens of output.
inline void stop_boost(ReferenceRow& row, Count generated, Count start, double factor,
                       std::span<const Token> stop_ids) {
  const detail::DefaultFloatMode mode{factor};
  if (generated <= start) return;
  const double growth = std::pow(factor, static_cast<double>(generated - start)) - 1;
  for (const Token id : std::set<Token>(stop_ids.begin(), stop_ids.end())) {
    if (row[id] != cut) row[id] += std::abs(row[id]) * growth;
  }
}

/// `Guidance`.
inline void guidance(ReferenceRow& row, const ReferenceRow& unconditional, double scale) {
  const detail::DefaultFloatMode mode{scale};
  const ReferenceRow a = row.logprobs();
  const ReferenceRow b = unconditional.logprobs();
  for (const Token id : row.kept()) row[id] = b[id] + scale * (a[id] - b[id]);
}

/// `AdaptiveP` at the given running mean, which starts at the target.
inline void adaptive_p(ReferenceRow& row, double target, double mean) {
  const detail::DefaultFloatMode mode{target, mean};
  const double aim = std::clamp(2 * target - mean, 0.0, 1.0);
  const ReferenceRow logprobs = row.logprobs();
  for (const Token id : row.kept()) {
    const double d = std::abs(std::exp(logprobs[id]) - aim) / 0.3;
    row[id] = 5 - 10 * d * d / (1 + d);
  }
}

/// That mean after a drawn token is accepted, which had this probability before the stage.
inline double next_mean(double mean, double decay, double probability) {
  const detail::DefaultFloatMode mode{mean, decay, probability};
  return mode.finish(decay * mean + (1 - decay) * probability);
}

}  // namespace tokendraw::testing
