#pragma once

#include <cstddef>
#include <vector>

#include "tokendraw/core/parameters.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What counts as an exact loop.
struct LoopOptions {
  Count max_period = 128;  ///< The longest run of tokens that is watched for; up to 65,536.
  Count repeats = 4;       ///< How many times in a row it must stand; at least 2.
  Count min_tokens = 32;   ///< The loop's least length, which spares "0000" and indentation.
};

/// Notices when a sequence ends in one run of tokens over and over. A token costs `max_period`
/// comparisons.
class LoopDetector {
 public:
  /// What the constructor would refuse.
  static Status check(const LoopOptions& options) {
    return detail::check_all(
        {detail::check_range("max_period", static_cast<double>(options.max_period), 1, 65536),
         detail::check_count("repeats", options.repeats, 2),
         detail::check_count("min_tokens", options.min_tokens, 0)});
  }

  explicit LoopDetector(const LoopOptions& options = {}) : options_{options} {
    check(options).value();
  }

  /// Takes the next token. True if the sequence now ends in a loop.
  bool push(Token token) {
    const Count known = std::ssize(lags_);
    if (known < options_.max_period) lags_.emplace_back();  // First, as it may fail.
    period_ = 0;
    for (Count period = known; period > 0; --period) {
      Lag& lag = lags_[static_cast<std::size_t>(period - 1)];
      lag.matches = lag.token == token ? lag.matches + 1 : 0;
      const Count length = lag.matches + period;
      if (length >= options_.min_tokens && length / period >= options_.repeats) period_ = period;
    }
    for (std::size_t at = lags_.size() - 1; at > 0; --at) lags_[at].token = lags_[at - 1].token;
    lags_[0].token = token;
    return period_ != 0;
  }

  /// The shortest period of that loop, or 0.
  [[nodiscard]] Count period() const { return period_; }

  /// Starts on a new sequence.
  void reset() {
    lags_.clear();
    period_ = 0;
  }

 private:
  /// The token a period back, and how many tokens in a row have equalled theirs.
  struct Lag {
    Token token = 0;
    Count matches = 0;
  };

  LoopOptions options_;
  std::vector<Lag> lags_;
  Count period_ = 0;
};

}  // namespace tokendraw
