#pragma once

// What compilers spell differently: the forms of GCC and Clang, with MSVC's beside them.

#include <cstdint>
#include <type_traits>

#if defined(__GNUC__) || defined(__clang__)

#define TOKENDRAW_GNU 1
#define TOKENDRAW_PRAGMA(text) _Pragma(#text)
#define TOKENDRAW_INLINE [[gnu::always_inline]] inline
#define TOKENDRAW_LAMBDA __attribute__((always_inline))
#define TOKENDRAW_NOINLINE [[gnu::noinline]]
#define TOKENDRAW_COLD [[gnu::cold]]
#define TOKENDRAW_TRAP() __builtin_trap()
#define TOKENDRAW_UNROLL(times) TOKENDRAW_PRAGMA(GCC unroll times)

#else

#include <intrin.h>

#define TOKENDRAW_INLINE __forceinline
#define TOKENDRAW_LAMBDA [[msvc::forceinline]]
#define TOKENDRAW_NOINLINE [[msvc::noinline]]
#define TOKENDRAW_COLD
#define TOKENDRAW_TRAP() __fastfail(7)
#define TOKENDRAW_UNROLL(times)

#endif

// Around code in which GCC 12 wrongly finds uninitialised values.
#if defined(__GNUC__) && !defined(__clang__)
#define TOKENDRAW_MUTE_UNINITIALIZED                         \
  TOKENDRAW_PRAGMA(GCC diagnostic push)                      \
  TOKENDRAW_PRAGMA(GCC diagnostic ignored "-Wuninitialized") \
  TOKENDRAW_PRAGMA(GCC diagnostic ignored "-Wmaybe-uninitialized")
#define TOKENDRAW_UNMUTE TOKENDRAW_PRAGMA(GCC diagnostic pop)
#else
#define TOKENDRAW_MUTE_UNINITIALIZED
#define TOKENDRAW_UNMUTE
#endif

// The processor. Emscripten can define x86's macros, to imitate its instructions.
#if defined(__wasm__)
#define TOKENDRAW_WASM 1
#elif defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(_M_IX86)
#define TOKENDRAW_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define TOKENDRAW_ARM64 1
#endif

// MSVC has macros only from AVX up, and its AVX2 brings FMA and F16C.
#if defined(TOKENDRAW_X86) && \
    (defined(__SSE2__) || defined(_M_X64) || (defined(_M_IX86_FP) && _M_IX86_FP >= 2))
#define TOKENDRAW_SSE2 1
#endif
#if defined(__FMA__) || (!defined(TOKENDRAW_GNU) && defined(__AVX2__))
#define TOKENDRAW_FMA 1
#endif
#if defined(__F16C__) || (!defined(TOKENDRAW_GNU) && defined(__AVX2__))
#define TOKENDRAW_F16C 1
#endif

// The compiler takes it that no number is infinite or NaN.
#if defined(__FAST_MATH__) || defined(_M_FP_FAST) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#define TOKENDRAW_FINITE_MATH 1
#endif

// Arithmetic runs on the x87, where a number has more bits in a register than in memory.
#if defined(TOKENDRAW_X86) && \
    (!defined(TOKENDRAW_SSE2) || (defined(TOKENDRAW_GNU) && !defined(__SSE2_MATH__)))
#define TOKENDRAW_X87_MATH 1
#endif

// TOKENDRAW_HIDE emits no code, but the compiler must forget what it knew of the variable, which is
// a floating-point number or vector. MSVC keeps the written order of arithmetic unasked.
#if !defined(TOKENDRAW_GNU)
#define TOKENDRAW_HIDE(a) static_cast<void>(a)
#define TOKENDRAW_HIDE_BOTH(a, b) static_cast<void>(a), static_cast<void>(b)
#else
#if defined(TOKENDRAW_EMULATED_BITS) || defined(TOKENDRAW_X87_MATH)
#define TOKENDRAW_IN_PLACE "+m"
#elif defined(TOKENDRAW_X86) && defined(__AVX512F__)
#define TOKENDRAW_IN_PLACE "+v"
#elif defined(TOKENDRAW_X86)
#define TOKENDRAW_IN_PLACE "+x"
#elif defined(TOKENDRAW_ARM64)
#define TOKENDRAW_IN_PLACE "+w"
#elif defined(TOKENDRAW_WASM)
#define TOKENDRAW_IN_PLACE "+r"
#else
#define TOKENDRAW_IN_PLACE "+m"
#endif
#define TOKENDRAW_HIDE(a) __asm__("" : TOKENDRAW_IN_PLACE(a))
#define TOKENDRAW_HIDE_BOTH(a, b) __asm__("" : TOKENDRAW_IN_PLACE(a), TOKENDRAW_IN_PLACE(b))
#endif

namespace tokendraw::detail {

/// The upper 64 bits of a product, from the products of 32-bit halves.
constexpr std::uint64_t high_product_by_halves(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t low_half = 0xffffffff;
  const std::uint64_t lowest = (a & low_half) * (b & low_half);
  const std::uint64_t middle = (a >> 32U) * (b & low_half) + (lowest >> 32U);
  const std::uint64_t other_middle = (a & low_half) * (b >> 32U) + (middle & low_half);
  return (a >> 32U) * (b >> 32U) + (middle >> 32U) + (other_middle >> 32U);
}

/// The upper 64 bits of a product.
constexpr std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
#if defined(__SIZEOF_INT128__)
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::uint64_t>(static_cast<Wide>(a) * b >> 64U);
#elif !defined(TOKENDRAW_GNU) && (defined(_M_X64) || defined(_M_ARM64))
  return std::is_constant_evaluated() ? high_product_by_halves(a, b) : __umulh(a, b);
#else
  return high_product_by_halves(a, b);
#endif
}

}  // namespace tokendraw::detail
