#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/machine.hpp"

namespace tokendraw::detail {

/// Threads without repeats, in the order in which they came.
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
    const std::uint64_t context = Memo::key(thread.call, thread.rule);
    if (contexts_.find(context) == Memo::missing)
      contexts_.set(context, next_context_++ & 0x7FFFFFFF);
    return seen_.insert(Memo::key(contexts_.find(context), thread.lexeme));
  }

  std::vector<Thread> threads_;
  std::size_t indexed_ = 0;
  std::uint32_t next_context_ = 0;
  Memo contexts_;
  Memo seen_;
};

}  // namespace tokendraw::detail
