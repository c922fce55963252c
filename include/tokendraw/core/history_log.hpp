#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "tokendraw/core/history.hpp"
#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/core/state.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// A history as its owner has it, with the means to change it. Each change is all or nothing.
class HistoryLog : public History {
 public:
  /// There is no output yet, and no token is negative.
  void push_prompt(std::span<const Token> tokens) {
    // All that can fail comes first: the room for the tokens, then the counts.
    const Count held = size() - dropped_;
    const Count most_before_last = (std::max)(held, most_kept());
    make_room((std::min)(held + static_cast<Count>(tokens.size()) - 1, most_before_last) + 1);
    OnExit undo{[&] {
      for (CountedWindow& counted : windows_) recount(counted);
    }};
    for (CountedWindow& counted : windows_) {
      if (counted.prompt == Prompt::included) count_ahead(counted, tokens);
    }
    undo.dismiss();
    for (const Token token : tokens) {
      ++prompt_size_;
      kept_.push_back(token);
      drop_stale();
    }
  }

  /// Adds a token to the output. Then either `drop_stale` follows, or `take_back`.
  void push(Token token) {
    make_room(size() - dropped_ + 1);
    for (CountedWindow& counted : windows_) counted.counts.make_room_for(token);
    kept_.push_back(token);
    for (CountedWindow& counted : windows_) {
      counted.counts.add(token);
      if (const Token* left = leaver(counted)) counted.counts.remove(*left);
    }
    undoable_ = (std::min)(undoable_ + 1, limits_.rollback_depth);
  }

  /// Undoes the last `push` without a trace, whatever the limits.
  void take_back(Count undoable_before) {
    pop(1);
    undoable_ = undoable_before;
  }

  /// Forgets the oldest tokens, if many more are kept than the limits need.
  void drop_stale() {
    if (static_cast<Count>(kept_.size()) <= most_kept()) return;
    dropped_ += most_kept() / 2;
    kept_.erase(kept_.begin(), kept_.begin() + static_cast<std::ptrdiff_t>(most_kept() / 2));
  }

  /// It never allocates.
  void pop(Count count) {
    for (; count > 0; --count, --undoable_) {
      for (CountedWindow& counted : windows_) {
        if (const Token* left = leaver(counted)) counted.counts.add(*left);
        counted.counts.remove(kept_.back());
      }
      kept_.pop_back();
    }
  }

  void clear() {
    kept_.clear();
    for (CountedWindow& counted : windows_) counted.counts.clear();
    dropped_ = prompt_size_ = undoable_ = 0;
  }

  /// The history is empty.
  void set_limits(const Limits& limits) {
    limits_ = limits;
    windows_.remove_if(
        [&](const CountedWindow& counted) { return counted.window > limits.history; });
  }

  void reserve(Count vocabulary, Count tokens) {
    kept_.reserve(static_cast<std::size_t>((std::min)(tokens - 1, most_kept()) + 1));
    for (CountedWindow& counted : windows_) {
      // A token enters a window before the oldest one leaves.
      const Count distinct = (std::min)((std::min)(tokens, counted.window) + 1, vocabulary);
      counted.counts.reserve(static_cast<std::size_t>(distinct),
                             blocks_for(static_cast<std::size_t>(vocabulary)) * block_size);
    }
  }

  /// The last window that was longer than the limit, or 0. Asking forgets it.
  Count take_refused_window() const { return std::exchange(refused_window_, 0); }

  void save(StateWriter& out) const {
    for (const Count count :
         {limits_.rollback_depth, limits_.history, dropped_, prompt_size_, undoable_}) {
      out.write_count(count);
    }
    out.write_tokens(kept_);
  }

  void restore(StateReader& in) {
    windows_.clear();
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
  [[nodiscard]] const Token* leaver(const CountedWindow& counted) const {
    const Count reach = counted.prompt == Prompt::included ? size() : output_size();
    return reach > counted.window
               ? &kept_[kept_.size() - 1 - static_cast<std::size_t>(counted.window)]
               : nullptr;
  }

  /// Twice what the limits need, so that dropping the older half costs a constant for each token.
  [[nodiscard]] Count most_kept() const {
    const bool bounded = (std::max)(limits_.history, limits_.rollback_depth) < unlimited / 8;
    return bounded ? 2 * (limits_.history + limits_.rollback_depth + 2) : unlimited;
  }

  void make_room(Count tokens) {
    const auto room = static_cast<Count>(kept_.capacity());
    if (tokens <= room) return;
    kept_.reserve(
        static_cast<std::size_t>((std::max)(tokens, (std::min)(2 * room, most_kept()) + 1)));
  }

  /// Moves a window on over tokens that are about to be added.
  void count_ahead(CountedWindow& counted, std::span<const Token> coming) const {
    for (std::size_t at = 0; at < coming.size(); ++at) {
      counted.counts.add(coming[at]);
      const auto place = static_cast<Count>(kept_.size() + at);
      if (place < counted.window) continue;
      const auto left = static_cast<std::size_t>(place - counted.window);
      counted.counts.remove(left < kept_.size() ? kept_[left] : coming[left - kept_.size()]);
    }
  }
};

}  // namespace tokendraw::detail
