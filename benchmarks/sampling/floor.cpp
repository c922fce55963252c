#include "floor.hpp"

#include <cmath>

#include "tokendraw/simd/arch.hpp"

float bench::read_row(const float* logits, std::size_t size) {
  using Batch = xsimd::batch<float>;
  constexpr std::size_t lanes = Batch::size;
  // Four maxima, so that loads and not the latency of max set the pace.
  Batch a{-HUGE_VALF};
  Batch b = a;
  Batch c = a;
  Batch d = a;
  std::size_t at = 0;
  for (; at + 4 * lanes <= size; at += 4 * lanes) {
    a = xsimd::max(a, Batch::load_unaligned(logits + at));
    b = xsimd::max(b, Batch::load_unaligned(logits + at + lanes));
    c = xsimd::max(c, Batch::load_unaligned(logits + at + 2 * lanes));
    d = xsimd::max(d, Batch::load_unaligned(logits + at + 3 * lanes));
  }
  float top = xsimd::reduce_max(xsimd::max(xsimd::max(a, b), xsimd::max(c, d)));
  for (; at < size; ++at) top = logits[at] > top ? logits[at] : top;
  return top;
}
