#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tokendraw/simd/compiler.hpp"

namespace tokendraw::detail {

/// A hash table from 64-bit keys, other than all ones, to 32-bit values.
class Memo {
 public:
  static constexpr std::uint32_t missing = ~std::uint32_t{0};

  static std::uint64_t key(std::uint32_t a, std::uint32_t b) { return std::uint64_t{a} << 32 | b; }

  [[nodiscard]] std::uint32_t find(std::uint64_t key) const { return slots_[place(key)].value; }

  void set(std::uint64_t key, std::uint32_t value) {
    Slot& slot = slots_[place(key)];
    used_ += slot.key == vacant ? 1 : 0;
    slot = {key, value};
    if (used_ * 2 > slots_.size()) grow();
  }

  /// Whether the key is new.
  bool insert(std::uint64_t key) {
    if (find(key) != missing) return false;
    set(key, 0);
    return true;
  }

  void clear() {
    slots_.assign(first_size, Slot{});
    used_ = 0;
  }

  [[nodiscard]] std::size_t memory() const { return slots_.capacity() * sizeof(Slot); }

 private:
  static constexpr std::uint64_t vacant = ~std::uint64_t{0};
  static constexpr std::size_t first_size = 32;

  struct Slot {
    std::uint64_t key = vacant;
    std::uint32_t value = missing;
  };

  [[nodiscard]] std::size_t place(std::uint64_t key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = static_cast<std::size_t>((key ^ key >> 25) * 0x9E3779B97F4A7C15 >> 32) & mask;
    while (slots_[at].key != key && slots_[at].key != vacant) at = (at + 1) & mask;
    return at;
  }

  TOKENDRAW_NOINLINE void grow() {
    std::vector<Slot> old(slots_.size() * 2);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.key != vacant) slots_[place(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(first_size);
  std::size_t used_ = 0;
};

}  // namespace tokendraw::detail
