#pragma once

// The passes that weigh a row.

#include <concepts>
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

inline double fine_sums(const Row& source, Exponent<float> exponent, std::size_t first,
                        std::span<double> sums, std::span<float> weights) {
  const Row row = source;
  BlockBuffer buffer;
  const FloatBlocks blocks{row, buffer};
  double total = 0;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    sums[index] = 0;
    if (blocks.is_empty(first + index)) continue;
    const BlockReader<Format::f32> read = blocks[first + index];
    const auto weigh = [&](std::size_t at) TOKENDRAW_LAMBDA {
      return fine_exp2((read(at) - exponent.top) * exponent.scale);
    };
    Floats sum{0};
    if (weights.empty()) {
      TOKENDRAW_UNROLL(4)
      for (std::size_t at = 0; at < block_size; at += lanes) sum += weigh(at);
    } else {
      TOKENDRAW_UNROLL(4)
      for (std::size_t at = 0; at < block_size; at += lanes) {
        const Floats weight = weigh(at);
        weight.store_unaligned(weights.data() + index * block_size + at);
        sum += weight;
      }
    }
    total += sums[index] = xsimd::reduce_add(sum);
  }
  return total;
}

/// Adds a block's lanes to a float64 total.
TOKENDRAW_INLINE void add_widened(Doubles& total, Floats sum) {
  const auto halves = xsimd::widen(sum);
  total += halves[0] + halves[1];
}

inline double quick_total(const Row& source, Exponent<float> exponent) {
  const Row row = source;
  const QuickExp2 exp2{exponent.scale};
  BlockBuffer buffer;
  const FloatBlocks blocks{row, buffer};
  Doubles total{0};
  for (std::size_t index = 0; index < row.blocks; ++index) {
    if (blocks.is_empty(index)) continue;
    const BlockReader<Format::f32> read = blocks[index];
    Floats sum{0};
    TOKENDRAW_UNROLL(8)
    for (std::size_t at = 0; at < block_size; at += lanes) sum += exp2(read(at) - exponent.top);
    add_widened(total, sum);
  }
  return xsimd::reduce_add(total);
}

/// Adds up weights in two parts: those whose logit reaches a floor, and the others.
template <std::floating_point Real>
struct SplitSum {
  using Vector = xsimd::batch<Real, Arch>;

  TOKENDRAW_INLINE void add(Vector logits) {
    const Vector t = (logits - exponent.top) * exponent.scale;
    Vector weight;
    if constexpr (std::same_as<Real, float>) {
      weight = fine_exp2(t);
    } else {
      weight = exact_exp2((xsimd::max)(t, Doubles{exact_underflow}));
    }
    const auto reaches = logits >= floor;
    reaching = xsimd::select(reaches, reaching + weight, reaching);
    below = xsimd::select(reaches, below, below + weight);
  }

  Exponent<Real> exponent;
  Real floor;
  Vector reaching{0};
  Vector below{0};
};

template <std::floating_point Real>
double split_sums(const Row& source, Exponent<Real> exponent, Real floor, std::span<double> sums) {
  const Row row = source;
  BlockBuffer buffer;
  const FloatBlocks blocks{row, buffer};
  Doubles below{0};
  for (std::size_t index = 0; index < row.blocks; ++index) {
    const BlockReader<Format::f32> read = blocks[index];
    SplitSum<Real> sum{exponent, floor};
    if constexpr (std::same_as<Real, float>) {
      TOKENDRAW_UNROLL(4)
      for (std::size_t at = 0; at < block_size; at += lanes) sum.add(read(at));
      add_widened(below, sum.below);
    } else {
      for (std::size_t at = 0; at < block_size; at += lanes) {
        const auto halves = xsimd::widen(read(at));
        sum.add(halves[0]);
        sum.add(halves[1]);
      }
      below += sum.below;
    }
    sums[index] = xsimd::reduce_add(sum.reaching);
  }
  return xsimd::reduce_add(below);
}

inline SplitWeight weigh_split(const BlockValues& values, Exponent<double> exponent, double floor) {
  SplitSum<double> sum{exponent, floor};
  for (std::size_t at = 0; at < block_size; at += Doubles::size)
    sum.add(Doubles::load_unaligned(values.data() + at));
  return {xsimd::reduce_add(sum.reaching), xsimd::reduce_add(sum.below)};
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
