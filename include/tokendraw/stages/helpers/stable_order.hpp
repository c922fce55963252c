#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// Puts items in the order of a token each, and equal ones in the order given. It sorts plain
/// numbers, which is fast, and spares each kind of item a `std::stable_sort` to compile.
class StableOrder {
 public:
  /// The next item's key, which is at least -1. There are fewer than 2^32 items.
  void add(Token key) {
    const auto rank = static_cast<std::uint64_t>(Count{key} + 1);
    packed_.push_back(rank << 32U | packed_.size());
  }

  void sort() { std::sort(packed_.begin(), packed_.end()); }

  /// The index of the item that comes at this place.
  std::size_t operator[](std::size_t place) const {
    return static_cast<std::uint32_t>(packed_[place]);
  }

 private:
  std::vector<std::uint64_t> packed_;
};

}  // namespace tokendraw::detail
