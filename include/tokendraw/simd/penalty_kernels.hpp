#pragma once

// The passes that apply a penalty by each token's count in a long history.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/exp.hpp"
#include "tokendraw/simd/fold.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// A `CountPenalty` in float32.
class RoughPenalty {
 public:
  TOKENDRAW_INLINE explicit RoughPenalty(const CountPenalty& penalty)
      : ratio_{static_cast<float>(penalty.ratio)},
        inverse_{static_cast<float>(1 / penalty.ratio)},
        per_count_{static_cast<float>(penalty.per_count)},
        once_{static_cast<float>(penalty.once)},
        scales_{penalty.ratio != 1} {}

  TOKENDRAW_INLINE Floats operator()(Floats logits, const std::int32_t* counts) const {
    const Floats seen = xsimd::to_float(Ints::load_unaligned(counts));
    const Floats scaled = scales_ ? logits * xsimd::select(logits > 0, inverse_, ratio_) : logits;
    return xsimd::select(seen > 0, scaled - xsimd::fma(seen, per_count_, once_), logits);
  }

 private:
  Floats ratio_;
  Floats inverse_;
  Floats per_count_;
  Floats once_;
  bool scales_;
};

inline void penalize_roughly(const Row& source, std::size_t first, const DensePenalty& dense,
                             std::span<float> out) {
  const Row row = source;
  const RoughPenalty penalized{dense.penalty};
  const std::int32_t* counts = dense.counts.data();
  BlockBuffer buffer;
  const FloatBlocks blocks{row, buffer};
  for (std::size_t start = 0; start < out.size(); start += block_size) {
    const BlockReader<Format::f32> read = blocks[first + start / block_size];
    TOKENDRAW_UNROLL(4)
    for (std::size_t at = 0; at < block_size; at += lanes)
      penalized(read(at), counts + start + at).store_unaligned(out.data() + start + at);
  }
}

inline void penalized_sums(const Row& source, const DensePenalty& dense, Exponent<float> exponent,
                           std::span<double> sums) {
  const Row row = source;
  const RoughPenalty penalized{dense.penalty};
  const CrudeExp2 exp2{exponent};
  const std::int32_t* counts = dense.counts.data();
  BlockBuffer buffer;
  const FloatBlocks blocks{row, buffer};
  for (std::size_t first = 0; first < sums.size(); first += lanes) {
    std::array<Floats, lanes> vectors;
    for (std::size_t index = first; index < first + lanes; ++index) {
      Floats sum{0};
      if (index < row.blocks) {
        const BlockReader<Format::f32> read = blocks[index];
        TOKENDRAW_UNROLL(8)
        for (std::size_t at = 0; at < block_size; at += lanes)
          sum += exp2(penalized(read(at), counts + index * block_size + at));
      }
      vectors[index - first] = sum;
    }
    const auto halves = xsimd::widen(fold<Sum, lanes>(vectors.data()) * CrudeExp2::sign);
    (halves[0] * crude_centring).store_unaligned(sums.data() + first);
    (halves[1] * crude_centring).store_unaligned(sums.data() + first + Doubles::size);
  }
}

inline void penalize(std::span<const std::int32_t, block_size> counts, const CountPenalty& source,
                     BlockValues& values) {
  const CountPenalty penalty = source;
  BlockValues times;
  for (std::size_t at = 0; at < block_size; ++at) times[at] = counts[at];
  for (std::size_t at = 0; at < block_size; at += Doubles::size) {
    const Doubles seen = Doubles::load_aligned(times.data() + at);
    const Doubles logits = Doubles::load_unaligned(values.data() + at);
    Doubles scaled = logits;
    if (penalty.ratio != 1) {
      Doubles ratio{penalty.ratio};
      TOKENDRAW_HIDE_BOTH(scaled.data, ratio.data);  // So that the division stays one.
      scaled = opaque(xsimd::select(scaled > 0, scaled / ratio, scaled * ratio));
    }
    const Doubles lowered = scaled - opaque(seen * penalty.per_count + penalty.once);
    xsimd::select(seen > 0 && lowered > -infinity, lowered, logits)
        .store_unaligned(values.data() + at);
  }
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
