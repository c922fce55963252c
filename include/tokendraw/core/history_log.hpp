#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tokendraw/core/history.hpp"
#include "tokendraw/core/state.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// A history as its owner has it, with the means to change it.
class HistoryLog : public History {
 public:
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
};

}  // namespace tokendraw::detail
