#pragma once

// The float32 passes that weigh a row.

#include <cstddef>
#include <span>
#include <utility>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/exp.hpp"
#include "tokendraw/simd/fold.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

inline Scan crude_sums(const Row& source, Exponent<float> exponent, std::span<double> sums,
                       std::span<float> ceilings) {
  const Row row = source;
  const CrudeExp2 exp2{exponent};
  const auto weigh = [&](auto read) TOKENDRAW_LAMBDA { return join_all<Sum>(read, exp2); };
  Floats watch{0};  // Not finite if a logit is NaN or far too high.
  Floats heaviest{0};
  for (std::size_t at = 0; at < sums.size(); at += lanes) {
    const Floats group = fold_blocks<Sum>(row, at, weigh) * CrudeExp2::sign;
    const auto halves = xsimd::widen(group);
    (halves[0] * crude_centring).store_unaligned(sums.data() + at);
    (halves[1] * crude_centring).store_unaligned(sums.data() + at + Doubles::size);
    if (!ceilings.empty()) exp2.ceiling(group).store_unaligned(ceilings.data() + at);
    heaviest = (xsimd::max)(heaviest, group);
    watch += group;
  }
  return {xsimd::reduce_max(exp2.ceiling(heaviest)), !xsimd::all(watch < float_infinity)};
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
    const BlockReader<Format::f32> read = block.unpack(buffer);
    float* out = weights.empty() ? buffer.data() : weights.data() + index * block_size;
    const auto weigh = [&](Floats logits) TOKENDRAW_LAMBDA {
      const Floats weight = fine_exp2((logits - exponent.top) * exponent.scale);
      weight.store_unaligned(std::exchange(out, out + lanes));
      return weight;
    };
    total += sums[index] = xsimd::reduce_add(join_all<Sum>(read, weigh));
  }
  return total;
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
