#pragma once

// The few steps that need intrinsics: above all 16-bit loads. xsimd has no half type, and g++ makes
// its converting load ten times slower than these.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/record_vectors.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

alignas(64) inline constexpr std::array<std::int32_t, 16> lane_numbers{
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// A vector from bytes at any alignment.
template <std::semiregular Vector>
TOKENDRAW_INLINE Vector load_bytes(const std::byte* source) {
  return Vector::load_unaligned(reinterpret_cast<const typename Vector::value_type*>(source));
}

/// Each 16-bit pattern in the upper half of a lane.
TOKENDRAW_INLINE Ints load_upper_halves(const std::byte* source) {
#if defined(TOKENDRAW_EMULATED_BITS) || !(defined(TOKENDRAW_SSE2) || defined(TOKENDRAW_ARM64))
  std::array<std::uint16_t, lanes> halves;
  std::memcpy(halves.data(), source, sizeof halves);
  return Ints::load_unaligned(halves.data()) << 16;
#elif defined(__AVX512F__)
  const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source));
  return Ints{_mm512_maskz_cvtepu16_epi32(0xffff, halves)} << 16;
#elif defined(__AVX2__)
  // Each 128-bit half gets all eight patterns and picks its four: a single shuffle.
  const __m256i both =
      _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
  return _mm256_shuffle_epi8(both, _mm256_setr_epi16(-1, 0x100, -1, 0x302, -1, 0x504, -1, 0x706, -1,
                                                     0x908, -1, 0xb0a, -1, 0xd0c, -1, 0xf0e));
#elif defined(__AVX__)
  const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(source));
  return _mm256_setr_m128i(_mm_unpacklo_epi16(_mm_setzero_si128(), halves),
                           _mm_unpackhi_epi16(_mm_setzero_si128(), halves));
#elif defined(TOKENDRAW_SSE2)
  return _mm_unpacklo_epi16(_mm_setzero_si128(),
                            _mm_loadl_epi64(reinterpret_cast<const __m128i*>(source)));
#else
  const uint8x8_t bytes = vld1_u8(reinterpret_cast<const std::uint8_t*>(source));
  return vreinterpretq_s32_u32(vshll_n_u16(vreinterpret_u16_u8(bytes), 16));
#endif
}

TOKENDRAW_INLINE Floats load_f16(const std::byte* source) {
#if defined(__AVX512F__) && !defined(TOKENDRAW_EMULATED_BITS)
  const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source));
  return _mm512_maskz_cvtph_ps(0xffff, halves);
#elif defined(TOKENDRAW_F16C) && !defined(TOKENDRAW_EMULATED_BITS)
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
#elif defined(TOKENDRAW_ARM64) && !defined(TOKENDRAW_EMULATED_BITS)
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(reinterpret_cast<const std::uint8_t*>(source))));
#else
  const Ints upper = load_upper_halves(source);
  const Ints magnitude = (upper & 0x7fff0000) >> 3;
  const Floats normal = xsimd::bitwise_cast<float>(magnitude + (112 << 23));
  // Built from normal numbers alone, so that a host which flushes subnormals reads the same value.
  const Floats subnormal = xsimd::bitwise_cast<float>(magnitude + (113 << 23)) - 0x1p-14F;
  const Floats special = xsimd::bitwise_cast<float>(magnitude | 0x7f800000);
  const Floats value =
      xsimd::select(normal < 0x1p-14F, subnormal, xsimd::select(normal < 0x1p16F, normal, special));
  // The sign's mask is an integer, since under -fno-signed-zeros -0.0F may turn into 0.
  return value | xsimd::bitwise_cast<float>(upper & Ints{INT32_MIN});
#endif
}

/// A block of logits in one format, read a vector at a time.
template <Format format>
struct BlockReader {
  static constexpr std::size_t size = block_size;

  /// The vector that starts at the logit `at`.
  TOKENDRAW_INLINE Floats operator()(std::size_t at) const {
    const std::byte* source = from(at).data;
    if constexpr (format == Format::f32) {
      return load_bytes<Floats>(source);
    } else if constexpr (format == Format::bf16) {
      return xsimd::bitwise_cast<float>(load_upper_halves(source));
    } else if constexpr (format == Format::record) {
      return RecordVectors::load(source).logits();
    } else {
      return load_f16(source);
    }
  }

  /// As above, but two vectors in a row share out their logits in any way, which saves a shuffle.
  [[nodiscard]] TOKENDRAW_INLINE Floats unordered(std::size_t at) const {
    if constexpr (format == Format::bf16) {
      const Ints pairs = load_bytes<Ints>(from(at / (2 * lanes) * (2 * lanes)).data);
      return xsimd::bitwise_cast<float>(at / lanes % 2 == 0 ? pairs << 16 : pairs & Ints{-0x10000});
    } else {
      return (*this)(at);
    }
  }

  [[nodiscard]] TOKENDRAW_INLINE BlockReader from(std::size_t at) const {
    return {data + at * bytes_per_logit(format)};
  }

  const std::byte* data;
};

/// `use(reader)`, with the reader of a format.
template <std::invocable<BlockReader<Format::f32>> Use>
TOKENDRAW_INLINE auto read_as(Format format, const std::byte* data, const Use& use) {
  if (format == Format::f32) return use(BlockReader<Format::f32>{data});
  if (format == Format::bf16) return use(BlockReader<Format::bf16>{data});
  if (format == Format::record) return use(BlockReader<Format::record>{data});
  return use(BlockReader<Format::f16>{data});
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
