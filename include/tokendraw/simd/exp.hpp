#pragma once

// 2^t for t <= 0 at four precisions. Each gives exactly 0 for -inf and for results that underflow.
// Their bounds hold whether or not the compiler fuses a multiply and an add, or regroups sums.

#include <cstdint>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/error_bounds.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// `CrudeExp2` overstates by up to 6.15%. A sum of its values times this factor is centred.
inline constexpr double crude_centring = 1 / 1.03074;

/// 2^((logit - top) * scale), times `sign`, in three or four instructions. It writes the exponent
/// as a float's bits, which draws a straight line between the powers of two. `top * scale` is
/// within `max_crude_offset`. NaN, and a result too large for a float, give NaN or an infinity.
class CrudeExp2 {
 public:
#if defined(__AVX512F__) && !defined(TOKENDRAW_EMULATED_BITS)
  /// The bits of negative floats end at 2^32, where the unsigned conversion gives a NaN by itself.
  static constexpr float sign = -1;
#else
  static constexpr float sign = 1;
#endif

  TOKENDRAW_INLINE explicit CrudeExp2(Exponent<float> exponent)
      : slope_{exponent.scale * 0x1p23F},
        intercept_{
            static_cast<float>(zero + (127 - double{exponent.top} * exponent.scale) * 0x1p23)} {}

  TOKENDRAW_INLINE Floats operator()(Floats logits) const {
    return xsimd::bitwise_cast<float>(to_bits(xsimd::fma(logits, slope_, intercept_)));
  }

  /// A logit that no term of a positive sum of weights is above: the same line, read backwards.
  [[nodiscard]] TOKENDRAW_INLINE Floats ceiling(Floats sums) const {
    const Ints bits = xsimd::bitwise_cast<std::int32_t>((xsimd::max)(sums, Floats{0x1p-125F}));
    // A ceiling is later searched for, so equal sums must give equal ones wherever this is inlined.
    Floats rise =
        opaque(xsimd::to_float(bits) + (zero + crude_ceiling_margin * 0x1p23F)) - intercept_;
    Floats slope = slope_;
    TOKENDRAW_HIDE_BOTH(rise.data, slope.data);
    return rise / slope;
  }

 private:
  static constexpr float zero = sign < 0 ? 0x1p31F : 0;  ///< The bits of `sign` * 0, as a number.

  /// Clamps and converts. Each instruction set has its own way with NaN.
  TOKENDRAW_INLINE static Ints to_bits(Floats numbers) {
    [[maybe_unused]] const Floats nan{0x7fc00000 * 1.0F};
#if defined(TOKENDRAW_EMULATED_BITS) || !(defined(TOKENDRAW_SSE2) || defined(TOKENDRAW_ARM64))
    return xsimd::to_int((xsimd::max)(xsimd::select(numbers < nan, numbers, nan), Floats{zero}));
#elif defined(__AVX512F__)
    return _mm512_maskz_cvttps_epu32(0xffff, _mm512_maskz_max_ps(0xffff, Floats{zero}, numbers));
#elif defined(__AVX__)
    return (xsimd::max)(xsimd::to_int(Floats{_mm256_min_ps(numbers, nan)}), Ints{0});
#elif defined(TOKENDRAW_SSE2)
    return xsimd::to_int((xsimd::max)(Floats{_mm_min_ps(numbers, nan)}, Floats{zero}));
#else
    return vreinterpretq_s32_u32(vcvtq_u32_f32(vminnmq_f32(numbers, nan)));
#endif
  }

  Floats slope_;
  Floats intercept_;
};

TOKENDRAW_INLINE Floats fine_exp2(Floats t) {
  t = (xsimd::max)(t, Floats{-127});
  // The sum's low bits are the nearest whole number, with the exponent's bias added.
  const Floats rounder{0x1.8p23F + 127};
  const Floats rounded = opaque(t + rounder);
  const Floats f = t - opaque(rounded - rounder);
  // Minimax on [-1/2, 1/2], with 2^0 exact.
  Floats p = xsimd::fma(f, Floats{0.0013264727F}, Floats{0.009671513F});
  p = xsimd::fma(f, p, Floats{0.055507337F});
  p = xsimd::fma(f, p, Floats{0.24022242F});
  p = xsimd::fma(f, p, Floats{0.69314698F});
  p = xsimd::fma(f, p, Floats{1});
  return p * xsimd::bitwise_cast<float>(xsimd::bitwise_cast<std::int32_t>(rounded) << 23);
}

/// 2^(distance * scale) for a distance <= 0, within `quick_exp_error`, in two thirds of the
/// instructions of `fine_exp2`.
class QuickExp2 {
 public:
  TOKENDRAW_INLINE explicit QuickExp2(float scale) : scale_{scale}, lowest_{-127 / scale} {}

  TOKENDRAW_INLINE Floats operator()(Floats distance) const {
    distance = (xsimd::max)(opaque(distance), lowest_);
    const Floats rounder{0x1.8p23F + 127};
    const Floats rounded = opaque(xsimd::fma(distance, scale_, rounder));
    const Floats f = xsimd::fma(distance, scale_, opaque(rounder - rounded));
    Floats p = xsimd::fma(f, Floats{0.009582838F}, Floats{0.055906583F});
    p = xsimd::fma(f, p, Floats{0.24024099F});
    p = xsimd::fma(f, p, Floats{0.6931242F});
    p = xsimd::fma(f, p, Floats{1});
    return p * xsimd::bitwise_cast<float>(xsimd::bitwise_cast<std::int32_t>(rounded) << 23);
  }

 private:
  Floats scale_;
  Floats lowest_;
};

/// The lowest input of `exact_exp2`, which gives 0.
inline constexpr double exact_underflow = -1023;

/// Good to 2e-14, for t from `exact_underflow` up.
TOKENDRAW_INLINE Doubles exact_exp2(Doubles t) {
  const Doubles rounder{0x1.8p52 + 1023};
  const Doubles rounded = opaque(t + rounder);
  const Doubles f = t - opaque(rounded - rounder);
  // Terms in pairs, which halves the chain of steps that wait for one another.
  const auto pair = [f](double low, double high)
                        TOKENDRAW_LAMBDA { return xsimd::fma(f, Doubles{high}, Doubles{low}); };
  const Doubles square = f * f;
  Doubles p = pair(1.3258335398449777e-06, 1.0148341268202081e-07);
  p = xsimd::fma(p, square, pair(1.540344088448824e-04, 1.5252990011882775e-05));
  p = xsimd::fma(p, square, pair(0.009618129181163879, 0.0013333557625477476));
  p = xsimd::fma(p, square, pair(0.2402265069572282, 0.05550410866841569));
  p = xsimd::fma(p, square, pair(1, 0.6931471805598851));
  return p * xsimd::bitwise_cast<double>(xsimd::bitwise_cast<std::int64_t>(rounded) << 52);
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
