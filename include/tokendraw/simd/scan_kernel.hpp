#pragma once

// The pass that finds each block's maximum, and watches for NaN and +inf.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/block.hpp"
#include "tokendraw/simd/fold.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// Gives a vector whose largest lane is a block's maximum.
class Scanner {
 public:
  template <std::invocable<std::size_t> Read>
  TOKENDRAW_INLINE Floats operator()(Read read) {
    return join_all<Larger>(
        read, [](Floats logits) TOKENDRAW_LAMBDA { return logits; }, watch_);
  }

  /// 16-bit logits are compared as integers, so that nothing is converted: as signed numbers,
  /// positive patterns rise with their value and negative ones fall.
  template <Format format>
  TOKENDRAW_INLINE Floats operator()(BlockReader<format> read) requires(bytes_per_logit(format) ==
                                                                        2) {
    Shorts largest = load_bytes<Shorts>(read.data);
    Shorts smallest = largest;
    Patterns most_negative = xsimd::bitwise_cast<std::uint16_t>(largest);
    TOKENDRAW_UNROLL(8)
    for (std::size_t at = Shorts::size; at < block_size; at += Shorts::size) {
      const auto logits = load_bytes<Shorts>(read.from(at).data);
      largest = (xsimd::max)(largest, logits);
      smallest = (xsimd::min)(smallest, logits);
      most_negative = (xsimd::max)(most_negative, xsimd::bitwise_cast<std::uint16_t>(logits));
    }
    most_negative_ = (xsimd::max)(most_negative_, most_negative);
    const Shorts maxima = xsimd::select(largest < Shorts{0}, smallest, largest);
    const BlockReader<format> widened{reinterpret_cast<const std::byte*>(&maxima)};
    watch_ += widened.unordered(0) + widened.unordered(lanes);
    return (xsimd::max)(widened.unordered(0), widened.unordered(lanes));
  }

  [[nodiscard]] TOKENDRAW_INLINE bool suspects(Format format) const {
    const Patterns minus_infinity{
        static_cast<std::uint16_t>(format == Format::f16 ? 0xfc00 : 0xff80)};
    return !xsimd::all(watch_ < float_infinity) ||
           !xsimd::all((xsimd::max)(most_negative_, minus_infinity) == minus_infinity);
  }

 private:
  Floats watch_{0};
  Patterns most_negative_{0};  ///< Where a 16-bit NaN with its sign set ends up.
};

inline Scan block_maxima(const Row& source, std::size_t first, std::span<float> maxima) {
  const Row row = source;  // A copy, which no store can alias.
  Scanner scanner;
  const auto scan = [&](auto read) TOKENDRAW_LAMBDA { return scanner(read); };
  Floats all{-float_infinity};
  for (std::size_t at = 0; at < maxima.size(); at += lanes) {
    const Floats group = fold_blocks<Larger>(row, first + at, scan);
    group.store_unaligned(maxima.data() + at);
    all = (xsimd::max)(all, group);
  }
  return {xsimd::reduce_max(all), scanner.suspects(row.format)};
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
