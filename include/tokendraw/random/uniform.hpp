#pragma once

#include <cstdint>
#include <limits>
#include <random>
#include <type_traits>

namespace tokendraw {
namespace detail {

/// Lets `std::independent_bits_engine`, which wants to own its engine, advance the caller's.
template <std::uniform_random_bit_generator Generator>
struct BorrowedGenerator {
  using result_type = std::invoke_result_t<Generator&>;
  static constexpr result_type(min)() { return (Generator::min)(); }
  static constexpr result_type(max)() { return (Generator::max)(); }
  result_type operator()() { return (*generator)(); }

  Generator* generator;
};

template <std::uniform_random_bit_generator Generator>
std::uint64_t random_bits(Generator& generator) {
  if constexpr ((Generator::min)() == 0 &&
                (Generator::max)() == (std::numeric_limits<std::uint64_t>::max)()) {
    return generator();
  } else {
    using Borrowed = BorrowedGenerator<Generator>;
    return std::independent_bits_engine<Borrowed, 64, std::uint64_t>{Borrowed{&generator}}();
  }
}

constexpr double uniform_of(std::uint64_t bits) {
  return static_cast<double>(bits >> 11U) * 0x1p-53;
}

}  // namespace detail

/// The number in [0, 1) that a draw uses: the top 53 of 64 random bits, as in NumPy.
template <std::uniform_random_bit_generator Generator>
double uniform(Generator& generator) {
  return detail::uniform_of(detail::random_bits(generator));
}

}  // namespace tokendraw
