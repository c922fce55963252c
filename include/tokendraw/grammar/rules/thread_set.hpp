#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/machine.hpp"

namespace tokendraw::detail {

/// Threads without repeats, in the order in which they came. A few are searched one by one, and
/// more through a hash table.
class ThreadSet {
 public:
  void add(const Thread& thread) {
    if (threads_.size() < few) {
      if (std::find(threads_.begin(), threads_.end(), thread) != threads_.end()) return;
    } else {
      for (; indexed_ < threads_.size(); ++indexed_) is_new(threads_[indexed_]);
      if (!is_new(thread)) return;
    }
    threads_.push_back(thread);
  }

  void clear() {
    threads_.clear();
    if (std::exchange(indexed_, 0) == 0) return;
    contexts_.clear();
    seen_.clear();
  }

  [[nodiscard]] std::size_t size() const { return threads_.size(); }
  Thread operator[](std::size_t at) const { return threads_[at]; }

 private:
  static constexpr std::size_t few = 24;

  bool is_new(const Thread& thread) {
    const std::uint32_t context = contexts_.number(Memo::key(thread.call, thread.rule));
    return seen_.insert(Memo::key(context, thread.lexeme));
  }

  std::vector<Thread> threads_;
  std::size_t indexed_ = 0;  // how many of them are in `seen_`
  Memo contexts_;            // numbers each pair of call and rule, so that a thread fits one key
  Memo seen_;
};

}  // namespace tokendraw::detail
