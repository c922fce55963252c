#pragma once

// How kernels get at a block. The passes that touch the whole row read each format in place; the
// others take float32 alone, and get a converted, masked copy of any other block. That keeps the
// code that a user must compile small.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/load.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// Bit i in lane i, for each vector that a mask word covers.
alignas(64) inline constexpr std::array<std::int32_t, 32> lane_bits = [] {
  std::array<std::int32_t, 32> bits{};
  for (std::size_t bit = 0; bit < 32; ++bit) bits[bit] = static_cast<std::int32_t>(1U << bit);
  return bits;
}();

/// -inf in the lanes whose bit is clear, from bit `first` of `words` on.
TOKENDRAW_INLINE Floats apply_mask(Floats logits, const std::uint32_t* words, std::size_t first) {
#if defined(__AVX512F__) && !defined(TOKENDRAW_EMULATED_BITS)
  std::uint16_t bits = 0;
  std::memcpy(&bits, reinterpret_cast<const std::byte*>(words) + first / 8, sizeof bits);
  return xsimd::select(Floats::batch_bool_type::from_mask(bits), logits, Floats{-float_infinity});
#else
  const Ints bits = Ints{static_cast<std::int32_t>(words[first / 32])} &
                    Ints::load_aligned(lane_bits.data() + first % 32);
  return xsimd::select(xsimd::batch_bool_cast<float>(bits == Ints{0}), Floats{-float_infinity},
                       logits);
#endif
}

/// The logits of one mask word, or of a block's, with -inf where a bit is clear.
template <std::invocable<std::size_t> Read, std::size_t logits = 32>
struct WordReader {
  static constexpr std::size_t size = logits;

  TOKENDRAW_INLINE Floats operator()(std::size_t at) const {
    return apply_mask(read(at), word, at);
  }
  [[nodiscard]] TOKENDRAW_INLINE Floats unordered(std::size_t at) const { return (*this)(at); }

  Read read;
  const std::uint32_t* word;
};

TOKENDRAW_INLINE const std::byte* bytes_at(const Row& row, std::size_t offset) {
  const bool in_tail = offset >= row.whole.size();
  return (in_tail ? row.tail : row.whole).data() + (in_tail ? offset - row.whole.size() : offset);
}

struct alignas(64) BlockBuffer : std::array<float, block_size> {};

/// One block of a row, and what its mask allows.
struct Block {
  TOKENDRAW_INLINE Block(const Row& row, std::size_t index) : format{row.format} {
    data = bytes_at(row, index * block_size * bytes_per_logit(format));
    if (row.mask.empty()) return;
    const std::uint32_t* first = row.mask.data() + index * block_words;
    empty = (first[0] | first[1] | first[2] | first[3]) == 0;
    if ((first[0] & first[1] & first[2] & first[3]) != ~0U) words = first;
  }

  /// Turns the block into float32 with -inf where masked, by way of `buffer` if it must.
  TOKENDRAW_INLINE BlockReader<Format::f32> unpack(BlockBuffer& buffer) {
    if (format != Format::f32 || words != nullptr) {
      copy(*this, buffer);
      data = reinterpret_cast<const std::byte*>(buffer.data());
      format = Format::f32;
      words = nullptr;
    }
    return {data};
  }

  const std::byte* data;
  const std::uint32_t* words = nullptr;  ///< Null if the mask allows the whole block.
  Format format;
  bool empty = false;

 private:
  TOKENDRAW_NOINLINE static void copy(Block block, BlockBuffer& buffer) {
    read_as(block.format, block.data, [&](auto read) TOKENDRAW_LAMBDA {
      TOKENDRAW_UNROLL(2)
      for (std::size_t at = 0; at < block_size; at += lanes) {
        (block.words != nullptr ? apply_mask(read(at), block.words, at) : read(at))
            .store_aligned(buffer.data() + at);
      }
    });
  }
};

/// A row's blocks as float32, for a pass over many. Most need no `Block`, which is a fair part of a
/// light pass's work.
class FloatBlocks {
 public:
  /// `buffer` holds a block that is not read in place, until the next is asked for.
  TOKENDRAW_INLINE FloatBlocks(const Row& row, BlockBuffer& buffer)
      : row_{row},
        buffer_{buffer},
        in_place_{row.format == Format::f32 && row.mask.empty() ? row.whole.size() / sizeof buffer
                                                                : 0} {}

  /// Whether the mask allows nothing of a block.
  [[nodiscard]] TOKENDRAW_INLINE bool is_empty(std::size_t index) const {
    return index >= in_place_ && Block{row_, index}.empty;
  }

  TOKENDRAW_INLINE BlockReader<Format::f32> operator[](std::size_t index) const {
    if (index < in_place_) [[likely]]
      return BlockReader<Format::f32>{row_.whole.data()}.from(index * block_size);
    return Block{row_, index}.unpack(buffer_);
  }

 private:
  Row row_;  ///< A copy, which no store can alias.
  BlockBuffer& buffer_;
  std::size_t in_place_;
};

}  // namespace tokendraw::detail::TOKENDRAW_ISA
