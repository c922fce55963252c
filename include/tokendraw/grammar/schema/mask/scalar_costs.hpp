#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <string_view>

#include "tokendraw/grammar/schema/plan/sizes.hpp"

namespace tokendraw::detail::schema {

inline constexpr Count widest_char = 6;  // \u001f
inline constexpr Count longest_number = 2 * max_digits + 8;

/// Whether the range has a character that an ending writes in one byte.
constexpr bool has_plain_char(char32_t low, char32_t high) {
  return high >= ' ' && low <= 0x7F && !(low == high && (low == '"' || low == '\\'));
}

/// Bounds the bytes that finish a string of the rule after any whole character, with its quote.
inline Count string_rest(const StringRule& rule) {
  const Dfa& dfa = *rule.dfa;
  if (dfa.takes_all()) return plus(rule.min, 1);
  Count width = 1;
  for (DfaState state = 1; state < dfa.size() && width == 1; ++state) {
    const auto is_plain_way = [&](const Dfa::Edge& edge) {
      return has_plain_char(edge.low, edge.high) && dfa.shortest(edge.target) < dfa.shortest(state);
    };
    const std::span<const Dfa::Edge> edges = dfa.edges(state);
    if (!dfa.accepts(state) && std::none_of(edges.begin(), edges.end(), is_plain_way))
      width = widest_char;
  }
  const Count padding = rule.min > dfa.shortest(dfa.start()) ? times(rule.min, widest_char) : 0;
  return plus(plus(padding, times(dfa.farthest(), width)), 1);
}

/// Bounds the bytes that a string of the rule takes more to differ from used ones. Where each
/// state leads on or offers ten characters, a few will do; else it depends on those strings.
inline std::optional<Count> detour(const StringRule& rule) {
  const Dfa& dfa = *rule.dfa;
  if (dfa.takes_all()) return widest_char;
  if (rule.max != infinite) return std::nullopt;
  for (DfaState state = 1; state < dfa.size(); ++state) {
    Count choices = 0;
    bool leads_on = true;
    for (const Dfa::Edge& edge : dfa.edges(state)) {
      choices += edge.high - edge.low + 1;
      leads_on = leads_on && dfa.shortest(edge.target) < dfa.shortest(state);
    }
    if (!leads_on && choices < 10) return std::nullopt;
  }
  return plus(string_rest(rule), widest_char);
}

/// Bounds the bytes that finish a number of the rule from any place in it.
inline Count number_rest(const NumberRule& rule) {
  const NumberShape& shape = rule.shape;
  if (!shape.avoided.empty() || (shape.step && *shape.step != Divisor::power_of_ten(0)))
    return longest_number;
  // The digits that reach into the range, one more for an open end, a point and an exponent.
  Count size = 0;
  for (const Bound bound : {shape.low, shape.high}) {
    if (bound.exists())
      size = plus(size, std::ssize(bound.value->digits) + std::abs(bound.value->exponent));
  }
  return (std::min)(size + 4 + max_exponent_digits + 1, longest_number);
}

/// Bounds the bytes that write or finish any literal, number or string among the values.
inline Count scalar_rest(const Values& values, Count escape_rest, Work& work) {
  Count longest = values.literals != 0 ? 5 : 0;
  work.spend(values.words.size() + values.numbers.size());
  for (const NumberRule& rule : values.numbers) longest = (std::max)(longest, number_rest(rule));
  for (const std::string_view word : values.words)
    longest = (std::max)(longest, written_size(word) + 2 + escape_rest);
  for (const StringRule& rule : values.strings) {
    work.spend(rule.dfa->edges().size() / 4);
    longest = (std::max)(longest, plus(string_rest(rule), escape_rest));
  }
  return longest;
}

}  // namespace tokendraw::detail::schema
