#pragma once

#include <cstddef>
#include <cstdint>
#include <queue>

#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// A priority queue of indices. The least cost comes first, then the least `tie_break`, then the
/// least index, so the order is the same under every standard library.
class LeastFirst {
 public:
  void push(std::size_t index, std::uint64_t cost = 0, Count tie_break = 0) {
    queue_.push({cost, tie_break, index});
  }

  [[nodiscard]] bool empty() const { return queue_.empty(); }

  std::size_t pop() {
    const std::size_t index = queue_.top().index;
    queue_.pop();
    return index;
  }

 private:
  struct Queued {
    std::uint64_t cost;
    Count tie_break;
    std::size_t index;

    /// Whether it comes later, since the standard queue gives its greatest first.
    bool operator<(const Queued& other) const {
      if (cost != other.cost) return cost > other.cost;
      return tie_break != other.tie_break ? tie_break > other.tie_break : index > other.index;
    }
  };

  std::priority_queue<Queued> queue_;
};

}  // namespace tokendraw::detail
