#pragma once

// The pass that takes the logits out of llama.cpp's records of three words.
//
// Three vectors hold `lanes` records. Since `lanes` is no multiple of 3, each lane has a given
// field in just one of the three. So two blends gather that field, and one shuffle puts it in
// order.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/load.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// Word number `field` of the records at `source`. That of record i is in lane (3i + field) %
/// lanes.
template <std::uint32_t field, std::uint32_t... lane>
TOKENDRAW_INLINE Ints blend_field(const std::byte* source,
                                  std::integer_sequence<std::uint32_t, lane...> /*lanes*/) {
  using InFirst = xsimd::batch_bool_constant<std::int32_t, Arch, (lane % 3 == field)...>;
  using InSecond = xsimd::batch_bool_constant<std::int32_t, Arch, ((lanes + lane) % 3 == field)...>;
  const auto vector = [source](std::size_t at) TOKENDRAW_LAMBDA {
    return load_bytes<Ints>(source + at * lanes * sizeof(float));
  };
  return xsimd::select(InFirst{}, vector(0), xsimd::select(InSecond{}, vector(1), vector(2)));
}

template <std::uint32_t field, std::uint32_t... lane>
TOKENDRAW_INLINE Ints field_in_order(const std::byte* source,
                                     std::integer_sequence<std::uint32_t, lane...> all) {
  using Places =
      xsimd::batch_constant<std::uint32_t, Arch, (3 * lane + field) % std::uint32_t{lanes}...>;
  return xsimd::swizzle(blend_field<field>(source, all), Places{});
}

inline RecordTraits unpack_records(std::span<const std::byte> records, std::span<float> logits) {
  constexpr std::make_integer_sequence<std::uint32_t, lanes> all;
  Ints places = Ints::load_aligned(lane_numbers.data());
  Ints misplaced{0};
  Ints probabilities{0};
  std::size_t at = 0;
  for (; at + lanes <= logits.size(); at += lanes, places += Ints{lanes}) {
    const std::byte* source = records.data() + at * sizeof(Record);
    misplaced |= field_in_order<0>(source, all) ^ places;
    xsimd::bitwise_cast<float>(field_in_order<1>(source, all)).store_unaligned(logits.data() + at);
    probabilities |= blend_field<2>(source, all);
  }
  RecordTraits traits{xsimd::all(misplaced == Ints{0}), xsimd::all(probabilities == Ints{0})};
  for (; at < logits.size(); ++at) {
    Record record{};
    std::memcpy(&record, records.data() + at * sizeof record, sizeof record);
    logits[at] = record.logit;
    traits.in_order = traits.in_order && static_cast<std::size_t>(record.id) == at;
    traits.cleared = traits.cleared && std::bit_cast<std::uint32_t>(record.probability) == 0;
  }
  return traits;
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
