#pragma once

// The passes that find a row's largest logits.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/load.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

template <Format format>
Scan block_maxima(const Row& source, std::size_t first, std::span<float> maxima) {
  const Row row = source;  // A copy, which no store can alias.
  // A maximum loses NaN but a sum keeps it, and adding runs beside the comparisons for free.
  Floats sum{0};
  const auto block_max = [&sum](const auto& block) __attribute__((always_inline)) {
    Floats even = block[0];
    Floats odd = block[1];
    Floats block_sum = even + odd;
    TOKENDRAW_UNROLL
    for (std::size_t vector = 2; vector < block.vectors; vector += 2) {
      const Floats a = block[vector];
      const Floats b = block[vector + 1];
      even = xsimd::max(even, a);
      odd = xsimd::max(odd, b);
      block_sum += a + b;
    }
    sum += block_sum;
    return xsimd::reduce_max(xsimd::max(even, odd));
  };
  float max = -float_infinity;
  for (std::size_t block = 0; block < maxima.size(); ++block) {
    maxima[block] = read_block<format>(row, first + block, -float_infinity, block_max);
    max = maxima[block] > max ? maxima[block] : max;
  }
  return {max, !xsimd::all(sum < float_infinity)};
}

template <Format format>
std::size_t count_at_least(const Row& row, float floor) {
  const auto count_block = [floor](const auto& block) __attribute__((always_inline)) {
    Ints count{0};
    TOKENDRAW_UNROLL
    for (std::size_t vector = 0; vector < block.vectors; ++vector) {
      count = xsimd::incr_if(count, xsimd::batch_bool_cast<std::int32_t>(block[vector] >= floor));
    }
    return count;
  };
  Ints count{0};
  for (std::size_t block = 0; block < row.blocks; ++block) {
    count += read_block<format>(row, block, Ints{0}, count_block);
  }
  return static_cast<std::size_t>(xsimd::reduce_add(count));
}

TOKENDRAW_INLINE void store_widened(Floats logits, double* out) {
  const auto halves = xsimd::widen(logits);
  halves[0].store_unaligned(out);
  halves[1].store_unaligned(out + Doubles::size);
}

template <Format format>
void widen(const Row& row, std::size_t index, BlockValues& values) {
  const bool written = read_block<format>(row, index, false, [&values](const auto& block) {
    for (std::size_t vector = 0; vector < block.vectors; ++vector) {
      store_widened(block[vector], values.data() + vector * lanes);
    }
    return true;
  });
  if (!written) {
    for (double& value : values) value = -infinity;
  }
}

/// One bit for each of 64 values, set if it reaches `floor`.
template <std::invocable<std::size_t> Load>
TOKENDRAW_INLINE std::uint64_t bits_at_least(Floats floor, const Load& load) {
  std::uint64_t bits = 0;
  TOKENDRAW_UNROLL
  for (std::size_t vector = 0; vector < 64 / lanes; ++vector) {
    bits |= (load(vector) >= floor).mask() << (vector * lanes);
  }
  return bits;
}

TOKENDRAW_INLINE std::uint64_t two_words(std::span<const std::uint32_t> words, std::size_t first) {
  return words[first] | std::uint64_t{words[first + 1]} << 32;
}

/// Appends the logits of one block that `collect` wants. Gives the new number of hits.
template <Format format>
TOKENDRAW_INLINE std::size_t collect_block(const Row& row, std::size_t index,
                                           std::span<const std::uint32_t> also, Floats floor,
                                           Hits& hits, std::size_t size) {
  const Block<format> block{row, index};
  alignas(64) std::array<float, block_size> logits;
  const auto half = [&](std::size_t which) __attribute__((always_inline)) {
    std::uint64_t bits = bits_at_least(
        floor, [&](std::size_t vector) __attribute__((always_inline)) {
          const std::size_t at = which * (64 / lanes) + vector;
          block[at].store_aligned(logits.data() + at * lanes);
          return Floats::load_aligned(logits.data() + at * lanes);
        });
    const std::size_t word = index * block_words + 2 * which;
    if (!row.mask.empty()) bits &= two_words(row.mask, word);
    if (!also.empty()) bits |= two_words(also, word);
    return bits;
  };
  std::uint64_t low = half(0);
  std::uint64_t high = half(1);
  const auto first_id = static_cast<std::int32_t>(index * block_size);

  if ((low & high) == ~std::uint64_t{0}) {
    for (std::size_t at = 0; at < block_size; at += lanes) {
      store_widened(Floats::load_aligned(logits.data() + at), hits.values.data() + size + at);
    }
    for (std::size_t at = 0; at < block_size; ++at) {
      hits.ids[size + at] = first_id + static_cast<std::int32_t>(at);
    }
    return size + block_size;
  }
  // One loop over both halves, without a branch on the half: most blocks have a single hit.
  while ((low | high) != 0) {
    const std::uint64_t in_high = low == 0 ? ~std::uint64_t{0} : 0;
    const auto at =
        static_cast<std::size_t>(std::countr_zero(low | (high & in_high))) + (in_high & 64);
    hits.ids[size] = first_id + static_cast<std::int32_t>(at);
    hits.values[size++] = logits[at];
    low &= low - 1;
    high &= high + in_high;
  }
  return size;
}

template <Format format>
void collect(const Row& source, std::span<const float> maxima, std::span<const std::uint32_t> also,
             float floor, Hits& hits) {
  const Row row = source;
  std::size_t size = 0;
  std::size_t next = hits.next_block;
  while (next < row.blocks && size < block_size) {
    const std::size_t group = next / 64 * 64;
    std::uint64_t open = bits_at_least(Floats{floor}, [&](std::size_t vector) {
      return Floats::load_unaligned(maxima.data() + group + vector * lanes);
    });
    open &= ~std::uint64_t{0} << (next - group);
    for (; open != 0 && size < block_size; open &= open - 1) {
      const std::size_t block = group + static_cast<std::size_t>(std::countr_zero(open));
      size = collect_block<format>(row, block, also, Floats{floor}, hits, size);
    }
    next = group + static_cast<std::size_t>(std::countr_zero(open));
  }
  hits.size = size;
  hits.next_block = next;
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
