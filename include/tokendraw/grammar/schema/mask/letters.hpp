#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail::schema {

/// A coarse set of the characters that a JSON string need not escape, in 128 bits. It lets a
/// pattern choose among masks that are ready for each *letter*: an ASCII character, or one of three
/// classes for all the rest. Control characters must be escaped, so the classes take their bits.
struct Letters {
  static constexpr unsigned wide = 0;        ///< A character beyond ASCII that is no space.
  static constexpr unsigned wide_space = 1;  ///< Apart, since `.` and `\S` leave some out.
  static constexpr unsigned unfinished = 2;  ///< Part of a character. It can become a `wide` one.
  static constexpr unsigned class_count = 3;

  /// Finds which classes a set of ranges covers, by counting. The ranges must not overlap.
  struct Census {
    void add(char32_t from, char32_t to) {
      static constexpr std::array<CharRange, 8> wide_spaces{{{0xA0, 0xA0},
                                                             {0x1680, 0x1680},
                                                             {0x2000, 0x200A},
                                                             {0x2028, 0x2029},
                                                             {0x202F, 0x202F},
                                                             {0x205F, 0x205F},
                                                             {0x3000, 0x3000},
                                                             {0xFEFF, 0xFEFF}}};
      if (to < 128) return;
      chars += to + 1 - std::max<char32_t>(from, 128);
      for (const CharRange range : wide_spaces) {
        if (range.low <= to && from <= range.high)
          spaces += (std::min)(to, range.high) + 1 - (std::max)(from, range.low);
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

    char32_t chars = 0;   ///< Beyond ASCII.
    char32_t spaces = 0;  ///< Among those.
  };

  static Letters all() { return ascii(0, 127) | beyond_ascii(); }

  /// Every character beyond ASCII, and every part of one.
  static Letters beyond_ascii() { return of(true, true, true); }

  /// The ASCII letters in a range, with both its ends.
  static Letters ascii(char32_t from, char32_t to) {
    constexpr std::uint64_t quote = std::uint64_t{1} << '"';
    constexpr std::uint64_t backslash = std::uint64_t{1} << ('\\' - 64);
    const Letters to_last = below(to + 1);
    const Letters before = below(std::max<char32_t>(from, ' '));
    return {to_last.low & ~before.low & ~quote, to_last.high & ~before.high & ~backslash};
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

  /// Without `unfinished`.
  [[nodiscard]] Letters whole() const { return *this & ~of(false, false, true); }

  Letters operator~() const { return Letters{~low, ~high} & all(); }
  Letters operator&(Letters other) const { return {low & other.low, high & other.high}; }
  Letters operator|(Letters other) const { return {low | other.low, high | other.high}; }
  Letters& operator&=(Letters other) { return *this = *this & other; }
  Letters& operator|=(Letters other) { return *this = *this | other; }
  friend bool operator==(const Letters&, const Letters&) = default;

  std::uint64_t low = 0;   ///< Letters 0 to 63.
  std::uint64_t high = 0;  ///< Letters 64 to 127.

 private:
  /// All bits below `end`, whether or not they stand for letters.
  static Letters below(char32_t end) {
    const auto ones = [](char32_t count) {
      return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
    };
    return {ones(end), end <= 64 ? 0 : ones(end - 64)};
  }

  static Letters of(bool has_wide, bool has_spaces, bool has_unfinished) {
    return {std::uint64_t{has_wide} << wide | std::uint64_t{has_spaces} << wide_space |
            std::uint64_t{has_unfinished} << unfinished};
  }
};

}  // namespace tokendraw::detail::schema
