#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <utility>
#include <vector>

namespace support {

/// The exponents of the Zipf rows that the benchmarks name, both meant for temperature 0.8.
inline constexpr double peaked = 1.6;
inline constexpr double flat = 0.88;

/// Logits of -exponent * ln(rank) with a little noise, in shuffled order.
inline std::vector<float> zipf_row(std::size_t size, double exponent, std::uint64_t seed) {
  // The standard's distributions and std::shuffle differ between libraries; its engines do not.
  std::mt19937_64 bits{seed};
  std::vector<float> row(size);
  for (std::size_t i = 0; i < size; ++i) {
    const double noise = 0.1 * (static_cast<double>(bits() >> 11) * 0x1p-53 - 0.5);
    row[i] = static_cast<float>(noise - exponent * std::log(static_cast<double>(i + 1)));
    std::swap(row[i], row[bits() % (i + 1)]);
  }
  return row;
}

/// The row in bfloat16, rounded towards zero.
inline std::vector<std::uint16_t> bf16_bits(std::span<const float> row) {
  std::vector<std::uint16_t> halves(row.size());
  std::transform(row.begin(), row.end(), halves.begin(), [](float logit) {
    return static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(logit) >> 16);
  });
  return halves;
}

/// The row in float16, rounded towards zero. From 2^16 on a logit is infinite. None is NaN.
inline std::vector<std::uint16_t> f16_bits(std::span<const float> row) {
  std::vector<std::uint16_t> halves(row.size());
  std::transform(row.begin(), row.end(), halves.begin(), [](float logit) {
    const std::uint32_t size = std::bit_cast<std::uint32_t>(std::abs(logit) * 0x1p-112F) >> 13;
    return static_cast<std::uint16_t>(std::min(size, 0x7c00U) | (std::signbit(logit) ? 0x8000 : 0));
  });
  return halves;
}

}  // namespace support
