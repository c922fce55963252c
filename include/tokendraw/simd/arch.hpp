#pragma once

#include <cstddef>
#include <cstdint>

// GCC 12 gives false warnings in the AVX-512 intrinsics, even from a system include.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <xsimd/xsimd.hpp>
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

// The linker keeps one copy of each inline function, whichever flags built it. So the kernels live
// in a namespace that is named after every feature that changes their code.
#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define TOKENDRAW_VECTORS avx512
#elif defined(__AVX512F__)
#define TOKENDRAW_VECTORS avx512f
#elif defined(__AVX2__)
#define TOKENDRAW_VECTORS avx2
#elif defined(__AVX__)
#define TOKENDRAW_VECTORS avx
#elif defined(__SSE4_2__)
#define TOKENDRAW_VECTORS sse4_2
#elif defined(__SSE4_1__)
#define TOKENDRAW_VECTORS sse4_1
#elif defined(__SSSE3__)
#define TOKENDRAW_VECTORS ssse3
#elif defined(__SSE3__)
#define TOKENDRAW_VECTORS sse3
#elif defined(__SSE2__)
#define TOKENDRAW_VECTORS sse2
#elif defined(__aarch64__)
#define TOKENDRAW_VECTORS neon
#else
#define TOKENDRAW_VECTORS other
#endif

#if defined(__FMA__) && defined(__F16C__)
#define TOKENDRAW_EXTRAS _fma_f16c
#elif defined(__FMA__)
#define TOKENDRAW_EXTRAS _fma
#elif defined(__F16C__)
#define TOKENDRAW_EXTRAS _f16c
#else
#define TOKENDRAW_EXTRAS _plain
#endif

#define TOKENDRAW_PASTE(a, b) a##b
#define TOKENDRAW_JOIN(a, b) TOKENDRAW_PASTE(a, b)
#define TOKENDRAW_QUOTE(a) #a
#define TOKENDRAW_TEXT(a) TOKENDRAW_QUOTE(a)

// The dispatch library's sources bring a name of their own.
#ifndef TOKENDRAW_ISA
#define TOKENDRAW_ISA TOKENDRAW_JOIN(TOKENDRAW_VECTORS, TOKENDRAW_EXTRAS)
#endif

// The innermost loops are unrolled and their helpers inlined, at -O2 as well.
#define TOKENDRAW_UNROLL _Pragma("GCC unroll 8")
#define TOKENDRAW_NO_UNROLL _Pragma("GCC unroll 1")
#define TOKENDRAW_LAMBDA __attribute__((always_inline))
#define TOKENDRAW_INLINE [[gnu::always_inline]] inline

namespace tokendraw::detail::TOKENDRAW_ISA {

#if defined(TOKENDRAW_EMULATED_BITS)
using Arch = xsimd::emulated<TOKENDRAW_EMULATED_BITS>;
#elif defined(__aarch64__)
using Arch = xsimd::neon64;
#else
using Arch = xsimd::default_arch;
#endif

using Floats = xsimd::batch<float, Arch>;
using Doubles = xsimd::batch<double, Arch>;
using Shorts = xsimd::batch<std::int16_t, Arch>;
using Patterns = xsimd::batch<std::uint16_t, Arch>;
using Ints = xsimd::batch<std::int32_t, Arch>;
using Longs = xsimd::batch<std::int64_t, Arch>;

inline constexpr std::size_t lanes = Floats::size;
static_assert(16 % lanes == 0, "the kernels take vectors of up to 16 floats");

}  // namespace tokendraw::detail::TOKENDRAW_ISA
