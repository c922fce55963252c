#pragma once

// llama.cpp's records of three words, a vector's worth at a time.
//
// Three vectors hold `lanes` records. Since `lanes` is no multiple of 3, each lane has a given
// field in just one of the three. So two blends gather that field, and one shuffle puts it in
// order.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tokendraw/simd/arch.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

class RecordVectors {
 public:
  TOKENDRAW_INLINE static RecordVectors load(const std::byte* source) {
    const Ints first = load_once(source, 0);
    const Ints second = load_once(source, 1);
    return {first, second, load_once(source, 2)};
  }

  /// For a pass that runs backwards.
  TOKENDRAW_INLINE static RecordVectors load_last_first(const std::byte* source) {
    const Ints third = load_once(source, 2);
    const Ints second = load_once(source, 1);
    return {load_once(source, 0), second, third};
  }

  /// Word number `field` of each record. That of record i is in lane (3i + field) % lanes.
  template <std::uint32_t field>
  [[nodiscard]] TOKENDRAW_INLINE Ints blended() const {
    return blend<field>(Lanes{});
  }

  /// In the records' order.
  [[nodiscard]] TOKENDRAW_INLINE Floats logits() const {
    return xsimd::bitwise_cast<float>(in_order<1>(Lanes{}));
  }

 private:
  using Lanes = std::make_integer_sequence<std::uint32_t, lanes>;

  TOKENDRAW_INLINE RecordVectors(Ints first, Ints second, Ints third)
      : first_{first}, second_{second}, third_{third} {}

  /// Left alone, GCC loads a vector anew for each field and in any order, which defeats the CPU's
  /// prefetcher.
  TOKENDRAW_INLINE static Ints load_once(const std::byte* source, std::size_t vector) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const Floats words =
        Floats::load_unaligned(reinterpret_cast<const float*>(source) + vector * lanes);
    return xsimd::bitwise_cast<std::int32_t>(opaque(words));
  }

  template <std::uint32_t field, std::uint32_t... lane>
  [[nodiscard]] TOKENDRAW_INLINE Ints
  blend(std::integer_sequence<std::uint32_t, lane...> /*lanes*/) const {
    using InFirst = xsimd::batch_bool_constant<std::int32_t, Arch, (lane % 3 == field)...>;
    using InSecond =
        xsimd::batch_bool_constant<std::int32_t, Arch, ((lanes + lane) % 3 == field)...>;
    return xsimd::select(InFirst{}, first_, xsimd::select(InSecond{}, second_, third_));
  }

  template <std::uint32_t field, std::uint32_t... lane>
  [[nodiscard]] TOKENDRAW_INLINE Ints
  in_order(std::integer_sequence<std::uint32_t, lane...> /*lanes*/) const {
    using Places =
        xsimd::batch_constant<std::uint32_t, Arch, (3 * lane + field) % std::uint32_t{lanes}...>;
    return xsimd::swizzle(blended<field>(), Places{});
  }

  Ints first_;
  Ints second_;
  Ints third_;
};

}  // namespace tokendraw::detail::TOKENDRAW_ISA
