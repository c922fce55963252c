#pragma once

// Reduces each block of a row to one number: first to a vector, then `lanes` such vectors together,
// which takes half the shuffles of reducing each alone.

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

struct Larger {
  static constexpr float nothing = -float_infinity;
  TOKENDRAW_INLINE static Floats join(Floats a, Floats b) { return xsimd::max(a, b); }
};

struct Sum {
  static constexpr float nothing = 0;
  TOKENDRAW_INLINE static Floats join(Floats a, Floats b) { return a + b; }
};

template <class T>
concept Reduction = std::same_as<T, Larger> || std::same_as<T, Sum>;

/// Narrow vectors would take twice the code for no gain.
inline constexpr int pairs_unrolled = lanes > 4 ? 7 : 3;

/// Joins `map(logits)` over a block; with a reduction after it, no term goes through over 20 steps.
/// The logits are also added to `watch`: a sum keeps NaN, and adding runs beside comparing.
template <Reduction By, std::invocable<std::size_t> Read, std::invocable<Floats> Map>
TOKENDRAW_INLINE Floats join_block(const Read& read, const Map& map, Floats& watch) {
  const auto pair = [&](std::size_t at, Floats& sum) TOKENDRAW_LAMBDA {
    // Keeps the loads in order. Shuffled, they defeat the CPU's prefetcher and take a third longer.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const Floats first = read(at);
    const Floats mapped = map(first);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const Floats second = read(at + lanes);
    sum = first + second;
    return By::join(mapped, map(second));
  };
  Floats sum;
  Floats all = pair(0, sum);
  _Pragma("GCC unroll pairs_unrolled") for (std::size_t at = 2 * lanes; at < block_size;
                                            at += 2 * lanes) {
    Floats more;
    all = By::join(all, pair(at, more));
    sum += more;
  }
  watch += sum;
  return all;
}

template <Reduction By, std::invocable<std::size_t> Read, std::invocable<Floats> Map>
TOKENDRAW_INLINE Floats join_block(const Read& read, const Map& map) {
  Floats unused{0};
  return join_block<By>(read, map, unused);
}

/// Joins lanes that are `stride` apart: those of `a` where that bit is clear, else those of `b`.
template <Reduction By, std::uint32_t stride, std::uint32_t... lane>
TOKENDRAW_INLINE Floats fold_pair(Floats a, Floats b,
                                  std::integer_sequence<std::uint32_t, lane...> /*lanes*/) {
  constexpr std::uint32_t of_b = lanes;
  using Own = xsimd::batch_constant<std::uint32_t, Arch, (lane + lane / stride % 2 * of_b)...>;
  using Partner =
      xsimd::batch_constant<std::uint32_t, Arch, ((lane ^ stride) + lane / stride % 2 * of_b)...>;
  return By::join(xsimd::shuffle(a, b, Own{}), xsimd::shuffle(a, b, Partner{}));
}

/// With `count` = `lanes`, lane i of the result joins all lanes of `vectors[i]`.
template <Reduction By, std::uint32_t count>
TOKENDRAW_INLINE Floats fold(const Floats* vectors) {
  if constexpr (count == 1) {
    return *vectors;
  } else {
    return fold_pair<By, count / 2>(fold<By, count / 2>(vectors),
                                    fold<By, count / 2>(vectors + count / 2),
                                    std::make_integer_sequence<std::uint32_t, lanes>{});
  }
}

/// Whether the mask words of `lanes` blocks from `first` on all equal `word`.
TOKENDRAW_INLINE bool mask_is(std::int32_t word, const Row& row, std::size_t first) {
  const auto* words = reinterpret_cast<const std::byte*>(row.mask.data() + first * block_words);
  Ints other{0};
  TOKENDRAW_UNROLL
  for (std::size_t at = 0; at < block_words; ++at)
    other |= load_bytes<Ints>(words + at * sizeof(Ints)) ^ Ints { word };
  return xsimd::all(other == Ints{0});
}

/// Lane i is the number for block `first + i`; a masked block, or one past the row, has `nothing`.
/// A block's vector comes from `plain(reader)` where none of the blocks has a mask or padding, in a
/// loop that has no branch to slow the loads down; elsewhere it comes from `any(block)`.
template <Reduction By, std::invocable<Reader<Format::f32>> Plain, std::invocable<Block> Any>
TOKENDRAW_INLINE Floats fold_blocks(const Row& row, std::size_t first, const Plain& plain,
                                    const Any& any) {
  const std::size_t bytes = block_size * bytes_per_logit(row.format);
  const bool whole = (first + lanes) * bytes <= row.whole.size();
  std::array<Floats, lanes> vectors;
  if (whole && (row.mask.empty() || mask_is(-1, row, first))) {
    read_as(row.format, row.whole.data() + first * bytes, [&](auto read) TOKENDRAW_LAMBDA {
      _Pragma("GCC unroll 1") for (std::size_t at = 0; at < lanes; ++at) {
        vectors[at] = plain(read.from(at * block_size));
      }
    });
  } else if (whole && mask_is(0, row, first)) {
    return Floats{By::nothing};
  } else {
    _Pragma("GCC unroll 1") for (std::size_t at = 0; at < lanes; ++at) {
      Floats vector{By::nothing};
      if (first + at < row.blocks) {
        if (const Block block{row, first + at}; !block.empty) vector = any(block);
      }
      vectors[at] = vector;
    }
  }
  return fold<By, lanes>(vectors.data());
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
