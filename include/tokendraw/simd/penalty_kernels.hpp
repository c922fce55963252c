#pragma once

// The passes that apply a penalty by each token's count in a long history.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

inline void penalize_roughly(const Row& source, std::size_t first,
                             std::span<const std::int32_t> counts, const CountPenalty& penalty,
                             std::span<float> out) {
  Row row = source;
  row.mask = {};
  const bool scales = penalty.ratio != 1;
  const Floats ratio{static_cast<float>(penalty.ratio)};
  const Floats inverse{static_cast<float>(1 / penalty.ratio)};
  const Floats per_count{static_cast<float>(penalty.per_count)};
  const Floats once{static_cast<float>(penalty.once)};
  BlockBuffer buffer;
  for (std::size_t start = 0; start < out.size(); start += block_size) {
    const BlockReader<Format::f32> read = Block{row, first + start / block_size}.unpack(buffer);
    TOKENDRAW_UNROLL(4)
    for (std::size_t at = 0; at < block_size; at += lanes) {
      const Floats seen = xsimd::to_float(Ints::load_unaligned(counts.data() + start + at));
      const Floats logits = read(at);
      const Floats scaled = scales ? logits * xsimd::select(logits > 0, inverse, ratio) : logits;
      xsimd::select(seen > 0, scaled - xsimd::fma(seen, per_count, once), logits)
          .store_unaligned(out.data() + start + at);
    }
  }
}

inline void penalize(std::span<const std::int32_t, block_size> counts, const CountPenalty& source,
                     BlockValues& values) {
  const CountPenalty penalty = source;
  alignas(64) BlockValues times;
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
