#pragma once

// Reduces each block of a row to one number: first to a vector, then `lanes` such vectors together,
// which takes half the shuffles of reducing each alone.

#include <array>
#include <atomic>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/group_mask.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

struct Larger {
  static constexpr float nothing = -float_infinity;
  TOKENDRAW_INLINE static Floats join(Floats a, Floats b) { return (xsimd::max)(a, b); }
};

struct Sum {
  static constexpr float nothing = 0;
  TOKENDRAW_INLINE static Floats join(Floats a, Floats b) { return a + b; }
};

template <class T>
concept Reduction = std::same_as<T, Larger> || std::same_as<T, Sum>;

/// Narrow vectors would take twice the code for no gain.
inline constexpr int pairs_unrolled = lanes > 4 ? 7 : 3;

/// Joins `map(logits)` over all that a reader holds; with a reduction after it, no term goes
/// through over 20 steps. The logits are also added to `watch`: a sum keeps NaN, and adding runs
/// beside comparing.
template <Reduction By, std::invocable<std::size_t> Read, std::invocable<Floats> Map>
TOKENDRAW_INLINE Floats join_all(const Read& read, const Map& map, Floats& watch) {
  const auto pair = [&](std::size_t at, Floats& sum) TOKENDRAW_LAMBDA {
    // Keeps the loads in order. Shuffled, they defeat the CPU's prefetcher and take a third longer.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const Floats first = read.unordered(at);
    const Floats mapped = map(first);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const Floats second = read.unordered(at + lanes);
    sum = first + second;
    return By::join(mapped, map(second));
  };
  Floats sum;
  Floats all = pair(0, sum);
  TOKENDRAW_UNROLL(pairs_unrolled)
  for (std::size_t at = 2 * lanes; at < Read::size; at += 2 * lanes) {
    Floats more;
    all = By::join(all, pair(at, more));
    sum += more;
  }
  watch += sum;
  return all;
}

template <Reduction By, std::invocable<std::size_t> Read, std::invocable<Floats> Map>
TOKENDRAW_INLINE Floats join_all(const Read& read, const Map& map) {
  Floats unused{0};
  return join_all<By>(read, map, unused);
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

/// Lane i joins the lanes of `vector_of(reader)` over the readers of block `first + i`: one for the
/// block, or under a sparse mask one for each word that allows a token. No loop has a branch in it,
/// which would hold up the loads.
template <Reduction By, std::invocable<BlockReader<Format::f32>> VectorOf>
TOKENDRAW_INLINE Floats fold_blocks(const Row& row, std::size_t first, const VectorOf& vector_of) {
  const std::size_t width = bytes_per_logit(row.format);
  const bool in_place = (first + lanes) * block_size * width <= row.whole.size();
  std::array<Floats, lanes> vectors;
  if (!in_place || !row.mask.empty()) {
    const GroupMask mask{row, first};
    if (mask.live() == 0) return Floats{By::nothing};
    if (in_place && !mask.full() && row.format == Format::f32 && mask.is_dense()) {
      using Masked = WordReader<BlockReader<Format::f32>, block_size>;
      const BlockReader<Format::f32> read{row.whole.data() + first * block_size * width};
      TOKENDRAW_UNROLL(1)
      for (std::size_t at = 0; at < lanes; ++at)
        vectors[at] = vector_of(Masked{read.from(at * block_size), mask.word(at * block_words)});
      return fold<By, lanes>(vectors.data());
    }
    if (!in_place || !mask.full()) {
      TOKENDRAW_UNROLL(8)
      for (Floats& vector : vectors) vector = Floats{By::nothing};
      read_as(row.format, nullptr, [&](auto read) TOKENDRAW_LAMBDA {
        for (std::uint64_t live = mask.live(); live != 0; live &= live - 1) {
          const auto word = static_cast<std::size_t>(std::countr_zero(live));
          read.data = bytes_at(row, (first * block_size + word * 32) * width);
          Floats& vector = vectors[word / block_words];
          vector = By::join(vector, vector_of(WordReader<decltype(read)>{read, mask.word(word)}));
        }
      });
      return fold<By, lanes>(vectors.data());
    }
  }
  read_as(row.format, row.whole.data() + first * block_size * width,
          [&](auto read) TOKENDRAW_LAMBDA {
            TOKENDRAW_UNROLL(1)
            for (std::size_t at = 0; at < lanes; ++at)
              vectors[at] = vector_of(read.from(at * block_size));
          });
  return fold<By, lanes>(vectors.data());
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
