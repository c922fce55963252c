#pragma once

#include <algorithm>
#include <cstddef>
#include <forward_list>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/state.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/core/token_counts.hpp"

namespace tokendraw {

/// A window or a depth with no end.
inline constexpr Count unlimited = std::numeric_limits<Count>::max();

/// Whether a stage looks at the prompt as well as the output.
enum class Prompt { included, excluded };

/// Bounds on what a sampler remembers. With both set, its memory stops growing.
struct Limits {
  Count rollback_depth = unlimited;  ///< The most tokens that can be undone.
  Count history = unlimited;         ///< The longest window that a stage may look at.
};

/// The tokens so far: the prompt, then the output. Stages get it as a constant.
class History {
 public:
  [[nodiscard]] Count size() const { return dropped_ + static_cast<Count>(kept_.size()); }
  [[nodiscard]] Count prompt_size() const { return prompt_size_; }
  [[nodiscard]] Count output_size() const { return size() - prompt_size_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

  /// The last `window` tokens, or all if there are fewer. A stage that asks for more than
  /// `limits().history` makes its step fail.
  [[nodiscard]] std::span<const Token> last(Count window, Prompt prompt = Prompt::included) const {
    if (window > limits_.history) longest_refused_ = window;
    const Count reach = prompt == Prompt::included ? size() : output_size();
    const auto count =
        static_cast<std::size_t>(std::clamp<Count>(std::min(window, limits_.history), 0, reach));
    return std::span{kept_}.last(count);
  }

  /// The prompt and the output.
  [[nodiscard]] std::span<const Token> tokens() const { return last(unlimited); }
  [[nodiscard]] std::span<const Token> output() const { return last(unlimited, Prompt::excluded); }

  /// `counts(...)[token]` is how often the token occurs in `last(window, prompt)`, and `ids()`
  /// lists those that do. From the first call on, the counts follow the history at constant cost a
  /// token.
  const detail::TokenCounts& counts(Count window, Prompt prompt) const {
    const std::span<const Token> tokens = last(window, prompt);
    window = std::clamp<Count>(window, 0, limits_.history);
    for (const Tally& tally : tallies_) {
      if (tally.window == window && tally.prompt == prompt) return tally.counts;
    }
    Tally fresh{window, prompt, {}};
    for (const Token token : tokens) fresh.counts.add(token);
    tallies_.push_front(std::move(fresh));
    return tallies_.front().counts;
  }

  /// How many tokens `pop` can take.
  [[nodiscard]] Count undoable() const { return undoable_; }

  /// There is no output yet, and no token is negative.
  void push_prompt(std::span<const Token> tokens) {
    for (const Token token : tokens) {
      ++prompt_size_;
      append(token);
    }
  }

  void push(Token token) {
    append(token);
    undoable_ = std::min(undoable_ + 1, limits_.rollback_depth);
  }

  void pop(Count count) {
    for (; count > 0; --count, --undoable_) {
      for (Tally& tally : tallies_) {
        if (const Token* left = leaver(tally)) tally.counts.add(*left);
        tally.counts.remove(kept_.back());
      }
      kept_.pop_back();
    }
  }

  void clear() {
    kept_.clear();
    for (Tally& tally : tallies_) tally.counts.clear();
    dropped_ = prompt_size_ = undoable_ = 0;
  }

  /// The history is empty.
  void set_limits(const Limits& limits) {
    limits_ = limits;
    tallies_.remove_if([&](const Tally& tally) { return tally.window > limits.history; });
  }

  void reserve(Count vocabulary, Count tokens) {
    kept_.reserve(static_cast<std::size_t>(std::min(tokens, most_kept())));
    for (Tally& tally : tallies_) {
      // A token enters a window before the oldest one leaves.
      const Count distinct = std::min(std::min(tokens, tally.window) + 1, vocabulary);
      tally.counts.reserve(static_cast<std::size_t>(distinct));
    }
  }

  /// The last window that was longer than the limit, or 0. Asking forgets it.
  Count take_refused_window() const { return std::exchange(longest_refused_, 0); }

  void save(StateWriter& out) const {
    for (const Count count :
         {limits_.rollback_depth, limits_.history, dropped_, prompt_size_, undoable_}) {
      out.write_count(count);
    }
    out.write_tokens(kept_);
  }

  void restore(StateReader& in) {
    tallies_.clear();
    limits_ = {in.read_count(unlimited), in.read_count(unlimited)};
    dropped_ = in.read_count();
    prompt_size_ = in.read_count();
    undoable_ = in.read_count(limits_.rollback_depth);
    kept_ = in.read_tokens();
    const bool holds_windows =
        dropped_ == 0 || static_cast<Count>(kept_.size()) - undoable_ > limits_.history;
    if (!in.require(undoable_ <= output_size() && holds_windows)) clear();
  }

 private:
  struct Tally {
    Count window;
    Prompt prompt;
    detail::TokenCounts counts;
  };

  /// The token that the newest one pushed out of a window, if any.
  [[nodiscard]] const Token* leaver(const Tally& tally) const {
    const Count reach = tally.prompt == Prompt::included ? size() : output_size();
    return reach > tally.window ? &kept_[kept_.size() - 1 - static_cast<std::size_t>(tally.window)]
                                : nullptr;
  }

  /// Twice what the limits need, so that dropping the older half costs a constant for each token.
  [[nodiscard]] Count most_kept() const {
    const bool bounded = std::max(limits_.history, limits_.rollback_depth) < unlimited / 8;
    return bounded ? 2 * (limits_.history + limits_.rollback_depth + 2) : unlimited;
  }

  void append(Token token) {
    if (static_cast<Count>(kept_.size()) >= most_kept()) {
      dropped_ += most_kept() / 2;
      kept_.erase(kept_.begin(), kept_.begin() + most_kept() / 2);
    }
    kept_.push_back(token);
    for (Tally& tally : tallies_) {
      if (tally.prompt == Prompt::excluded && output_size() == 0) continue;
      tally.counts.add(token);
      if (const Token* left = leaver(tally)) tally.counts.remove(*left);
    }
  }

  std::vector<Token> kept_;
  Count dropped_ = 0;
  Count prompt_size_ = 0;
  Count undoable_ = 0;
  Limits limits_;
  mutable std::forward_list<Tally> tallies_;  ///< A list, because stages hold on to the counts.
  mutable Count longest_refused_ = 0;
};

}  // namespace tokendraw
