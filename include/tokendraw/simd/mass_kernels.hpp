#pragma once

// The float32 passes that weigh a row.

#include <cstddef>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/exp.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/load.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// The sum of `weigh(vector, logits)` over a block. No term goes through more than 20 additions.
template <Format format, std::invocable<std::size_t, Floats> Weigh>
TOKENDRAW_INLINE double block_sum(const Row& row, std::size_t index, const Weigh& weigh) {
  return read_block<format>(
      row, index, 0.0F, [&](const auto& block) __attribute__((always_inline)) {
        Floats even{0};
        Floats odd{0};
        _Pragma("GCC unroll 2") for (std::size_t vector = 0; vector < block.vectors; vector += 2) {
          even += weigh(vector, block[vector]);
          odd += weigh(vector + 1, block[vector + 1]);
        }
        return xsimd::reduce_add(even + odd);
      });
}

template <Format format>
void crude_sums(const Row& source, Exponent<float> exponent, std::size_t first,
                std::span<double> sums) {
  const Row row = source;
  for (std::size_t block = 0; block < sums.size(); ++block) {
    sums[block] =
        crude_centring * block_sum<format>(row, first + block, [&](std::size_t, Floats logits) {
          return crude_exp2(logits - exponent.top, Floats{exponent.scale});
        });
  }
}

template <Format format>
void fine_sums(const Row& source, Exponent<float> exponent, std::size_t first,
               std::span<double> sums) {
  const Row row = source;
  for (std::size_t block = 0; block < sums.size(); ++block) {
    sums[block] = block_sum<format>(row, first + block, [&](std::size_t, Floats logits) {
      return fine_exp2((logits - exponent.top) * exponent.scale);
    });
  }
}

/// Reads no mask: only the public softmax calls it.
template <Format format>
double fine_weights(const Row& source, Exponent<float> exponent, std::size_t first,
                    std::span<float> weights) {
  const Row row{source.whole, source.tail, {}, source.blocks};
  double total = 0;
  for (std::size_t block = 0; block < weights.size() / block_size; ++block) {
    total += block_sum<format>(row, first + block, [&](std::size_t vector, Floats logits) {
      const Floats weight = fine_exp2((logits - exponent.top) * exponent.scale);
      weight.store_unaligned(weights.data() + block * block_size + vector * lanes);
      return weight;
    });
  }
  return total;
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
