#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tokendraw/grammar/rules/lexemes.hpp"

namespace tokendraw::detail {

/// Whether every character that the regex reads is in the set.
inline bool reads_only(const Terms& terms, Regex regex, Regex set) {
  if (terms.kind(regex) != TermKind::chars) {
    const Terms::Words parts = terms.links(regex);
    return std::all_of(parts.begin(), parts.end(),
                       [&](Regex part) { return reads_only(terms, part, set); });
  }
  const Terms::Words inner = terms.values(regex);
  const Terms::Words outer = terms.values(set);
  std::size_t around = 0;
  for (std::size_t at = 0; at < inner.size(); at += 2) {
    while (around < outer.size() && outer[around + 1] < inner[at + 1]) around += 2;
    if (around == outer.size() || outer[around] > inner[at]) return false;
  }
  return true;
}

/// `.*` for `.*\.txt`: a loop with which the lexeme may begin, and which reads all that the rest
/// can. The same tokens stay inside both, so all states of such a lexeme share one mask. If there
/// is no such loop, the lexeme itself.
inline Lexeme leading_loop(Lexemes& terms, Lexeme lexeme) {
  constexpr std::uint32_t most_parts = 256;
  const RegexFacts known = terms.facts(lexeme);
  if (known.needs_search || known.has_symbols || known.size > most_parts ||
      terms.is_inside_char(lexeme))
    return lexeme;
  const bool has_choices = terms.kind(lexeme) == TermKind::either;
  for (std::size_t at = 0; at < (has_choices ? terms.link_count(lexeme) : 1); ++at) {
    Regex head = has_choices ? terms.link(lexeme, at) : lexeme;
    while (terms.kind(head) == TermKind::concat) head = terms.link(head);
    if (terms.kind(head) != TermKind::repeat || terms.value(head, 1) != Regexes::unbounded)
      continue;
    const Regex set = terms.link(head);
    if (terms.kind(set) != TermKind::chars) continue;
    terms.spend_on_step(known.size);
    if (reads_only(terms, lexeme, set)) return terms.repeat(set, 0, Regexes::unbounded);
  }
  return lexeme;
}

}  // namespace tokendraw::detail
