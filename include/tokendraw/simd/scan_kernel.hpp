#pragma once

// The one pass that every step makes: each block's maximum, and a watch for NaN and +inf.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// Each member gives a vector whose largest lane is a block's maximum.
class Scanner {
 public:
  TOKENDRAW_INLINE Floats floats(Reader<Format::f32> read) {
    Floats max = max_of_word(read, 0);
    TOKENDRAW_UNROLL
    for (std::size_t first = 32; first < block_size; first += 32)
      max = xsimd::max(max, max_of_word(read, first));
    return max;
  }

  /// 16-bit logits are compared as integers, so that nothing is converted: as signed numbers,
  /// positive patterns rise with their value and negative ones fall.
  TOKENDRAW_INLINE Floats halves(Block block) {
    Shorts largest = load_bytes<Shorts>(block.data);
    Shorts smallest = largest;
    Patterns most_negative = xsimd::bitwise_cast<std::uint16_t>(largest);
    TOKENDRAW_UNROLL
    for (std::size_t at = Shorts::size; at < block_size; at += Shorts::size) {
      const auto logits = load_bytes<Shorts>(block.data + 2 * at);
      largest = xsimd::max(largest, logits);
      smallest = xsimd::min(smallest, logits);
      most_negative = xsimd::max(most_negative, xsimd::bitwise_cast<std::uint16_t>(logits));
    }
    most_negative_ = xsimd::max(most_negative_, most_negative);
    const Shorts maxima = xsimd::select(largest < Shorts{0}, smallest, largest);
    block.data = reinterpret_cast<const std::byte*>(&maxima);
    const auto widened = [this](auto read) TOKENDRAW_LAMBDA {
      sum_ += read(0) + read(lanes);
      return xsimd::max(read(0), read(lanes));
    };
    return block.format == Format::f16 ? widened(Reader<Format::f16>{block.data})
                                       : widened(Reader<Format::bf16>{block.data});
  }

  TOKENDRAW_INLINE Floats masked(const Block& block) {
    return block.read_in_place([&](auto read) TOKENDRAW_LAMBDA {
      Floats max{-float_infinity};
      for (std::size_t word = 0; word < block_words; ++word) {
        const std::uint32_t bits = block.words[word];
        const auto read_masked = [&](std::size_t lane) TOKENDRAW_LAMBDA {
          return apply_mask(read(word * 32 + lane), bits, lane);
        };
        max = xsimd::max(max, max_of_word(read_masked, 0));
      }
      return max;
    });
  }

  [[nodiscard]] TOKENDRAW_INLINE bool suspects(Format format) const {
    const Patterns minus_infinity{
        static_cast<std::uint16_t>(format == Format::f16 ? 0xfc00 : 0xff80)};
    return !xsimd::all(sum_ < float_infinity) ||
           !xsimd::all(xsimd::max(most_negative_, minus_infinity) == minus_infinity);
  }

 private:
  template <std::invocable<std::size_t> Read>
  TOKENDRAW_INLINE Floats max_of_word(const Read& read, std::size_t first) {
    Floats max = read(first);
    Floats sum = max;
    TOKENDRAW_UNROLL
    for (std::size_t lane = lanes; lane < 32; lane += lanes) {
      const Floats logits = read(first + lane);
      max = xsimd::max(max, logits);
      sum += logits;
    }
    sum_ += sum;
    return max;
  }

  Floats sum_{0};  ///< A maximum loses NaN but a sum keeps it, and adding runs beside comparing.
  Patterns most_negative_{0};  ///< Where a 16-bit NaN with its sign set ends up.
};

/// The reductions between blocks leave the CPU's own prefetcher a little behind.
TOKENDRAW_INLINE void prefetch(const Row& row, std::size_t block) {
  constexpr std::size_t bytes = block_size * sizeof(float);
  if (block * bytes >= row.whole.size()) return;
  TOKENDRAW_UNROLL
  for (std::size_t line = 0; line < bytes; line += 64)
    __builtin_prefetch(row.whole.data() + block * bytes + line);
}

inline Scan block_maxima(const Row& source, std::size_t first, std::span<float> maxima) {
  const Row row = source;  // A copy, which no store can alias.
  Scanner scanner;
  Floats all{-float_infinity};
  for (std::size_t index = 0; index < maxima.size(); ++index) {
    const Block block{row, first + index};
    Floats max{-float_infinity};
    if (block.words == nullptr) {
      if (row.format == Format::f32) prefetch(row, first + index + 3);
      max = block.format == Format::f32 ? scanner.floats({block.data}) : scanner.halves(block);
    } else if (!block.empty) {
      max = scanner.masked(block);
    }
    maxima[index] = max_lane(max);
    all = xsimd::max(all, max);
  }
  return {max_lane(all), scanner.suspects(row.format)};
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
