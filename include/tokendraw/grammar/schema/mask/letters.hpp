#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail::schema {

/// A set of the characters that a JSON string need not escape. ASCII is told apart one by one; the
/// rest falls into three classes, which have the places of control characters.
struct Letters {
  static constexpr unsigned wide = 0;
  static constexpr unsigned wide_space = 1;  ///< Set apart because `.` and `\S` leave them out.
  static constexpr unsigned unfinished = 2;  ///< It can always become a `wide` one.

  /// Counts the characters beyond ASCII in ranges that do not overlap.
  struct Census {
    void add(char32_t from, char32_t to) {
      static constexpr std::array<CharRange, 8> ranges{{{0xA0, 0xA0},
                                                        {0x1680, 0x1680},
                                                        {0x2000, 0x200A},
                                                        {0x2028, 0x2029},
                                                        {0x202F, 0x202F},
                                                        {0x205F, 0x205F},
                                                        {0x3000, 0x3000},
                                                        {0xFEFF, 0xFEFF}}};
      if (to < 128) return;
      chars += to + 1 - std::max<char32_t>(from, 128);
      for (const CharRange range : ranges) {
        if (range.low <= to && from <= range.high)
          spaces += std::min(to, range.high) + 1 - std::max(from, range.low);
      }
    }

    /// The classes that it holds whole.
    [[nodiscard]] Letters all() const {
      constexpr char32_t all_spaces = 19;
      constexpr char32_t all_chars = max_code_point - 127 - (last_surrogate + 1 - first_surrogate);
      const bool has_wide = chars - spaces == all_chars - all_spaces;
      return of(has_wide, spaces == all_spaces, has_wide);
    }

    /// The classes that it holds a part of.
    [[nodiscard]] Letters some() const { return of(chars > spaces, spaces > 0, chars > 0); }

    char32_t chars = 0;
    char32_t spaces = 0;
  };

  static Letters all() { return ascii(0, 127) | of(true, true, true); }

  static Letters ascii(char32_t from, char32_t to) {
    const auto below = [](char32_t end) {
      return end >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << end) - 1;
    };
    const auto past_63 = [&](char32_t end) { return end <= 64 ? 0 : below(end - 64); };
    return {below(to + 1) & ~below(std::max<char32_t>(from, ' ')) & ~(std::uint64_t{1} << '"'),
            past_63(to + 1) & ~past_63(from) & ~(std::uint64_t{1} << ('\\' - 64))};
  }

  /// The letters and classes that a range holds a part of.
  static Letters touched(char32_t from, char32_t to) {
    Census census;
    census.add(from, to);
    return ascii(from, to) | census.some();
  }

  static unsigned letter_of(const Utf8Char& read) {
    if (read.kind != Utf8Char::whole) return unfinished;
    if (read.low < 128) return read.low;
    return touched(read.low, read.low).has(wide) ? wide : wide_space;
  }

  [[nodiscard]] bool has(unsigned letter) const {
    return ((letter < 64 ? low : high) >> (letter % 64) & 1U) != 0;
  }
  [[nodiscard]] bool empty() const { return (low | high) == 0; }
  [[nodiscard]] int size() const { return std::popcount(low) + std::popcount(high); }

  [[nodiscard]] Letters whole() const { return *this & ~of(false, false, true); }

  Letters operator~() const { return Letters{~low, ~high} & all(); }
  Letters operator&(Letters other) const { return {low & other.low, high & other.high}; }
  Letters operator|(Letters other) const { return {low | other.low, high | other.high}; }
  Letters& operator&=(Letters other) { return *this = *this & other; }
  Letters& operator|=(Letters other) { return *this = *this | other; }
  friend bool operator==(const Letters&, const Letters&) = default;

  std::uint64_t low = 0;
  std::uint64_t high = 0;

 private:
  static Letters of(bool has_wide, bool has_spaces, bool has_unfinished) {
    return {std::uint64_t{has_wide} << wide | std::uint64_t{has_spaces} << wide_space |
            std::uint64_t{has_unfinished} << unfinished};
  }
};

}  // namespace tokendraw::detail::schema
