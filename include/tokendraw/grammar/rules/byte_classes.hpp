#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/regex/algebra.hpp"

namespace tokendraw::detail {

/// Runs of ASCII bytes that a grammar never tells apart, so that a state takes one step for each.
class ByteClasses {
 public:
  /// Each byte alone.
  ByteClasses() { std::iota(first_.begin(), first_.end(), std::uint8_t{0}); }

  /// They hold for all derivatives of these terms too, which bring no new sets.
  explicit ByteClasses(const Terms& terms) : ByteClasses{} {
    ByteSet starts;
    const auto cut = [&](std::uint32_t low, std::uint32_t high) {
      if (low < ascii_end) starts.add(static_cast<std::uint8_t>(low));
      if (high < ascii_end) starts.add(static_cast<std::uint8_t>(high + 1));
    };
    const CharSet words = word_chars();  // Assertions tell these and a newline from the others.
    for (const CharRange range : words.ranges()) cut(range.low, range.high);
    cut('\n', '\n');
    for (Term term = 0; term < terms.size(); ++term) {
      if (terms.kind(term) != TermKind::chars) continue;
      const Terms::Words bounds = terms.values(term);
      for (std::size_t at = 0; at < bounds.size(); at += 2) cut(bounds[at], bounds[at + 1]);
    }
    for (std::uint8_t byte = 1; byte < ascii_end; ++byte) {
      if (!starts.contains(byte)) first_[byte] = first_[byte - 1U];
    }
  }

  [[nodiscard]] std::uint8_t first_like(std::uint8_t byte) const { return first_[byte]; }

 private:
  static constexpr std::uint8_t ascii_end = 0x80;

  std::array<std::uint8_t, 256> first_{};
};

}  // namespace tokendraw::detail
