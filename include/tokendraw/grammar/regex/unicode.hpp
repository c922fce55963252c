#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/grammar/regex/unicode_tables.hpp"
#include "tokendraw/text/ascii.hpp"

namespace tokendraw::detail {

/// Takes a number off a table. It is in base 26, with its last digit in upper case.
inline char32_t take_table_number(std::string_view& table) {
  for (char32_t number = 0;; number *= 26) {
    const auto digit = static_cast<char32_t>(table.front());
    table.remove_prefix(1);
    if (digit <= 'Z') return number + digit - 'A';
    number += digit - 'a';
  }
}

/// The set of the property that has this name. Its ranges are a gap and a length by turns.
inline std::optional<CharSet> find_in_table(std::span<const UnicodeProperty> table,
                                            std::string_view name) {
  const std::string spaced = ' ' + std::string{name} + ' ';
  for (const UnicodeProperty& property : table) {
    if (property.names.find(spaced) == std::string_view::npos) continue;
    CharSet set;
    char32_t end = 0;
    for (std::string_view ranges = property.ranges; !ranges.empty();) {
      const char32_t low = end + take_table_number(ranges);
      end = low + take_table_number(ranges);
      set.add(low, end - 1);
    }
    return set;
  }
  return std::nullopt;
}

/// The set that `\p{written}` names. Case, spaces, hyphens and underscores do not matter.
inline std::optional<CharSet> unicode_property(std::string_view written) {
  std::string folded = lower_case(std::string{written});
  for (const char ignored : {' ', '_', '-'}) std::erase(folded, ignored);
  const std::string_view name = folded;
  if (const std::size_t sign = name.find('='); sign != std::string_view::npos) {
    const std::string_view key = name.substr(0, sign);
    const std::string_view value = name.substr(sign + 1);
    if (key == "gc" || key == "generalcategory") return find_in_table(unicode_categories, value);
    if (key == "sc" || key == "script") return find_in_table(unicode_scripts, value);
    return std::nullopt;
  }
  if (auto set = find_in_table(unicode_categories, name)) return set;
  if (auto set = find_in_table(unicode_flags, name)) return set;
  return find_in_table(unicode_scripts, name);
}

/// Adds the other case of each ASCII letter.
inline CharSet with_ascii_cases(CharSet set) {
  for (char32_t upper = 'A'; upper <= 'Z'; ++upper) {
    if (set.contains(upper) || set.contains(upper + 32)) {
      set.add(upper, upper);
      set.add(upper + 32, upper + 32);
    }
  }
  return set;
}

/// Adds every character that differs from a member only in case.
inline CharSet with_unicode_cases(CharSet set) {
  // Twice: first each member's lowest twin joins, then that one's other twins.
  for (int pass = 0; pass < 2; ++pass) {
    char32_t code = 0;
    for (std::string_view pairs = unicode_case_pairs; !pairs.empty();) {
      code += take_table_number(pairs);
      const char32_t twin = code - take_table_number(pairs);
      if (set.contains(code) == set.contains(twin)) continue;
      set.add(code, code);
      set.add(twin, twin);
    }
  }
  return set;
}

}  // namespace tokendraw::detail
