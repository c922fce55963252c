#pragma once

// The float32 passes that weigh a row.

#include <concepts>
#include <cstddef>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/exp.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// The sum of `weigh(at)` over a block. No term goes through more than 12 additions.
template <std::invocable<std::size_t> Weigh>
TOKENDRAW_INLINE Floats block_sum(const Weigh& weigh) {
  Floats sum{0};
  for (std::size_t at = 0; at < block_size; at += 4 * lanes) {
    sum += (weigh(at) + weigh(at + lanes)) + (weigh(at + 2 * lanes) + weigh(at + 3 * lanes));
  }
  return sum;
}

inline void crude_sums(const Row& source, Exponent<float> exponent, std::size_t first,
                       std::span<double> sums) {
  const Row row = source;
  const CrudeExp2 exp2{exponent};
  BlockBuffer buffer;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    Block block{row, first + index};
    sums[index] = 0;
    if (block.empty) continue;
    if (block.words != nullptr) block.unpack(buffer);
    sums[index] =
        crude_centring * xsimd::reduce_add(block.read_in_place([&](auto read) TOKENDRAW_LAMBDA {
          return block_sum([&](std::size_t at) TOKENDRAW_LAMBDA { return exp2(read(at)); });
        }));
  }
}

inline double fine_sums(const Row& source, Exponent<float> exponent, std::size_t first,
                        std::span<double> sums, std::span<float> weights) {
  const Row row = source;
  BlockBuffer buffer;
  double total = 0;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    Block block{row, first + index};
    sums[index] = 0;
    if (block.empty) continue;
    const Reader<Format::f32> read = block.unpack(buffer);
    float* const out = weights.empty() ? buffer.data() : weights.data() + index * block_size;
    total += sums[index] = xsimd::reduce_add(block_sum([&](std::size_t at) TOKENDRAW_LAMBDA {
      const Floats weight = fine_exp2((read(at) - exponent.top) * exponent.scale);
      weight.store_unaligned(out + at);
      return weight;
    }));
  }
  return total;
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
