#pragma once

// Sets of ids as bits: id i is bit i % 32 of word i / 32.

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

inline std::size_t block_of(Token id) { return static_cast<std::size_t>(id) / block_size; }

/// False for an id outside the words, a negative one included.
inline bool has_bit(std::span<const std::uint32_t> words, Token id) {
  const auto at = static_cast<std::uint32_t>(id);
  return at / 32 < words.size() && (words[at / 32] >> (at % 32) & 1U) != 0;
}

inline void put_bit(std::span<std::uint32_t> words, Token id, bool value) {
  const auto at = static_cast<std::uint32_t>(id);
  const std::uint32_t others = words[at / 32] & ~(1U << (at % 32));
  words[at / 32] = others | static_cast<std::uint32_t>(value) << (at % 32);
}

/// Calls `visit(id)` for each set bit, in order. `visit` may clear that bit.
template <std::invocable<Token> Visit>
void for_each_bit(std::span<const std::uint32_t> words, const Visit& visit) {
  // Two words at a time, which halves the branches that are mispredicted.
  for (std::size_t word = 0; word < words.size(); word += 2) {
    const std::uint64_t high = word + 1 < words.size() ? words[word + 1] : 0;
    for (std::uint64_t bits = high << 32U | words[word]; bits != 0; bits &= bits - 1) {
      visit(static_cast<Token>(word * 32) + std::countr_zero(bits));
    }
  }
}

/// How many values reach `floor`.
inline std::size_t count_reaching(const ListKernels& kernels, std::span<const double> values,
                                  double floor) {
  int count = 0;
  for (std::size_t first = 0; first < values.size(); first += 64) {
    const auto part = values.subspan(first, std::min<std::size_t>(64, values.size() - first));
    count += std::popcount(kernels.reaching(part, floor));
  }
  return static_cast<std::size_t>(count);
}

/// Calls `visit(place)` for each value that reaches `floor`, in order. `visit` may change that one.
template <std::invocable<std::size_t> Visit>
void for_each_reaching(const ListKernels& kernels, std::span<const double> values, double floor,
                       const Visit& visit) {
  for (std::size_t first = 0; first < values.size(); first += 64) {
    const auto part = values.subspan(first, std::min<std::size_t>(64, values.size() - first));
    for (std::uint64_t bits = kernels.reaching(part, floor); bits != 0; bits &= bits - 1)
      visit(first + static_cast<std::size_t>(std::countr_zero(bits)));
  }
}

}  // namespace tokendraw::detail
