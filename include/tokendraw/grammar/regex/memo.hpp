#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/simd/compiler.hpp"

namespace tokendraw::detail {

/// A hash table from 64-bit keys, other than all ones, to 32-bit values: linear probing in one
/// array, at most half full. Each byte of each token that is walked takes a look-up. With
/// `std::unordered_map` in its place, bench_grammar's cold masks take up to 1.5 times as long.
class Memo {
 public:
  static constexpr std::uint32_t missing = ~std::uint32_t{0};

  static std::uint64_t key(std::uint32_t a, std::uint32_t b) { return std::uint64_t{a} << 32 | b; }

  [[nodiscard]] std::uint32_t find(std::uint64_t key) const { return buckets_[place(key)].value; }

  /// The key's value, `missing` until it is set. The reference is good until a new key comes.
  std::uint32_t& operator[](std::uint64_t key) {
    MemoBucket& bucket = buckets_[place(key)];
    if (bucket.key == key) return bucket.value;
    MemoBucket& vacancy = 2 * used_ < buckets_.size() ? bucket : grow_for(key);
    vacancy.key = key;
    ++used_;
    return vacancy.value;
  }

  /// For a table that is used as a set. Whether the key is new.
  bool insert(std::uint64_t key) { return std::exchange((*this)[key], 0) == missing; }

  /// For a table that numbers its keys from 0, in the order in which they first come.
  std::uint32_t number(std::uint64_t key) {
    std::uint32_t& value = (*this)[key];
    if (value == missing) value = static_cast<std::uint32_t>(used_ - 1);
    return value;
  }

  void clear() {
    buckets_.assign(first_size, MemoBucket{});
    used_ = 0;
  }

  [[nodiscard]] std::size_t memory() const { return buckets_.capacity() * sizeof(MemoBucket); }

 private:
  static constexpr std::uint64_t vacant = ~std::uint64_t{0};
  static constexpr std::size_t first_size = 32;

  struct MemoBucket {
    std::uint64_t key = vacant;
    std::uint32_t value = missing;
  };

  /// Where the key is, or else where it would go.
  [[nodiscard]] std::size_t place(std::uint64_t key) const {
    const std::size_t mask = buckets_.size() - 1;
    const std::uint64_t hash = (key ^ key >> 25) * 0x9E3779B97F4A7C15 >> 32;
    std::size_t at = static_cast<std::size_t>(hash) & mask;
    while (buckets_[at].key != key && buckets_[at].key != vacant) at = (at + 1) & mask;
    return at;
  }

  /// Out of line, so that a look-up stays small enough to be inlined.
  TOKENDRAW_NOINLINE MemoBucket& grow_for(std::uint64_t key) {
    std::vector<MemoBucket> old(buckets_.size() * 2);
    old.swap(buckets_);
    for (const MemoBucket& bucket : old) {
      if (bucket.key != vacant) buckets_[place(bucket.key)] = bucket;
    }
    return buckets_[place(key)];
  }

  std::vector<MemoBucket> buckets_ = std::vector<MemoBucket>(first_size);
  std::size_t used_ = 0;
};

}  // namespace tokendraw::detail
