#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "tokendraw/core/stage.hpp"

namespace tokendraw::detail {

/// A count of tokens as a length. One too long for a `size_t` is as good as any that no history
/// reaches.
inline std::size_t as_length(Count count) {
  return static_cast<std::size_t>(
      std::clamp<Count>(count, 0, (std::numeric_limits<std::ptrdiff_t>::max)()));
}

/// Finds the earlier places where the history ran as it now ends, without reading all of it: each
/// place is chained to the last one that came after the same few tokens. A cache of the history,
/// brought up to date when it is asked.
///
/// With chains by two tokens, the history "a b x a b y a b" leads to y and then to x. A new token
/// costs a constant, and a question costs the length of its chain.
class RepeatIndex {
 public:
  /// Repeats shorter than `shortest` are of no interest, and none longer than `longest` is told
  /// apart from one of that length.
  RepeatIndex(Count window, Count shortest, Count longest)
      : window_{window},
        order_{static_cast<std::size_t>(std::clamp<Count>(shortest, 0, 8))},
        longest_{as_length(longest)} {}

  /// Calls `visit(tokens, place)`, newest first, where `tokens` is the window and `tokens[place]`
  /// may have followed a repeat. It leaves out only places that cannot, or that a newer one stands
  /// for.
  template <std::invocable<std::span<const Token>, std::size_t> Visit>
  void for_each_place(const History& history, const Visit& visit) {
    const std::span<const Token> tokens = history.last(window_);
    if (tokens.size() <= order_) return;
    const std::size_t skipped = catch_up(tokens, history.size());
    for (Link at = heads_[bucket(tokens.last(order_))]; at > skipped + order_;
         at = node(at).older) {
      visit(tokens, at - 1 - skipped);
    }
  }

  /// Forgets all but the first `size` tokens of the history.
  void truncate(Count size) {
    for (; !nodes_.empty() && first_ + std::ssize(nodes_) > size; nodes_.pop_back()) {
      heads_[nodes_.back().bucket] = nodes_.back().displaced;
    }
  }

  void reserve(Count tokens) {
    const auto most = static_cast<std::size_t>(window_ < tokens ? 2 * window_ : tokens);
    if (most > heads_.size()) start_over(most);
    nodes_.reserve(heads_.size());
  }

 private:
  using Link = std::uint32_t;  ///< One more than a node's index; 0 ends a chain.

  struct ChainNode {
    Link older;      ///< The next in the chain.
    Link displaced;  ///< The head of the chain before this one came.
    std::uint32_t bucket;
  };

  [[nodiscard]] const ChainNode& node(Link link) const { return nodes_[link - 1]; }

  [[nodiscard]] std::uint32_t bucket(std::span<const Token> context) const {
    std::uint64_t hash = 0;
    for (const Token id : context)
      hash = (hash + static_cast<std::uint64_t>(id)) * 0x9e3779b97f4a7c15U;
    return static_cast<std::uint32_t>((hash >> 32U) * heads_.size() >> 32U);
  }

  void start_over(std::size_t room) {
    const std::size_t chains = (std::max)(heads_.size(), std::bit_ceil(room));
    heads_.reserve(chains);  // Only this can fail.
    heads_.assign(chains, 0);
    nodes_.clear();
  }

  /// Gives the number of nodes whose tokens have left the window.
  std::size_t catch_up(std::span<const Token> tokens, Count history_size) {
    const Count start = history_size - std::ssize(tokens);
    // Each new node needs the tokens before it to be in the window still.
    const bool joins =
        first_ <= start && start + static_cast<Count>(order_) < first_ + std::ssize(nodes_);
    if (!joins || history_size - first_ > std::ssize(heads_)) {
      // Once the window slides, room for two keeps the cost of starting over constant a token.
      start_over(tokens.size() * (start > 0 ? 2 : 1));
      first_ = start;
    }
    const auto skipped = static_cast<std::size_t>(start - first_);
    while (nodes_.size() < skipped + tokens.size()) append(tokens, skipped);
    return skipped;
  }

  void append(std::span<const Token> tokens, std::size_t skipped) {
    const std::size_t place = nodes_.size() - skipped;
    const std::size_t order = (std::min)(order_, place);
    const std::uint32_t chain = bucket(tokens.subspan(place - order, order));
    const Link head = heads_[chain];
    // In a loop each turn repeats the last, so the chain need hold only the newest.
    const bool stands_for_head = longest_ <= 1024 && head > skipped + longest_ &&
                                 std::equal(&tokens[place - longest_], &tokens[place] + 1,
                                            &tokens[head - 1 - skipped - longest_]);
    nodes_.push_back({stands_for_head ? node(head).older : head, head, chain});
    heads_[chain] = static_cast<Link>(nodes_.size());
  }

  Count window_;
  std::size_t order_;  ///< How many tokens choose a chain.
  std::size_t longest_;
  Count first_ = 0;  ///< The place in the history of the first node.
  std::vector<ChainNode> nodes_;
  std::vector<Link> heads_;
};

/// The base of a stage that keeps a `RepeatIndex`.
class RepeatWatcher {
 public:
  void rollback(Count count, const History& history) { index_.truncate(history.size() - count); }
  void reset() { index_.truncate(0); }
  void reserve(const Capacity& capacity) { index_.reserve(capacity.tokens); }

 protected:
  RepeatWatcher(Count window, Count shortest, Count longest) : index_{window, shortest, longest} {}

  [[nodiscard]] RepeatIndex& repeats() const { return index_; }

 private:
  mutable RepeatIndex index_;
};

/// How many of the tokens before `place`, up to `most`, equal those at the end.
inline std::size_t repeat_length(std::span<const Token> tokens, std::size_t place,
                                 std::size_t most) {
  std::size_t length = 0;
  most = (std::min)(most, place);
  while (length < most && tokens[place - 1 - length] == tokens[tokens.size() - 1 - length])
    ++length;
  return length;
}

}  // namespace tokendraw::detail
