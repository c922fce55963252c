#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tokendraw/simd/arch.hpp"
#include "tokendraw/simd/kernels.hpp"
#include "tokendraw/simd/load.hpp"

namespace tokendraw::detail::TOKENDRAW_ISA {

/// The mask words of `lanes` blocks. Those past the row are 0.
class GroupMask {
 public:
  TOKENDRAW_INLINE GroupMask(const Row& row, std::size_t first) {
    if (!row.mask.empty() && first + lanes <= row.blocks) {
      words_ = row.mask.data() + first * block_words;
    } else {
      pad(row.mask, first * block_words, row.blocks * block_words, padded_);
    }
    Ints every{-1};
    TOKENDRAW_UNROLL(8)
    for (std::size_t at = 0; at < size; at += lanes) {
      const auto bits = load_bytes<Ints>(reinterpret_cast<const std::byte*>(words_ + at));
      every &= bits;
      live_ |= xsimd::batch_bool_cast<float>(bits != Ints{0}).mask() << at;
    }
    full_ = xsimd::all(every == Ints{-1});
  }

  [[nodiscard]] TOKENDRAW_INLINE const std::uint32_t* word(std::size_t at) const {
    return words_ + at;
  }
  /// A bit for each word that allows a token.
  [[nodiscard]] TOKENDRAW_INLINE std::uint64_t live() const { return live_; }
  /// Whether reading every word is quicker than going from one live word to the next.
  [[nodiscard]] TOKENDRAW_INLINE bool is_dense() const {
    return static_cast<std::size_t>(std::popcount(live_)) > size / 2;
  }
  [[nodiscard]] TOKENDRAW_INLINE bool full() const { return full_; }

 private:
  static constexpr std::size_t size = lanes * block_words;

  TOKENDRAW_NOINLINE static void pad(std::span<const std::uint32_t> mask, std::size_t first,
                                     std::size_t end, std::array<std::uint32_t, size>& out) {
    out = {};
    if (first >= end) return;
    const std::size_t count = end - first < size ? end - first : size;
    if (mask.empty()) {
      std::memset(out.data(), 0xff, count * sizeof out[0]);
    } else {
      std::memcpy(out.data(), mask.data() + first, count * sizeof out[0]);
    }
  }

  std::array<std::uint32_t, size> padded_;
  const std::uint32_t* words_ = padded_.data();
  std::uint64_t live_ = 0;
  bool full_;
};

}  // namespace tokendraw::detail::TOKENDRAW_ISA
