// Checks the float32 exponentials on every input that they can get, against error_bounds.hpp.
// It tests the instruction set that it is built for; fused and unfused builds differ in last bits.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>

#include "tokendraw/simd/error_bounds.hpp"
#include "tokendraw/simd/exp.hpp"

namespace td = tokendraw::detail;
namespace simd = td::TOKENDRAW_ISA;

namespace {

struct Worst {
  double fine = 0;
  double quick = 0;
  double crude = 0;
  double underflow = 0;  ///< The largest result for an input below -125.
};

/// Checks the floats whose bit patterns run from `first`, a vector's worth.
void check(std::uint32_t first, Worst& worst) {
  std::array<float, simd::lanes> inputs;
  std::array<float, simd::lanes> fine;
  std::array<float, simd::lanes> quick;
  std::array<float, simd::lanes> crude;
  for (std::uint32_t lane = 0; lane < simd::lanes; ++lane) {
    inputs[lane] = std::bit_cast<float>(
        std::min(first + lane, std::bit_cast<std::uint32_t>(-td::float_infinity)));
  }
  const auto t = simd::Floats::load_unaligned(inputs.data());
  simd::fine_exp2(t).store_unaligned(fine.data());
  simd::QuickExp2{1}(t).store_unaligned(quick.data());
  (simd::CrudeExp2{{0, 1}}(t)*simd::CrudeExp2::sign).store_unaligned(crude.data());
  for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
    // A NaN result counts as an endless error.
    const auto note = [](double& largest, double error) {
      largest = std::max(largest, std::isnan(error) ? td::infinity : error);
    };
    if (inputs[lane] < -125) {
      note(worst.underflow, std::abs(fine[lane]) + std::abs(quick[lane]) + std::abs(crude[lane]));
      continue;
    }
    const double inverse = inputs[lane] > -0x1p-60F ? 1 : std::exp2(-double{inputs[lane]});
    note(worst.fine, std::abs(fine[lane] * inverse - 1));
    note(worst.quick, std::abs(quick[lane] * inverse - 1));
    note(worst.crude, std::abs(crude[lane] * simd::crude_centring * inverse - 1));
  }
}

}  // namespace

int main() {
  Worst worst;
  check(0, worst);  // +0, which the top token gives.
  const auto first = std::bit_cast<std::uint32_t>(-0.0F);
  const auto last = std::bit_cast<std::uint32_t>(-td::float_infinity);
  for (std::uint32_t bits = first; bits <= last; bits += simd::lanes) check(bits, worst);

  std::printf(
      "%s, %u inputs: fine %.3g (bound %.3g), quick %.3g (bound %.3g), "
      "crude %.5g (bound %.5g), below -125 at most %.3g\n",
      TOKENDRAW_TEXT(TOKENDRAW_ISA), last - first + 1, worst.fine, td::fine_exp_error, worst.quick,
      td::quick_exp_error, worst.crude, td::crude_exp_error, worst.underflow);
  return worst.fine <= td::fine_exp_error && worst.quick <= td::quick_exp_error &&
                 worst.crude <= td::crude_exp_error && worst.underflow <= 0x1p-123
             ? 0
             : 1;
}
