// Finds the kernel sets that this CPU runs. Built with the program's baseline flags.

#include <cpuid.h>

#include <array>
#include <cstddef>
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

Registers cpuid(unsigned leaf) {
  Registers r;
  __get_cpuid_count(leaf, 0, &r.eax, &r.ebx, &r.ecx, &r.edx);
  return r;
}

bool has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/// How many of x86-64's levels 1, 3 and 4 the CPU and the system support. xsimd's own check leaves
/// out F16C, BMI and AVX-512VL, which those levels let the compiler use.
std::size_t supported_levels() {
  if (!has(cpuid(1).ecx,
           bit_SSE4_2 | bit_POPCNT | bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE)) {
    return 1;
  }
  Registers saved;  // The vector registers that the system keeps over a context switch.
  __asm__ volatile("xgetbv" : "=a"(saved.eax), "=d"(saved.edx) : "c"(0));
  const unsigned extended = cpuid(7).ebx;
  if (!has(saved.eax, 0x6) || !has(extended, bit_AVX2 | bit_BMI | bit_BMI2) ||
      !has(cpuid(0x80000001).ecx, bit_LZCNT)) {
    return 1;
  }
  const unsigned avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
  return has(saved.eax, 0xe6) && has(extended, avx512) ? 3 : 2;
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
