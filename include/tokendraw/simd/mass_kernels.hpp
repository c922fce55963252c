#pragma once

// The passes that weigh a row.

#include <array>
#include <cstddef>
#include <span>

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

/// A vector whose lanes add up to a block's weight. The weights go to `out`, unless that is null.
TOKENDRAW_INLINE Floats weigh_finely(Block block, Exponent<float> exponent, float* out) {
  Floats sum{0};
  if (block.empty) return sum;
  BlockBuffer buffer;
  const BlockReader<Format::f32> read = block.unpack(buffer);
  TOKENDRAW_UNROLL(2)
  for (std::size_t at = 0; at < block_size; at += lanes) {
    const Floats weight = fine_exp2((read(at) - exponent.top) * exponent.scale);
    if (out != nullptr) weight.store_unaligned(out + at);
    sum += weight;
  }
  return sum;
}

inline double fine_sums(const Row& source, Exponent<float> exponent, std::size_t first,
                        std::span<double> sums, std::span<float> weights) {
  const Row row = source;
  std::size_t index = 0;
  Doubles grouped{0};
  for (; weights.empty() && index + lanes <= sums.size(); index += lanes) {
    std::array<Floats, lanes> vectors;
    TOKENDRAW_UNROLL(1)
    for (std::size_t at = 0; at < lanes; ++at)
      vectors[at] = weigh_finely({row, first + index + at}, exponent, nullptr);
    const auto halves = xsimd::widen(fold<Sum, lanes>(vectors.data()));
    halves[0].store_unaligned(sums.data() + index);
    halves[1].store_unaligned(sums.data() + index + Doubles::size);
    grouped += halves[0] + halves[1];
  }
  double total = index == 0 ? 0 : xsimd::reduce_add(grouped);
  for (; index < sums.size(); ++index) {
    float* out = weights.empty() ? nullptr : weights.data() + index * block_size;
    total += sums[index] = xsimd::reduce_add(weigh_finely({row, first + index}, exponent, out));
  }
  return total;
}

/// Adds up float64 weights: all of them, and apart those whose logit reaches a floor.
struct SplitSum {
  TOKENDRAW_INLINE void add(Doubles logits) {
    const Doubles weight = exact_exp2(
        (xsimd::max)((logits - exponent.top) * exponent.scale, Doubles{exact_underflow}));
    all += weight;
    reaching = xsimd::select(logits >= floor, reaching + weight, reaching);
  }

  Exponent<double> exponent;
  double floor;
  Doubles all{0};
  Doubles reaching{0};
};

inline double split_sums(const Row& source, Exponent<double> exponent, double floor,
                         std::span<double> sums) {
  const Row row = source;
  BlockBuffer buffer;
  Doubles all{0};
  for (std::size_t index = 0; index < row.blocks; ++index) {
    const BlockReader<Format::f32> read = Block{row, index}.unpack(buffer);
    SplitSum sum{exponent, floor};
    TOKENDRAW_UNROLL(2)
    for (std::size_t at = 0; at < block_size; at += lanes) {
      const auto halves = xsimd::widen(read(at));
      sum.add(halves[0]);
      sum.add(halves[1]);
    }
    sums[index] = xsimd::reduce_add(sum.reaching);
    all += sum.all;
  }
  return xsimd::reduce_add(all);
}

inline SplitWeight weigh_split(const BlockValues& values, Exponent<double> exponent, double floor) {
  SplitSum sum{exponent, floor};
  for (std::size_t at = 0; at < block_size; at += Doubles::size)
    sum.add(Doubles::load_unaligned(values.data() + at));
  return {xsimd::reduce_add(sum.reaching), xsimd::reduce_add(sum.all)};
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
