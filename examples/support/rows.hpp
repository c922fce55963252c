#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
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

}  // namespace support
