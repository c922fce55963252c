#pragma once

// The floating-point modes that a host may set. It shares no code with the library's guard.

#include <cfenv>
#include <cstdint>
#include <ostream>
#include <stdexcept>
#include <vector>

#if defined(__SSE2__) && !defined(__wasm__)
#include <xmmintrin.h>
#endif

namespace support {

#if defined(__SSE2__) && !defined(__wasm__)
inline constexpr std::uint64_t flush_bits = 0x8040;
inline std::uint64_t read_control() { return _mm_getcsr() & ~0x3fU; }
inline void write_control(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
inline constexpr std::uint64_t flush_bits = 0x1080000;
inline std::uint64_t read_control() {
  std::uint64_t bits = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
inline void write_control(std::uint64_t bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits)); }
#else
inline constexpr std::uint64_t flush_bits = 0;
inline std::uint64_t read_control() { return 0; }
inline void write_control(std::uint64_t /*bits*/) {}
#endif

struct FloatMode {
  int rounding = FE_TONEAREST;
  bool flushes = false;  ///< Flush-to-zero and denormals-are-zero.

  void set() const {
    std::fesetround(rounding);
    write_control((read_control() & ~flush_bits) | (flushes ? flush_bits : 0));
  }

  friend std::ostream& operator<<(std::ostream& out, const FloatMode& mode) {
    return out << "rounding " << mode.rounding << (mode.flushes ? " with flushing" : "");
  }
};

/// Those that this platform has, the default first.
inline std::vector<FloatMode> float_modes() {
#if defined(__wasm__)
  return {FloatMode{}};
#else
  std::vector<FloatMode> modes;
  for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    modes.push_back({rounding, false});
    if (flush_bits != 0) modes.push_back({rounding, true});
  }
  return modes;
#endif
}

/// `work()` in `mode`, after which the default mode holds. Throws if `work` changed the mode.
template <class Work>
auto in_mode(const FloatMode& mode, const Work& work) {
  struct Reset {
    ~Reset() { FloatMode{}.set(); }
  } const reset;
  mode.set();
  const std::uint64_t control = read_control();
  // Through a volatile pointer, so that no arithmetic moves to where another mode holds.
  auto(*volatile call)(const Work&)->decltype(work()) = [](const Work& given) { return given(); };
  auto result = call(work);
  if (read_control() != control || std::fegetround() != mode.rounding)
    throw std::logic_error{"the floating-point mode was not left as it was"};
  return result;
}

}  // namespace support
