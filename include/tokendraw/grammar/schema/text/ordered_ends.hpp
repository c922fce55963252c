#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

// The two ends of a count or of a range in a regex must be in order. An automaton needs states for
// each first end that it remembers, so most are rounded up, to a floor for the second end.

namespace tokendraw::detail::schema {

/// Where ranges of characters tend to begin: ASCII's blocks, Latin, combining marks, Greek,
/// Cyrillic, Arabic, kana, Han, Hangul, surrogates and private use. The last is above all others.
inline constexpr std::array<std::uint32_t, 26> range_anchors{
    0x01,  0x0E,   ' ',    '-',    '0',    'A',    '[',    'a',   0x80,
    0xC0,  0xE0,   0xF8,   0x100,  0x300,  0x391,  0x3B1,  0x410, 0x430,
    0x627, 0x3041, 0x30A1, 0x4E00, 0xAC00, 0xDC00, 0xE000, 0xFFFF};

/// The first anchor from `code` on. Beyond U+FFFF it is the last, which is above every surrogate.
constexpr std::uint32_t anchor_of(std::uint32_t code) {
  return *std::lower_bound(range_anchors.begin(), range_anchors.end() - 1, code);
}

/// The floor of a range that begins with this character, written as itself.
constexpr std::uint32_t range_floor(std::uint32_t code) {
  return code >= ' ' && code <= '~' ? code : anchor_of(code);
}

/// The least start of a hexadecimal number that has the same anchor as `start`, whichever
/// `digits` follow.
constexpr std::uint32_t least_alike(std::uint32_t start, unsigned digits) {
  const std::uint32_t last = ((start + 1) << (4 * digits)) - 1;
  std::uint32_t least = 0;
  for (const std::uint32_t anchor : range_anchors) {
    if (anchor < last) least = (anchor >> (4 * digits)) + 1;
  }
  return (std::min)(start, least);
}

inline constexpr std::uint32_t max_count_floor = 1000;

/// Exact up to 20, then of one significant digit. All above `max_count_floor` are alike.
constexpr std::uint32_t count_floor(std::uint32_t count) {
  if (count > max_count_floor) return max_count_floor + 1;
  const std::uint32_t unit = count > 100 ? 100 : 10;
  return count <= 20 ? count : (count + unit - 1) / unit * unit;
}

}  // namespace tokendraw::detail::schema
