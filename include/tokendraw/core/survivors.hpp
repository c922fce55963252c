#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>

#include "tokendraw/core/selection.hpp"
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

  void append(Entries more) {
    std::copy(more.ids.begin(), more.ids.end(), memory_.ids.subspan(size_, more.size()).begin());
    std::copy(more.values.begin(), more.values.end(), memory_.values.subspan(size_).begin());
    size_ += more.size();
  }

  /// The token's logit, or null if it is not listed.
  [[nodiscard]] double* find(Token id) const {
    const std::span<Token> listed = ids();
    const auto place = std::lower_bound(listed.begin(), listed.end(), id);
    if (place == listed.end() || *place != id) return nullptr;
    return &memory_.values[static_cast<std::size_t>(place - listed.begin())];
  }

  template <std::predicate<Token, double> Keep>
  void keep_if(Keep keep) {
    const Entries all = entries();
    std::size_t kept = 0;
    for (std::size_t at = 0; at < all.size(); ++at) {
      const Token id = all.ids[at];
      const double value = all.values[at];
      all.ids[kept] = id;
      all.values[kept] = value;
      kept += static_cast<std::size_t>(keep(id, value));
    }
    size_ = kept;
  }

  void keep_at_least(double floor) {
    keep_if([floor](Token, double value) { return value >= floor; });
  }

  void keep(Boundary boundary, Order order = {}) {
    keep_if([=](Token id, double value) { return boundary.keeps(order.key(value), id); });
  }

  [[nodiscard]] Boundary boundary(const ListKernels& kernels, const Goal& goal,
                                  Order order = {}) const {
    return Selection{kernels, entries(), order, goal}.find();
  }

 private:
  Entries memory_;
  std::size_t size_ = 0;
};

}  // namespace tokendraw::detail
