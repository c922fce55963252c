#pragma once

// The passes that pick out a row's largest logits.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

inline std::size_t count_at_least(const Row& source, float floor) {
  const Row row = source;
  BlockBuffer buffer;
  const FloatBlocks blocks{row, buffer};
  Ints even{0};
  Ints odd{0};
  for (std::size_t index = 0; index < row.blocks; ++index) {
    if (blocks.is_empty(index)) continue;
    const BlockReader<Format::f32> read = blocks[index];
    for (std::size_t at = 0; at < block_size; at += 2 * lanes) {
      even = xsimd::incr_if(even, xsimd::batch_bool_cast<std::int32_t>(read(at) >= floor));
      odd = xsimd::incr_if(odd, xsimd::batch_bool_cast<std::int32_t>(read(at + lanes) >= floor));
    }
  }
  return static_cast<std::size_t>(xsimd::reduce_add(even + odd));
}

TOKENDRAW_INLINE void widen_block(BlockReader<Format::f32> read, double* out) {
  TOKENDRAW_UNROLL(4)
  for (std::size_t at = 0; at < block_size; at += lanes) {
    const auto halves = xsimd::widen(read(at));
    halves[0].store_unaligned(out + at);
    halves[1].store_unaligned(out + at + Doubles::size);
  }
}

inline void widen(const Row& row, std::size_t index, BlockValues& values) {
  BlockBuffer buffer;
  widen_block(Block{row, index}.unpack(buffer), values.data());
}

/// One bit for each of `size` values, set if it reaches `floor`.
template <std::size_t size = 64>
TOKENDRAW_INLINE std::uint64_t bits_at_least(BlockReader<Format::f32> read, std::size_t first,
                                             Floats floor) {
  std::uint64_t bits = 0;
  TOKENDRAW_UNROLL(8)
  for (std::size_t at = 0; at < size; at += lanes) bits |= (read(first + at) >= floor).mask() << at;
  return bits;
}

inline std::size_t first_at_least(std::span<const float> values, float floor) {
  for (std::size_t first = 0; first < values.size(); first += 64) {
    const std::uint64_t bits = bits_at_least({std::as_bytes(values).data()}, first, Floats{floor});
    if (bits != 0) return first + static_cast<std::size_t>(std::countr_zero(bits));
  }
  return 0;
}

/// A block's bits, as two halves.
struct BlockBits {
  TOKENDRAW_INLINE static BlockBits of(const std::uint32_t* words) {
    return {words[0] | std::uint64_t{words[1]} << 32U, words[2] | std::uint64_t{words[3]} << 32U};
  }

  std::uint64_t low;
  std::uint64_t high;
};

/// For a pass that applies the mask to its bits, which is quicker than to the logits.
TOKENDRAW_INLINE Row unmasked(Row row) {
  row.mask = {};
  return row;
}

inline std::size_t mark(const Row& source, float floor, std::span<std::uint32_t> words) {
  // A vector's bits go straight to memory, which takes half the steps of joining them.
  using Piece = std::conditional_t<lanes == 16, std::uint16_t, std::uint8_t>;
  constexpr std::size_t piece_size = 8 * sizeof(Piece);
  const Row row = source;
  BlockBuffer buffer;
  const FloatBlocks blocks{unmasked(row), buffer};
  std::byte* out = std::as_writable_bytes(words).data();
  for (std::size_t index = 0; index < row.blocks; ++index) {
    const BlockReader<Format::f32> read = blocks[index];
    TOKENDRAW_UNROLL(16)
    for (std::size_t first = 0; first < block_size; first += piece_size, out += sizeof(Piece)) {
      const auto piece = static_cast<Piece>(bits_at_least<piece_size>(read, first, Floats{floor}));
      std::memcpy(out, &piece, sizeof piece);
    }
  }
  for (std::size_t word = 0; word < row.mask.size(); ++word) words[word] &= row.mask[word];
  int count = 0;
  for (std::size_t word = 0; word < words.size(); word += block_words) {
    const BlockBits bits = BlockBits::of(words.data() + word);
    count += std::popcount(bits.low) + std::popcount(bits.high);
  }
  return static_cast<std::size_t>(count);
}

/// Appends the logits of a block whose bits are set. Gives the new number of hits.
TOKENDRAW_INLINE std::size_t append_hits(BlockReader<Format::f32> read, std::int32_t first_id,
                                         BlockBits bits, Hits& hits, std::size_t size) {
  if ((bits.low & bits.high) == ~std::uint64_t{0}) {
    widen_block(read, hits.values.data() + size);
    Ints ids = Ints::load_aligned(lane_numbers.data()) + first_id;
    for (std::size_t at = 0; at < block_size; at += lanes, ids += Ints{lanes})
      ids.store_unaligned(hits.ids.data() + size + at);
    return size + block_size;
  }
  // One loop over both halves, without a branch on the half: most blocks have a single hit.
  while ((bits.low | bits.high) != 0) {
    const std::uint64_t in_high = 0 - static_cast<std::uint64_t>(bits.low == 0);
    const std::size_t at =
        static_cast<std::size_t>(std::countr_zero(bits.low | (bits.high & in_high))) +
        static_cast<std::size_t>(in_high & 64U);
    float logit = 0;
    std::memcpy(&logit, read.data + at * sizeof logit, sizeof logit);
    hits.ids[size] = first_id + static_cast<std::int32_t>(at);
    hits.values[size++] = logit;
    bits = {bits.low & (bits.low - 1), bits.high & (bits.high + in_high)};
  }
  return size;
}

TOKENDRAW_INLINE std::size_t collect_block(BlockReader<Format::f32> read, std::size_t index,
                                           std::span<const std::uint32_t> mask,
                                           std::span<const std::uint32_t> also, Floats floor,
                                           Hits& hits, std::size_t size) {
  BlockBits bits{bits_at_least(read, 0, floor), bits_at_least(read, 64, floor)};
  if (!mask.empty()) {
    const BlockBits allowed = BlockBits::of(mask.data() + index * block_words);
    bits = {bits.low & allowed.low, bits.high & allowed.high};
  }
  if (!also.empty()) {
    const BlockBits more = BlockBits::of(also.data() + index * block_words);
    bits = {bits.low | more.low, bits.high | more.high};
  }
  return append_hits(read, static_cast<std::int32_t>(index * block_size), bits, hits, size);
}

inline void collect(const Row& source, std::span<const float> maxima,
                    std::span<const std::uint32_t> also, float floor, Hits& hits) {
  const Row row = source;
  BlockBuffer buffer;
  const FloatBlocks blocks{unmasked(row), buffer};
  std::size_t size = 0;
  std::size_t next = hits.next_block;
  while (next < row.blocks && size < block_size) {
    const std::size_t group = next / 64 * 64;
    std::uint64_t open = bits_at_least({std::as_bytes(maxima).data()}, group, Floats{floor});
    open &= ~std::uint64_t{0} << (next - group);
    for (; open != 0 && size < block_size; open &= open - 1) {
      const std::size_t index = group + static_cast<std::size_t>(std::countr_zero(open));
      size = collect_block(blocks[index], index, row.mask, also, Floats{floor}, hits, size);
    }
    next = group + static_cast<std::size_t>(std::countr_zero(open));
  }
  hits.size = size;
  hits.next_block = next;
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
