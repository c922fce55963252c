#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "tokendraw/simd/compiler.hpp"

namespace tokendraw {
namespace detail {

using PhiloxWords = std::array<std::uint64_t, 4>;

/// The random words for a counter. NumPy adds 1 to its counter before it makes them.
TOKENDRAW_INLINE constexpr PhiloxWords philox_words(PhiloxWords counter, std::uint64_t seed,
                                                    std::uint64_t stream) {
  constexpr std::uint64_t first = 0xd2e7470ee14c6c93U;
  constexpr std::uint64_t second = 0xca5a826395121157U;
  PhiloxWords x = counter;
  std::array<std::uint64_t, 2> key{seed, stream};
  TOKENDRAW_UNROLL(10)
  for (int round = 0; round < 10; ++round) {
    x = {high_product(second, x[2]) ^ x[1] ^ key[0], second * x[2],
         high_product(first, x[0]) ^ x[3] ^ key[1], first * x[0]};
    key = {key[0] + 0x9e3779b97f4a7c15U, key[1] + 0xbb67ae8584caa73bU};
  }
  return x;
}

}  // namespace detail

/// Philox4x64-10 (Salmon et al., 2011), bit for bit `numpy.random.Philox(key=[seed, stream])`.
/// Each output is a function of seed, stream and position, so streams are independent and seeking
/// is free.
class Philox {
 public:
  /// Each call gives 64 random bits.
  using result_type = std::uint64_t;

  constexpr explicit Philox(std::uint64_t seed, std::uint64_t stream = 0)
      : seed_{seed}, stream_{stream} {}

  /// The lowest output.
  static constexpr result_type(min)() { return 0; }
  /// The highest output.
  static constexpr result_type(max)() { return (std::numeric_limits<result_type>::max)(); }

  constexpr result_type operator()() {
    if (const std::uint64_t counter = position_ / 4 + 1; counter != counter_) {
      block_ = detail::philox_words({counter, 0, 0, 0}, seed_, stream_);
      counter_ = counter;
    }
    return block_[static_cast<std::size_t>(position_++ % 4)];
  }

  /// The first word of the key.
  [[nodiscard]] constexpr std::uint64_t seed() const { return seed_; }
  /// The second word of the key.
  [[nodiscard]] constexpr std::uint64_t stream() const { return stream_; }

  /// How many outputs came before the next.
  [[nodiscard]] constexpr std::uint64_t position() const { return position_; }
  /// Makes the output at `position` the next.
  constexpr void seek(std::uint64_t position) { position_ = position; }
  /// Skips outputs.
  constexpr void discard(std::uint64_t count) { position_ += count; }

  friend constexpr bool operator==(const Philox& a, const Philox& b) {
    return a.seed_ == b.seed_ && a.stream_ == b.stream_ && a.position_ == b.position_;
  }

 private:
  std::uint64_t seed_;
  std::uint64_t stream_;
  std::uint64_t position_ = 0;
  std::uint64_t counter_ = 0;  ///< That of `block_`; 0 before the first.
  detail::PhiloxWords block_{};
};

}  // namespace tokendraw
