#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "tokendraw/simd/compiler.hpp"

// The false warnings are in the AVX-512 intrinsics, and come even from a system include.
TOKENDRAW_MUTE_UNINITIALIZED
#include <xsimd/xsimd.hpp>
TOKENDRAW_UNMUTE

#if defined(TOKENDRAW_WASM) && !defined(__wasm_simd128__)
#error "tokendraw needs WebAssembly's vectors: build this file with -msimd128"
#endif

// The linker keeps one copy of each inline function, whichever flags built it. So the kernels live
// in a namespace that is named after every feature that changes their code.
#if defined(TOKENDRAW_WASM)
#define TOKENDRAW_VECTORS wasm
#elif defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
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
#elif defined(TOKENDRAW_SSE2)
#define TOKENDRAW_VECTORS sse2
#elif defined(TOKENDRAW_ARM64)
#define TOKENDRAW_VECTORS neon
#else
#define TOKENDRAW_VECTORS other
#endif

#if defined(TOKENDRAW_FMA) && defined(TOKENDRAW_F16C)
#define TOKENDRAW_EXTRAS _fma_f16c
#elif defined(TOKENDRAW_FMA)
#define TOKENDRAW_EXTRAS _fma
#elif defined(TOKENDRAW_F16C)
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

namespace tokendraw::detail::TOKENDRAW_ISA {

using Arch =
#if defined(TOKENDRAW_EMULATED_BITS)
    xsimd::emulated<TOKENDRAW_EMULATED_BITS>;
#elif defined(TOKENDRAW_ARM64)
    xsimd::neon64;
#elif defined(TOKENDRAW_WASM)
    xsimd::wasm;
#else
    xsimd::default_arch;
#endif

using Floats = xsimd::batch<float, Arch>;
using Doubles = xsimd::batch<double, Arch>;
using Shorts = xsimd::batch<std::int16_t, Arch>;
using Patterns = xsimd::batch<std::uint16_t, Arch>;
using Ints = xsimd::batch<std::int32_t, Arch>;
using Longs = xsimd::batch<std::int64_t, Arch>;

inline constexpr std::size_t lanes = Floats::size;
static_assert(16 % lanes == 0, "the kernels take vectors of up to 16 floats");

/// `vector`, rounded here: no flag lets the compiler regroup it with the arithmetic that uses it.
template <std::floating_point Real>
TOKENDRAW_INLINE xsimd::batch<Real, Arch> opaque(xsimd::batch<Real, Arch> vector) {
  TOKENDRAW_HIDE(vector.data);
  return vector;
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
