#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// How often each token occurs. A hash table, so that its size follows the history, not the
/// vocabulary; a flat one, so that a step allocates nothing.
class TokenCounts {
 public:
  /// Every token that occurs, once, in no order. Entries of -1 stand among them.
  [[nodiscard]] std::span<const Token> ids() const { return ids_; }

  [[nodiscard]] bool empty() const { return size_ == 0; }

  Count operator[](Token id) const { return empty() ? 0 : counts_[slot_of(id)]; }

  void reserve(std::size_t distinct) {
    if (holds(distinct)) return;
    const std::size_t slots = std::bit_ceil(distinct * 3 / 2 + 1);
    std::vector<Token> ids(slots, vacant);
    std::vector<std::uint32_t> counts(slots);
    ids.swap(ids_);
    counts.swap(counts_);
    for (std::size_t old = 0; old < ids.size(); ++old) {
      if (ids[old] == vacant) continue;
      const std::size_t slot = slot_of(ids[old]);
      ids_[slot] = ids[old];
      counts_[slot] = counts[old];
    }
  }

  /// After this, `add(id)` allocates nothing.
  void make_room_for(Token id) {
    if (!holds(size_ + 1) && (*this)[id] == 0) reserve(size_ + 1);
  }

  void add(Token id) {
    if ((*this)[id] == 0) {
      reserve(size_ + 1);
      ++size_;
    }
    const std::size_t slot = slot_of(id);
    ids_[slot] = id;
    ++counts_[slot];
  }

  /// The token must occur.
  void remove(Token id) {
    std::size_t hole = slot_of(id);
    if (--counts_[hole] > 0) return;
    --size_;
    // Moves back each later entry that the hole would hide from its search.
    for (std::size_t slot = wrap(hole + 1); ids_[slot] != vacant; slot = wrap(slot + 1)) {
      if (wrap(slot - home(ids_[slot])) < wrap(slot - hole)) continue;
      ids_[hole] = ids_[slot];
      counts_[hole] = std::exchange(counts_[slot], 0);
      hole = slot;
    }
    ids_[hole] = vacant;
  }

  void clear() {
    std::fill(ids_.begin(), ids_.end(), vacant);
    std::fill(counts_.begin(), counts_.end(), 0);
    size_ = 0;
  }

 private:
  static constexpr Token vacant = -1;

  /// At most two thirds of the slots are ever taken.
  [[nodiscard]] bool holds(std::size_t distinct) const {
    return std::uint64_t{distinct} * 3 <= std::uint64_t{ids_.size()} * 2;
  }

  [[nodiscard]] std::size_t wrap(std::size_t slot) const { return slot & (ids_.size() - 1); }

  /// Where the search for a token begins.
  [[nodiscard]] std::size_t home(Token id) const {
    return wrap(
        static_cast<std::size_t>(static_cast<std::uint64_t>(id) * 0x9e3779b97f4a7c15U >> 32U));
  }

  /// The token's slot, or the vacant one where it would go.
  [[nodiscard]] std::size_t slot_of(Token id) const {
    std::size_t slot = home(id);
    while (ids_[slot] != id && ids_[slot] != vacant) slot = wrap(slot + 1);
    return slot;
  }

  std::vector<Token> ids_;
  std::vector<std::uint32_t> counts_;
  std::size_t size_ = 0;
};

}  // namespace tokendraw::detail
