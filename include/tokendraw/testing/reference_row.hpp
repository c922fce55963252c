#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/random/philox.hpp"

namespace tokendraw::testing {

/// The logit of a token that is masked or cut.
inline constexpr double cut = -std::numeric_limits<double>::infinity();

/// A whole row in float64, on which the reference stages work one after another. It is slow and
/// plain on purpose, and shares no arithmetic with the sampler that it checks.
class ReferenceRow {
 public:
  explicit ReferenceRow(std::span<const float> logits) {
    const detail::DefaultFloatMode mode;
    logits_.assign(logits.begin(), logits.end());
  }
  explicit ReferenceRow(std::vector<double> logits) : logits_{std::move(logits)} {}

  /// The size of the vocabulary.
  [[nodiscard]] Token size() const { return static_cast<Token>(logits_.size()); }

  /// A token's logit. Set it to `cut` to remove the token. An id out of range is an error.
  double& operator[](Token id) { return logits_[index(id)]; }
  double operator[](Token id) const { return logits_[index(id)]; }

  /// Whether a token can be drawn: one is left, and no logit is NaN or +inf.
  [[nodiscard]] bool valid() const {
    const auto bad = [](double logit) { return std::isnan(logit) || logit == -cut; };
    return std::none_of(logits_.begin(), logits_.end(), bad) && !kept().empty();
  }

  /// The tokens that are left, by id.
  [[nodiscard]] std::vector<Token> kept() const {
    std::vector<Token> ids;
    for (Token id = 0; id < size(); ++id) {
      if ((*this)[id] != cut) ids.push_back(id);
    }
    return ids;
  }

  /// The tokens that are left, largest logit first, then by id.
  [[nodiscard]] std::vector<Token> ranked() const {
    const detail::DefaultFloatMode mode;
    std::vector<Token> ids = kept();
    std::stable_sort(ids.begin(), ids.end(),
                     [&](Token a, Token b) { return (*this)[a] > (*this)[b]; });
    return ids;
  }

  /// The largest logit.
  [[nodiscard]] double top() const {
    const detail::DefaultFloatMode mode;
    double largest = cut;
    for (const double logit : logits_) largest = (std::max)(largest, logit);
    return mode.finish(largest);
  }

  /// The same row after log-softmax.
  [[nodiscard]] ReferenceRow logprobs() const {
    const detail::DefaultFloatMode mode;
    const double largest = top();
    double total = 0;
    for (const double logit : logits_) total += std::exp(logit - largest);
    const double log_total = std::log(total);
    std::vector<double> result = logits_;
    for (double& logit : result) logit = detail::opaque(logit - largest) - log_total;
    return ReferenceRow{std::move(result)};
  }

  /// The probability of every token, 0 where it is cut.
  [[nodiscard]] std::vector<double> probabilities() const {
    const detail::DefaultFloatMode mode;
    std::vector<double> result = logprobs().logits_;
    for (double& value : result) value = std::exp(value);
    return result;
  }

  /// In nats.
  [[nodiscard]] double entropy() const {
    const detail::DefaultFloatMode mode;
    double sum = 0;
    for (const double logprob : logprobs().logits_) {
      if (logprob != cut) sum -= std::exp(logprob) * logprob;
    }
    return mode.finish(sum);
  }

  /// Cuts every token that is not among `ids`.
  void keep_only(std::span<const Token> ids) {
    std::vector<double> result(logits_.size(), cut);
    for (const Token id : ids) result[index(id)] = (*this)[id];
    logits_ = std::move(result);
  }

  /// The first token, in id order, whose cumulative probability exceeds `u`.
  Token draw(double u) {
    const detail::DefaultFloatMode mode{u};
    const std::vector<double> p = probabilities();
    Token last_possible = 0;
    double cumulative = 0;
    for (Token id = 0; id < size(); ++id) {
      if (p[index(id)] == 0) continue;
      last_possible = id;
      cumulative += p[index(id)];
      if (!at_least(u, cumulative)) break;
    }
    return last_possible;
  }

  /// The token of `DrawRule::race`: the one with the least waiting time / probability.
  Token race(std::uint64_t seed, std::uint64_t stream, std::uint64_t position) {
    const detail::DefaultFloatMode mode;
    const auto word = [&](std::uint64_t lane, std::size_t at) {
      return detail::philox_words({at / 4 + 1, position, lane, 0}, seed, stream)[at % 4];
    };
    const auto wait = [](std::uint64_t bits) {
      return -std::log1p(-static_cast<double>(bits >> 11U) * 0x1p-53);
    };
    const std::vector<double> p = probabilities();
    Token winner = 0;
    double least = -cut;
    double second = -cut;
    for (std::size_t id = 0; id < p.size(); ++id) {
      if (p[id] == 0) continue;
      const std::uint64_t block = word(1, id / 128);
      const double time = wait(block) / 128 + (id % 128 == block % 128 ? 0 : wait(word(2, id)));
      const double ratio = time / p[id];
      if (ratio < least) winner = static_cast<Token>(id);
      second = (std::min)(second, (std::max)(least, ratio));
      least = (std::min)(least, ratio);
    }
    margin_ = (std::min)(margin_, 1 - least / second);
    return winner;
  }

  /// `value >= threshold`, noting in `margin()` how near the two were.
  bool at_least(double value, double threshold) {
    const detail::DefaultFloatMode mode{value, threshold};
    if (std::isfinite(value)) margin_ = (std::min)(margin_, std::abs(value - threshold));
    return mode.finish(value >= threshold);
  }

  /// How near a cut or a draw on this row has come to going the other way. Under 1e-10, rounding
  /// may decide, and a right sampler may differ from the reference.
  [[nodiscard]] double margin() const { return margin_; }

 private:
  [[nodiscard]] std::size_t index(Token id) const {
    if (id < 0 || id >= size()) {
      detail::raise(
          detail::make_error(ErrorCode::bad_token, "token ", id, " in a row of ", size()));
    }
    return static_cast<std::size_t>(id);
  }

  std::vector<double> logits_;
  double margin_ = -cut;
};

}  // namespace tokendraw::testing
