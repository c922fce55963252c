#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <vector>

#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail {

/// The code points from `low` to `high`, both included.
struct CharRange {
  char32_t low = 0;
  char32_t high = 0;
};

/// A set of code points, as ascending ranges that do not touch.
class CharSet {
 public:
  CharSet() = default;
  CharSet(std::initializer_list<CharRange> ranges) {
    for (const CharRange range : ranges) add(range.low, range.high);
  }

  /// The union of ranges in any order, without the cost of inserting each in the middle.
  static CharSet of(std::vector<CharRange> ranges) {
    std::sort(ranges.begin(), ranges.end(), [](CharRange a, CharRange b) { return a.low < b.low; });
    CharSet set;
    for (const CharRange range : ranges) set.add(range.low, range.high);
    return set;
  }

  static CharSet any() { return {{0, max_code_point}}; }

  void add(char32_t low, char32_t high) {
    if (covers(low, high)) return;
    const auto first = first_reaching(low == 0 ? 0 : low - 1);
    auto last = first;
    for (; last != ranges_.end() && last->low <= high + 1; ++last) {
      low = (std::min)(low, last->low);
      high = (std::max)(high, last->high);
    }
    ranges_.insert(ranges_.erase(first, last), CharRange{low, high});
  }

  void add(const CharSet& other) {
    for (const CharRange range : other.ranges_) add(range.low, range.high);
  }

  [[nodiscard]] CharSet complement() const {
    CharSet rest;
    char32_t next = 0;
    for (const CharRange range : ranges_) {
      if (range.low > next) rest.ranges_.push_back({next, range.low - 1});
      next = range.high + 1;
    }
    if (next <= max_code_point) rest.ranges_.push_back({next, max_code_point});
    return rest;
  }

  /// Whether every code point from `low` to `high` is a member.
  [[nodiscard]] bool covers(char32_t low, char32_t high) const {
    const auto range = first_reaching(low);
    return range != ranges_.end() && range->low <= low && high <= range->high;
  }

  [[nodiscard]] bool contains(char32_t code) const { return covers(code, code); }
  [[nodiscard]] std::span<const CharRange> ranges() const { return ranges_; }

 private:
  [[nodiscard]] std::vector<CharRange>::const_iterator first_reaching(char32_t code) const {
    return std::partition_point(ranges_.begin(), ranges_.end(),
                                [code](CharRange range) { return range.high < code; });
  }

  std::vector<CharRange> ranges_;
};

/// What `\s` matches in ECMAScript.
inline CharSet unicode_spaces() {
  return {{'\t', '\r'},     {' ', ' '},       {0xA0, 0xA0},     {0x1680, 0x1680}, {0x2000, 0x200A},
          {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};
}

}  // namespace tokendraw::detail
