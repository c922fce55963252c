#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/grammar/schema/text/string_rule.hpp"
#include "tokendraw/grammar/schema/text/text_set.hpp"

// Finds texts of a string rule: a shortest ending, and one that differs from the strings used so
// far. If "a" and "b" are used keys and the text is "", one more character, "c", leaves them all
// behind. That is the usual case, and takes a few look-ups. Only where every next character begins
// a used string does the search go deeper, breadth first, so it never visits more than their
// prefixes.
//
// Here and in a `TextSet`, a string is a quote and then its decoded text, which sets it apart from
// values of other types.

namespace tokendraw::detail::schema {

/// The bytes that `text` takes between the quotes of a JSON string.
inline Count written_size(std::string_view text) {
  Count size = std::ssize(text);
  for (const char c : text) {
    if (c == '"' || c == '\\') ++size;
    if (static_cast<unsigned char>(c) >= 0x20) continue;
    const bool has_short_escape = c >= '\b' && c <= '\r' && c != '\v';
    size += has_short_escape ? 1 : 5;
  }
  return size;
}

/// The strings that may not come again: an object's named and earlier keys, or earlier items.
struct UsedStrings {
  std::span<const std::string_view> names{};  ///< Sorted, without the quote.
  const TextSet* seen = nullptr;
  Work* work = nullptr;  ///< Pays for each look-up, if there is one.

  /// The least one that is not below `text`, without its quote.
  [[nodiscard]] std::optional<std::string_view> first_from(std::string_view text) const {
    if (work != nullptr) work->spend(6 + text.size() / 32);
    std::optional<std::string_view> first;
    const auto name = std::lower_bound(names.begin(), names.end(), text.substr(1));
    if (name != names.end()) first = *name;
    const std::string* earlier = seen != nullptr ? seen->lower_bound(text) : nullptr;
    if (earlier == nullptr || earlier->front() != '"') return first;
    const std::string_view other = std::string_view{*earlier}.substr(1);
    return first && *first < other ? first : other;
  }

  [[nodiscard]] bool contains(std::string_view text) const {
    return first_from(text) == text.substr(1);
  }

  [[nodiscard]] bool has_prefix(std::string_view text) const {
    const auto first = first_from(text);
    return first && first->starts_with(text.substr(1));
  }
};

/// A place in a rule's automaton, after so many characters.
struct TextPlace {
  DfaState state = Dfa::dead;
  Count length = 0;
};

/// The order in which an ending tries characters: the short and plain first.
inline constexpr std::array<CharRange, 12> preferred_chars{{
    // clang-format off
    {'a', 'z'}, {'0', '['}, {'#', '/'}, {' ', '!'}, {']', '`'}, {'{', 0x7F},
    {'"', '"'}, {'\\', '\\'}, {'\b', '\r'}, {0x80, max_code_point}, {0, 7}, {0x0E, 0x1F},
    // clang-format on
}};

/// Offers the ranges of characters that may come next, with where they lead, until one is taken.
template <std::predicate<CharRange, TextPlace> Take>
bool offer_chars(const StringRule& rule, TextPlace place, bool shortest_only, const Take& take) {
  const Count most = shortest_only ? rule.remaining(place.state, place.length) : infinite;
  for (const CharRange range : preferred_chars) {
    for (const Dfa::Edge& edge : rule.dfa->edges_from(place.state, range.low)) {
      if (edge.low > range.high) break;
      const TextPlace next{edge.target, place.length + 1};
      if (rule.remaining(next.state, next.length) >= most) continue;
      const CharRange common{(std::max)(edge.low, range.low), (std::min)(edge.high, range.high)};
      if (take(common, next)) return true;
    }
  }
  return false;
}

/// Appends the fewest characters that finish a text from a live place.
inline void spell(const StringRule& rule, TextPlace place, std::string& text) {
  while (rule.remaining(place.state, place.length) > 0) {
    offer_chars(rule, place, true, [&](CharRange range, TextPlace next) {
      append_utf8(text, range.low);
      place = next;
      return true;
    });
  }
}

/// Whether `text` and one more character would begin no used string.
inline bool is_free(const UsedStrings& used, std::string& text, char32_t code) {
  const std::size_t size = text.size();
  append_utf8(text, code);
  const bool is_taken = used.has_prefix(text);
  text.resize(size);
  return !is_taken;
}

/// A free character of the range: the least, if those before it are all that are taken. An ending
/// uses them up from the low end, so a plain scan would make it quadratic.
inline std::optional<char32_t> find_free(const UsedStrings& used, std::string& text,
                                         CharRange range) {
  if (is_free(used, text, range.low)) return range.low;
  if (!is_free(used, text, range.high)) {
    for (char32_t code = range.low + 1; code < range.high; ++code) {
      if (is_free(used, text, code)) return code;
    }
    return std::nullopt;
  }
  while (range.high - range.low > 1) {
    const char32_t middle = (range.low + range.high) / 2;
    (is_free(used, text, middle) ? range.high : range.low) = middle;
  }
  return range.high;
}

/// Extends `text`, which has led to a live place, until it is finished and unused or no used string
/// begins with it. Gives the place reached, or nothing if every way to finish it is used.
inline std::optional<TextPlace> leave_used(const StringRule& rule, TextPlace place,
                                           const UsedStrings& used, std::string& text) {
  if (!used.has_prefix(text)) return place;
  struct Stem {
    TextPlace place;
    std::string text;
  };
  std::vector<Stem> queue;
  queue.push_back({place, text});
  for (std::size_t at = 0; at < queue.size(); ++at) {
    if (used.work != nullptr && !used.work->spend(16)) break;
    const TextPlace from = queue[at].place;
    text.swap(queue[at].text);
    if (rule.remaining(from.state, from.length) == 0 && !used.contains(text)) return from;
    for (const bool shortest_only : {true, false}) {
      const auto leaves = [&](CharRange range, TextPlace next) {
        if (const auto code = find_free(used, text, range)) {
          append_utf8(text, *code);
          place = next;
          return true;
        }
        for (char32_t code = range.low; !shortest_only && code <= range.high; ++code) {
          queue.push_back({next, text});
          append_utf8(queue.back().text, code);
        }
        return false;
      };
      if (offer_chars(rule, from, shortest_only, leaves)) return place;
    }
  }
  return std::nullopt;
}

}  // namespace tokendraw::detail::schema
