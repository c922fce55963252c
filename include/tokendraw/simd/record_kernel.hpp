#pragma once

// The scan of llama.cpp's records, which also finds out whether they can be read as a row. It
// runs backwards: the records that llama.cpp wrote last are the likeliest to be in the near caches.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/fold.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/record_vectors.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// Reads whole blocks of records, from the last to the first.
class RecordScanner {
 public:
  TOKENDRAW_INLINE RecordScanner(const std::byte* records, std::size_t size)
      : source_{records + size * sizeof(Record)},
        places_{Ints::load_aligned(first_places.data()) + static_cast<std::int32_t>(size)} {}

  /// A vector whose largest lane is the next block's maximum.
  TOKENDRAW_INLINE Floats next_block() {
    Floats largest{-float_infinity};
    Floats sum{0};
    TOKENDRAW_UNROLL(8)
    for (std::size_t at = 0; at < block_size; at += lanes) {
      source_ -= lanes * sizeof(Record);
      places_ -= Ints{lanes};
      const RecordVectors words = RecordVectors::load_last_first(source_);
      const Floats logits = xsimd::bitwise_cast<float>(words.blended<1>());
      largest = (xsimd::max)(largest, logits);
      sum += logits;
      misplaced_ |= words.blended<0>() ^ places_;
      probabilities_ |= words.blended<2>();
    }
    watch_ += sum;
    return largest;
  }

  [[nodiscard]] TOKENDRAW_INLINE RecordScan found(float max) const {
    return {{max, !xsimd::all(watch_ < float_infinity)},
            xsimd::all(misplaced_ == Ints{0}),
            xsimd::all(probabilities_ == Ints{0})};
  }

 private:
  /// The record whose id is in each lane of a blend.
  alignas(64) static constexpr std::array<std::int32_t, lanes> first_places = [] {
    std::array<std::int32_t, lanes> places{};
    for (std::size_t at = 0; at < lanes; ++at)
      places[3 * at % lanes] = static_cast<std::int32_t>(at);
    return places;
  }();

  const std::byte* source_;
  Ints places_;  ///< The ids that the records at `source_` should have.
  Ints misplaced_{0};
  Ints probabilities_{0};
  Floats watch_{0};  ///< A sum keeps NaN and +inf.
};

inline RecordScan scan_records(std::span<const std::byte> records, std::span<float> maxima) {
  const std::size_t size = records.size() / sizeof(Record);
  const std::size_t whole = size / block_size;
  RecordScanner scanner{records.data(), whole * block_size};
  Floats all{-float_infinity};
  for (std::size_t end = maxima.size(); end > 0; end -= lanes) {
    const std::size_t first = end - lanes;
    std::array<Floats, lanes> vectors;
    TOKENDRAW_UNROLL(1)
    for (std::size_t at = lanes; at-- > 0;)
      vectors[at] = first + at < whole ? scanner.next_block() : Floats{-float_infinity};
    const Floats group = fold<Larger, lanes>(vectors.data());
    group.store_unaligned(maxima.data() + first);
    all = (xsimd::max)(all, group);
  }
  RecordScan found = scanner.found(xsimd::reduce_max(all));
  for (std::size_t at = whole * block_size; at < size; ++at) {
    Record record{};
    std::memcpy(&record, records.data() + at * sizeof record, sizeof record);
    if (record.logit > maxima[whole]) maxima[whole] = record.logit;
    if (record.logit > found.max) found.max = record.logit;
    found.suspect = found.suspect || !(record.logit < float_infinity);
    found.in_order = found.in_order && static_cast<std::size_t>(record.id) == at;
    found.cleared = found.cleared && std::bit_cast<std::uint32_t>(record.probability) == 0;
  }
  return found;
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
