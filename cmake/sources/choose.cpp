// Finds the kernel sets that this CPU runs. Built with the program's baseline flags.

#if defined(_WIN32)
#include <intrin.h>
#else
#include <cpuid.h>
#endif

#include <array>
#include <bit>
#include <cstddef>
#include <initializer_list>
#include <span>

#include "tokendraw/simd/default_kernels.hpp"

namespace tokendraw {

namespace detail::dispatch_v1 {
const Kernels& kernel_set();
}
namespace detail::dispatch_v3 {
const Kernels& kernel_set();
}
namespace detail::dispatch_v4 {
const Kernels& kernel_set();
}

namespace {

struct Registers {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

Registers cpuid(int leaf) {
#if defined(_WIN32)
  std::array<int, 4> words{};
  __cpuidex(words.data(), leaf, 0);
  return std::bit_cast<Registers>(words);
#else
  Registers r;
  __get_cpuid_count(static_cast<unsigned>(leaf), 0, &r.eax, &r.ebx, &r.ecx, &r.edx);
  return r;
#endif
}

/// A bit for each kind of register that the system keeps over a context switch.
unsigned saved_registers() {
#if defined(_MSC_VER) && !defined(__clang__)
  return static_cast<unsigned>(_xgetbv(0));
#else
  Registers r;
  __asm__ volatile("xgetbv" : "=a"(r.eax), "=d"(r.edx) : "c"(0));
  return r.eax;
#endif
}

// The places of the features' bits, by the register that reports them.
constexpr int basic_leaf = 1;  // ecx
constexpr unsigned fma = 12, sse4_2 = 20, movbe = 22, popcnt = 23, osxsave = 27, avx = 28,
                   f16c = 29;
constexpr int extended_leaf = 7;  // ebx
constexpr unsigned bmi1 = 3, avx2 = 5, bmi2 = 8;
constexpr unsigned avx512f = 16, avx512dq = 17, avx512cd = 28, avx512bw = 30, avx512vl = 31;
constexpr int amd_leaf = static_cast<int>(0x80000001);  // ecx
constexpr unsigned lzcnt = 5;
constexpr unsigned xmm = 1, ymm = 2, opmasks = 5, zmm_halves = 6, upper_zmm = 7;  // saved_registers

bool has(unsigned bits, std::initializer_list<unsigned> places) {
  for (const unsigned place : places) {
    if ((bits >> place & 1U) == 0) return false;
  }
  return true;
}

/// How many of x86-64's levels 1, 3 and 4 the CPU and the system support. xsimd's own check leaves
/// out F16C, BMI and AVX-512VL, which those levels let the compiler use.
std::size_t supported_levels() {
  if (!has(cpuid(basic_leaf).ecx, {sse4_2, popcnt, osxsave, avx, fma, f16c, movbe})) return 1;
  const unsigned saved = saved_registers();
  const unsigned extended = cpuid(extended_leaf).ebx;
  const bool has_v3 = has(saved, {xmm, ymm}) && has(extended, {avx2, bmi1, bmi2}) &&
                      has(cpuid(amd_leaf).ecx, {lzcnt});
  if (!has_v3) return 1;
  const bool has_v4 = has(saved, {opmasks, zmm_halves, upper_zmm}) &&
                      has(extended, {avx512f, avx512bw, avx512cd, avx512dq, avx512vl});
  return has_v4 ? 3 : 2;
}

}  // namespace

std::span<const Kernels* const> dispatched::supported_kernels() {
  static const std::size_t levels = supported_levels();
  static const std::array<const Kernels*, 3> sets{
      &detail::dispatch_v1::kernel_set(), levels > 1 ? &detail::dispatch_v3::kernel_set() : nullptr,
      levels > 2 ? &detail::dispatch_v4::kernel_set() : nullptr};
  return std::span{sets}.first(levels);
}

}  // namespace tokendraw
