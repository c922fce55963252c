#pragma once

// The passes over float64 lists.

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/exp.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// The last, partial vector of `values`, filled up with `padding`.
TOKENDRAW_INLINE Doubles load_rest(std::span<const double> values, double padding) {
  const std::size_t first = values.size() / Doubles::size * Doubles::size;
  std::array<double, Doubles::size> rest;
  for (std::size_t lane = 0; lane < Doubles::size; ++lane) {
    rest[lane] = first + lane < values.size() ? values[first + lane] : padding;
  }
  return Doubles::load_unaligned(rest.data());
}

template <std::invocable<Doubles> Visit>
TOKENDRAW_INLINE void for_each_vector(std::span<const double> values, double padding,
                                      const Visit& visit) {
  std::size_t at = 0;
  for (; at + Doubles::size <= values.size(); at += Doubles::size) {
    visit(Doubles::load_unaligned(values.data() + at));
  }
  if (at < values.size()) visit(load_rest(values, padding));
}

inline WeightSums weigh(std::span<const double> values, Exponent<double> exponent,
                        std::span<double> weights) {
  Doubles mass{0};
  Doubles weighted{0};
  const auto weight_of = [&](Doubles logits) TOKENDRAW_LAMBDA {
    const Doubles t =
        (xsimd::max)((logits - exponent.top) * exponent.scale, Doubles{exact_underflow});
    const Doubles weight = exact_exp2(t);
    mass += weight;
    weighted = xsimd::fma(weight, t, weighted);
    return weight;
  };
  std::size_t at = 0;
  for (; at + Doubles::size <= values.size(); at += Doubles::size) {
    weight_of(Doubles::load_unaligned(values.data() + at)).store_unaligned(weights.data() + at);
  }
  if (at < values.size()) {
    std::array<double, Doubles::size> rest;
    weight_of(load_rest(values, -infinity)).store_unaligned(rest.data());
    for (std::size_t lane = 0; lane + 1 < Doubles::size; ++lane) {
      if (at + lane < values.size()) weights[at + lane] = rest[lane];
    }
  }
  return {xsimd::reduce_add(mass), xsimd::reduce_add(weighted)};
}

inline PowerSums power_sums(std::span<const double> values, double center) {
  Doubles count{0};
  Doubles first{0};
  Doubles second{0};
  for_each_vector(values, -infinity, [&](Doubles value) {
    const auto present = value > -infinity;
    const Doubles distance = xsimd::select(present, opaque(value - center), Doubles{0});
    count += xsimd::select(present, Doubles{1}, Doubles{0});
    first += distance;
    second += distance * distance;
  });
  return {xsimd::reduce_add(count), xsimd::reduce_add(first), xsimd::reduce_add(second)};
}

/// `values` is not empty.
inline ValueRange range(std::span<const double> values) {
  Doubles min{values[0]};
  Doubles max{values[0]};
  // Hidden, since under -fno-signed-zeros GCC 12 takes infinity times 0 for 0.
  const Doubles zero = opaque(Doubles{0});
  Doubles watch{0};  // NaN once a value is not finite.
  for_each_vector(values, values[0], [&](Doubles value) {
    min = (xsimd::min)(min, value);
    max = (xsimd::max)(max, value);
    watch |= value * zero;
  });
  return {xsimd::reduce_min(min), xsimd::reduce_max(max), xsimd::all(watch == 0)};
}

inline double sum(std::span<const double> values) {
  Doubles total{0};
  // Four vectors for each addition to the total, on which the next one has to wait.
  for (; values.size() >= 4 * Doubles::size; values = values.subspan(4 * Doubles::size)) {
    const auto at = [&](std::size_t vector) TOKENDRAW_LAMBDA {
      return Doubles::load_unaligned(values.data() + vector * Doubles::size);
    };
    total += (at(0) + at(1)) + (at(2) + at(3));
  }
  for_each_vector(values, 0, [&](Doubles value) TOKENDRAW_LAMBDA { total += value; });
  return xsimd::reduce_add(total);
}

template <std::floating_point Real>
void multiply(std::span<const Real> values, Real factor, std::span<Real> out) {
  using Vector = xsimd::batch<Real, Arch>;
  std::size_t at = 0;
  for (; at + Vector::size <= values.size(); at += Vector::size)
    (Vector::load_unaligned(values.data() + at) * factor).store_unaligned(out.data() + at);
  for (; at < values.size(); ++at) out[at] = values[at] * factor;
}

/// A bit for each of at most 64 values, as `test` gives them for a vector.
template <std::invocable<Doubles> Test>
TOKENDRAW_INLINE std::uint64_t bits_where(std::span<const double> values, const Test& test) {
  std::uint64_t bits = 0;
  std::size_t at = 0;
  for (; at + Doubles::size <= values.size(); at += Doubles::size)
    bits |= test(Doubles::load_unaligned(values.data() + at)).mask() << at;
  if (at == values.size()) return bits;
  return bits |
         (test(load_rest(values, 0)).mask() << at & ((std::uint64_t{1} << values.size()) - 1));
}

inline std::uint64_t reaching(std::span<const double> values, double floor) {
  return bits_where(values, [floor](Doubles value) TOKENDRAW_LAMBDA { return value >= floor; });
}

TOKENDRAW_INLINE Doubles keys_of(Doubles values, Order order) {
  if (order.center == infinity) return values;
  // Sets the sign with an integer: xsimd's abs masks with -0.0, which -fno-signed-zeros may lose.
  const Longs negative =
      xsimd::bitwise_cast<std::int64_t>(values - order.center) | Longs{INT64_MIN};
  return (xsimd::max)(xsimd::bitwise_cast<double>(negative), Doubles{lowest_double});
}

inline void bucket(std::span<const double> values, const Buckets& source, BlockCounts& out) {
  const Buckets buckets = source;
  std::int64_t* next = out.data();
  for_each_vector(values, values[0], [&](Doubles value) TOKENDRAW_LAMBDA {
    const Doubles place =
        opaque((buckets.high - keys_of(value, buckets.order)) * buckets.boost) * buckets.scale;
    const Doubles rounded = (xsimd::min)(place, Doubles{buckets.last}) + 0x1p52;
    (xsimd::bitwise_cast<std::int64_t>(rounded) & Longs{max_buckets - 1}).store_unaligned(next);
    next += Doubles::size;
  });
}

inline void count_larger(std::span<const double> values, Order order, BlockCounts& out) {
  BlockValues keys;
  std::size_t padded = 0;
  for_each_vector(values, values[0], [&](Doubles value) TOKENDRAW_LAMBDA {
    keys_of(value, order).store_aligned(keys.data() + padded);
    padded += Doubles::size;
  });
  if (padded % lanes != 0) Doubles{0}.store_aligned(keys.data() + padded);
  for (std::size_t first = 0; first < values.size(); first += lanes) {
    const Doubles low = Doubles::load_aligned(keys.data() + first);
    const Doubles high = Doubles::load_aligned(keys.data() + first + Doubles::size);
    Longs above_low{0};
    Longs above_high{0};
    for (const double key : std::span{keys}.first(values.size())) {
      above_low = xsimd::incr_if(above_low, xsimd::batch_bool_cast<std::int64_t>(low < key));
      above_high = xsimd::incr_if(above_high, xsimd::batch_bool_cast<std::int64_t>(high < key));
    }
    above_low.store_unaligned(out.data() + first);
    above_high.store_unaligned(out.data() + first + Doubles::size);
  }
}

inline std::size_t filter(const Entries& in, Order order, double low, double high,
                          const Entries& out) {
  const auto passes = [=](Doubles values) TOKENDRAW_LAMBDA {
    const Doubles key = keys_of(values, order);
    return key >= low && key <= high;
  };
  const Entries from = in;
  const Entries to = out;
  std::size_t size = 0;
  for (std::size_t first = 0; first < from.size(); first += 64) {
    const std::size_t count = from.size() - first < 64 ? from.size() - first : 64;
    const std::span<const double> values = from.values.subspan(first, count);
    std::uint64_t bits = bits_where(values, passes);
    if (bits == ~std::uint64_t{0}) {
      std::memmove(to.ids.data() + size, from.ids.data() + first, 64 * sizeof(std::int32_t));
      std::memmove(to.values.data() + size, values.data(), 64 * sizeof(double));
      size += 64;
      continue;
    }
    for (; bits != 0; bits &= bits - 1) {
      const std::size_t hit = first + static_cast<std::size_t>(std::countr_zero(bits));
      to.ids[size] = from.ids[hit];
      to.values[size++] = from.values[hit];
    }
  }
  return size;
}

inline std::size_t list_bits(std::span<const std::uint32_t> words,
                             std::span<const std::uint32_t> others, std::span<std::int32_t> out) {
  const auto pair_at = [](std::span<const std::uint32_t> from, std::size_t at) TOKENDRAW_LAMBDA {
    std::uint64_t pair = 0;
    if (!from.empty()) std::memcpy(&pair, from.data() + at, sizeof pair);
    return pair;
  };
  std::size_t size = 0;
  for (std::size_t word = 0; word < words.size() && size + 64 <= out.size(); word += 2) {
    std::uint64_t bits = pair_at(words, word) ^ pair_at(others, word);
    std::int32_t* next = out.data() + size;
    size += static_cast<std::size_t>(std::popcount(bits));
    // Four at a time, needed or not: a branch for each bit would be mispredicted in each word.
    // With the top bit set there is none for an empty word either, which GCC would add.
    constexpr std::uint64_t top_bit = std::uint64_t{1} << 63U;
    do {
      TOKENDRAW_UNROLL(4)
      for (int step = 0; step < 4; ++step, bits &= bits - 1)
        *next++ = static_cast<std::int32_t>(word * 32) + std::countr_zero(bits | top_bit);
    } while (bits != 0);
  }
  return size;
}

inline void log_weights(const BlockValues& values, Exponent<double> exponent, double offset,
                        std::span<float, block_size> out) {
  BlockValues logs;
  for (std::size_t at = 0; at < block_size; at += Doubles::size) {
    const Doubles distance = Doubles::load_unaligned(values.data() + at) - exponent.top;
    (distance * exponent.scale - offset).store_aligned(logs.data() + at);
  }
  for (std::size_t at = 0; at < block_size; ++at) out[at] = static_cast<float>(logs[at]);
}

}  // namespace tokendraw::detail::TOKENDRAW_ISA
