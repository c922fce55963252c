#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// Token i is bit i % 32 of word i / 32.
using MaskWords = std::vector<std::uint32_t>;

inline void allow_token(std::span<std::uint32_t> words, Token token) {
  put_bit(words, token, true);
}

inline void forbid_token(std::span<std::uint32_t> words, Token token) {
  put_bit(words, token, false);
}

inline void allow_tokens(std::span<std::uint32_t> words, std::span<const Token> tokens) {
  for (const Token token : tokens) allow_token(words, token);
}

/// `words[i] = merge(words[i], other[i])`, in fixed blocks, which compilers vectorise at -O2.
template <std::invocable<std::uint32_t, std::uint32_t> Merge>
void merge_masks(std::span<std::uint32_t> words, std::span<const std::uint32_t> other,
                 Merge merge) {
  constexpr std::size_t width = 4;
  std::size_t at = 0;
  for (; at + width <= words.size(); at += width) {
    std::array<std::uint32_t, width> block{};
    for (std::size_t i = 0; i < width; ++i) block[i] = merge(words[at + i], other[at + i]);
    for (std::size_t i = 0; i < width; ++i) words[at + i] = block[i];
  }
  for (; at < words.size(); ++at) words[at] = merge(words[at], other[at]);
}

inline void unite_masks(std::span<std::uint32_t> words, std::span<const std::uint32_t> other) {
  merge_masks(words, other, [](std::uint32_t a, std::uint32_t b) { return a | b; });
}

inline void intersect_masks(std::span<std::uint32_t> words, std::span<const std::uint32_t> other) {
  merge_masks(words, other, [](std::uint32_t a, std::uint32_t b) { return a & b; });
}

inline void subtract_mask(std::span<std::uint32_t> words, std::span<const std::uint32_t> other) {
  merge_masks(words, other, [](std::uint32_t a, std::uint32_t b) { return a & ~b; });
}

inline bool is_empty_mask(std::span<const std::uint32_t> words) {
  constexpr std::size_t width = 32;
  for (; words.size() >= width; words = words.subspan(width)) {
    std::uint32_t any = 0;
    for (std::size_t i = 0; i < width; ++i) any |= words[i];
    if (any != 0) return false;
  }
  return std::all_of(words.begin(), words.end(), [](std::uint32_t word) { return word == 0; });
}

class ByteSet {
 public:
  bool operator==(const ByteSet&) const = default;

  void add(std::uint8_t byte) { words_[byte / 64U] |= std::uint64_t{1} << (byte % 64U); }

  void add_range(unsigned low, unsigned high) {
    for (unsigned word = low / 64; word <= high / 64; ++word) {
      const unsigned first = (std::max)(low, word * 64) % 64;
      const unsigned last = (std::min)(high, word * 64 + 63) % 64;
      words_[word] |= (~std::uint64_t{0} << first) & (~std::uint64_t{0} >> (63 - last));
    }
  }

  ByteSet& operator|=(const ByteSet& other) {
    for (std::size_t word = 0; word < words_.size(); ++word) words_[word] |= other.words_[word];
    return *this;
  }

  [[nodiscard]] bool contains(std::uint8_t byte) const {
    return (words_[byte / 64U] >> (byte % 64U) & 1U) != 0;
  }

  [[nodiscard]] bool empty() const { return (words_[0] | words_[1] | words_[2] | words_[3]) == 0; }

  [[nodiscard]] int size() const {
    int total = 0;
    for (const std::uint64_t word : words_) total += std::popcount(word);
    return total;
  }

  template <std::invocable<std::uint8_t> Visit>
  void for_each(Visit visit) const {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      for (std::uint64_t word = words_[at]; word != 0; word &= word - 1) {
        visit(static_cast<std::uint8_t>(static_cast<int>(at * 64) + std::countr_zero(word)));
      }
    }
  }

 private:
  std::array<std::uint64_t, 4> words_{};
};

}  // namespace tokendraw::detail
