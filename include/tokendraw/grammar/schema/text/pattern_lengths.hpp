#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/grammar/regex/counts.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"
#include "tokendraw/grammar/schema/base/limits.hpp"

namespace tokendraw::detail::schema {

/// Takes the counts that only bound the length of the whole text out of a pattern. An automaton
/// needs states for each value of a count, while a `StringRule` keeps a length as a number.
class PatternLengths {
 public:
  PatternLengths(Regexes& terms, Regex pattern) : terms_{terms} {
    const bool is_scoped = terms.kind(pattern) == TermKind::scope;
    std::vector<Regex> parts = chain_parts(terms, is_scoped ? terms.link(pattern) : pattern);
    for (Regex& part : parts) {
      if (terms.facts(part).max_chars > 0) break;
      if (terms.kind(part) == TermKind::ahead) part = terms.ahead(lift_condition(terms.link(part)));
    }
    lift_only_count(parts);
    for (Regex& part : parts) lift_idle_count(part);
    rest = terms.scope(terms.sequence(parts), before_nothing);
  }

  /// The pattern is the texts of `rest` that have from `min` to `max` characters.
  Regex rest = Regexes::nothing;
  Count min = 0;
  Count max = infinite;

 private:
  /// For a look-ahead at the start, such as `(?=.{1,253}$)`.
  Regex lift_condition(Regex condition) {
    if (terms_.kind(condition) == TermKind::both) {
      std::vector<Regex> all{terms_.links(condition).begin(), terms_.links(condition).end()};
      for (Regex& each : all) each = lift_condition(each);
      return terms_.both(std::move(all));
    }
    std::vector<Regex> parts = chain_parts(terms_, condition);
    const bool reaches_end = parts.size() > 2 && parts.back() == Regexes::any_text &&
                             parts[parts.size() - 2] == terms_.ahead(Regexes::empty_text);
    if (!reaches_end) return condition;
    parts.resize(parts.size() - 2);
    lift_only_count(parts);
    return terms_.sequence(parts);
  }

  bool has_one_length(Regex part) {
    const RegexFacts known = terms_.facts(part);
    return known.min_chars == known.max_chars && known.max_chars != Regexes::unbounded;
  }

  /// If the parts span the whole text and one repeat alone varies in length, frees its count.
  void lift_only_count(std::vector<Regex>& parts) {
    constexpr std::uint32_t most_to_unroll = 1000;
    Regex* varying = nullptr;
    Count fixed = 0;
    for (Regex& part : parts) {
      const bool is_large =
          terms_.kind(part) == TermKind::repeat && terms_.value(part) > most_to_unroll;
      if (has_one_length(part) && !is_large) {
        fixed = plus(fixed, terms_.facts(part).min_chars);
      } else if (std::exchange(varying, &part) != nullptr) {
        return;
      }
    }
    if (varying == nullptr || terms_.kind(*varying) != TermKind::repeat) return;
    const Regex body = terms_.link(*varying);
    const Count each = terms_.facts(body).min_chars;
    if (!has_one_length(body) || each == 0) return;
    min = (std::max)(min, plus(fixed, times(terms_.value(*varying, 0), each)));
    if (const std::uint32_t most = terms_.value(*varying, 1); most != Regexes::unbounded)
      max = (std::min)(max, plus(fixed, times(most, each)));
    *varying = terms_.repeat(body, 0, Regexes::unbounded);
  }

  /// Lifts a maximum count that no text of `max` characters can pass.
  void lift_idle_count(Regex& part) {
    if (terms_.kind(part) != TermKind::repeat) return;
    const Regex body = terms_.link(part);
    if (times(Count{terms_.value(part, 1)} + 1, terms_.facts(body).min_chars) > max)
      part = terms_.repeat(body, terms_.value(part, 0), Regexes::unbounded);
  }

  Regexes& terms_;
};

}  // namespace tokendraw::detail::schema
