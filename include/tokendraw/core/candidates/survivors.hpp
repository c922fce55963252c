#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/candidates/selection.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// A float64 list of tokens in id order, on borrowed memory.
class Survivors {
 public:
  Survivors() = default;
  explicit Survivors(Entries memory, std::size_t size = 0) : memory_{memory}, size_{size} {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return memory_.size(); }
  [[nodiscard]] Entries entries() const { return memory_.first(size_); }
  [[nodiscard]] std::span<double> values() const { return memory_.values.first(size_); }
  [[nodiscard]] std::span<Token> ids() const { return memory_.ids.first(size_); }

  void clear() { size_ = 0; }

  /// All the memory, for a caller that fills it and then calls `resize`.
  [[nodiscard]] Entries room() const { return memory_; }
  void resize(std::size_t size) { size_ = size; }

  /// Drops what does not fit. Callers leave room, but by comparing floats, and a write must stay in
  /// bounds however those compare.
  void append(Entries more) {
    more = more.first((std::min)(more.size(), capacity() - size_));
    std::copy(more.ids.begin(), more.ids.end(), memory_.ids.subspan(size_, more.size()).begin());
    std::copy(more.values.begin(), more.values.end(), memory_.values.subspan(size_).begin());
    size_ += more.size();
  }

  /// The token's value, or null if it is not listed.
  [[nodiscard]] double* find(Token id) const {
    const std::span<Token> listed = ids();
    const auto place = std::lower_bound(listed.begin(), listed.end(), id);
    if (place == listed.end() || *place != id) return nullptr;
    return &memory_.values[static_cast<std::size_t>(place - listed.begin())];
  }

  /// -inf if the token is not listed.
  [[nodiscard]] double value(Token id) const {
    const double* found = find(id);
    return found != nullptr ? *found : -infinity;
  }

  void keep_between(const ListKernels& kernels, double low, double high = infinity) {
    size_ = kernels.filter(entries(), {}, low, high, memory_);
  }

  void keep(const ListKernels& kernels, Boundary last, Order order = {}) {
    // Up to the boundary's own id, equal keys stay; after it they go.
    const std::size_t split = place_after(last.last_id);
    const std::size_t early =
        kernels.filter(entries().first(split), order, last.key, infinity, memory_);
    size_ = early + kernels.filter(entries().from(split), order, next_above(last.key), infinity,
                                   memory_.from(early));
  }

  /// Leaves just the tokens that `keep` would not.
  void drop(const ListKernels& kernels, Boundary last) {
    const std::size_t split = place_after(last.last_id);
    const std::size_t early =
        kernels.filter(entries().first(split), {}, -infinity, next_below(last.key), memory_);
    size_ =
        early + kernels.filter(entries().from(split), {}, -infinity, last.key, memory_.from(early));
  }

  [[nodiscard]] Boundary boundary(const ListKernels& kernels, const CutGoal& goal,
                                  Order order = {}) const {
    return Selection{kernels, entries(), order, goal}.find();
  }

 private:
  [[nodiscard]] std::size_t place_after(Token id) const {
    return static_cast<std::size_t>(std::upper_bound(ids().begin(), ids().end(), id) -
                                    ids().begin());
  }

  Entries memory_;
  std::size_t size_ = 0;
};

}  // namespace tokendraw::detail
