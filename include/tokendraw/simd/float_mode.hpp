#pragma once

// A thread's floating-point mode is its host's to set: a program linked with -ffast-math flushes
// subnormal numbers to zero, and some change the rounding. Our results assume the default mode.

#include <atomic>
#include <cstdint>

#include "tokendraw/simd/compiler.hpp"

#if !defined(TOKENDRAW_SSE2) && !defined(TOKENDRAW_ARM64) && !defined(TOKENDRAW_WASM)
#include <cfenv>
#endif

namespace tokendraw::detail {

/// The control registers of this thread's floating-point unit.
struct FloatMode {
#if defined(TOKENDRAW_SSE2)

  // Our arithmetic obeys SSE's register. Parts of the C library, such as `strtod`, obey the x87's.

  static FloatMode read() {
    FloatMode mode;
#if defined(TOKENDRAW_GNU)
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(mode.sse), "=m"(mode.x87));
#else
    mode.sse = _mm_getcsr();
#if defined(_M_IX86)
    std::uint16_t word;
    __asm fnstcw word;
    mode.x87 = word;
#endif
#endif
    return mode;
  }

  void write() const {
#if defined(TOKENDRAW_GNU)
    __asm__ volatile("ldmxcsr %0\n\tfnclex\n\tfldcw %1" : : "m"(sse), "m"(x87) : "memory");
#else
    _mm_setcsr(sse);
#if defined(_M_IX86)
    const std::uint16_t word = x87;
    __asm fnclex;
    __asm fldcw word;
#endif
#endif
  }

  /// Rounds to nearest, flushes nothing and traps nothing, with at least 53 bits on the x87.
  [[nodiscard]] FloatMode as_default() const {
    constexpr std::uint32_t raised_flags = 0x3f;
    return {(sse & raised_flags) | 0x1f80U, static_cast<std::uint16_t>((x87 & ~0xc00U) | 0x23fU)};
  }
  [[nodiscard]] bool is_default() const {
    return sse == as_default().sse && x87 == as_default().x87;
  }

  std::uint32_t sse = 0x1f80;
  std::uint16_t x87 = 0x27f;

#elif defined(TOKENDRAW_ARM64)

  // The register FPCR, in which each set bit departs from the default.

#if defined(TOKENDRAW_GNU)
  static FloatMode read() {
    FloatMode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode.bits));
    return mode;
  }
  void write() const { __asm__ volatile("msr fpcr, %0" : : "r"(bits) : "memory"); }
#else
  static FloatMode read() { return {static_cast<std::uint64_t>(_ReadStatusReg(ARM64_FPCR))}; }
  void write() const { _WriteStatusReg(ARM64_FPCR, static_cast<std::int64_t>(bits)); }
#endif
  [[nodiscard]] static FloatMode as_default() { return {}; }
  [[nodiscard]] bool is_default() const { return bits == 0; }

  std::uint64_t bits = 0;

#elif defined(TOKENDRAW_WASM)

  // WebAssembly has the default mode and no other.

  static FloatMode read() { return {}; }
  void write() const {}
  [[nodiscard]] static FloatMode as_default() { return {}; }
  [[nodiscard]] static bool is_default() { return true; }

#else

  // The standard library cannot tell whether subnormal numbers are flushed, so no mode that was
  // read counts as the default.

  static FloatMode read() {
    FloatMode mode;
    mode.was_read = std::fegetenv(&mode.environment) == 0;
    return mode;
  }
  void write() const { std::fesetenv(was_read ? &environment : FE_DFL_ENV); }
  [[nodiscard]] static FloatMode as_default() { return {}; }
  [[nodiscard]] bool is_default() const { return !was_read; }

  std::fenv_t environment{};
  bool was_read = false;

#endif
};

/// Makes the compiler finish `value` here and read it anew afterwards.
template <class T>
void pin_in_memory(T& value) {
#if defined(TOKENDRAW_GNU)
  __asm__ volatile("" : : "r"(&value) : "memory");
#else
  [[maybe_unused]] const void* volatile escaped = &value;
  std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
}

/// Puts the thread in the default floating-point mode until the end of the scope. If it is in that
/// mode already, this costs one read of the control registers.
///
/// No load, store or call crosses either end of the scope. But a compiler may move arithmetic on
/// values that it holds in registers, so name such inputs, and pass such a result through `finish`:
///
///     double half(double x) {
///       const DefaultFloatMode mode{x};
///       return mode.finish(x / 2);
///     }
class DefaultFloatMode {
 public:
  template <class... Inputs>
  explicit DefaultFloatMode(Inputs&... inputs) : callers_{FloatMode::read()} {
    if (!callers_.is_default()) [[unlikely]] {
      callers_.as_default().write();
      (pin_in_memory(inputs), ...);
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

  ~DefaultFloatMode() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!callers_.is_default()) [[unlikely]]
      callers_.write();
  }

  /// `result`, computed before the scope ends.
  template <class T>
  [[nodiscard]] T finish(T result) const {
    pin_in_memory(result);
    return result;
  }

 private:
  FloatMode callers_;
};

}  // namespace tokendraw::detail
