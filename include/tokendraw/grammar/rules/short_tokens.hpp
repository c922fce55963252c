#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/lexemes.hpp"

// Each step through `.{0,100}` is a new lexeme, but short tokens fall in the same `EndGroups` for
// most of them. So those are grouped once, for a stand-in without the count, and only the rest for
// each.

namespace tokendraw::detail {

/// In characters. Few tokens are longer.
inline constexpr std::uint8_t short_token = 32;

/// Whether each short text leaves the same of both regexes, but for their maximum counts.
inline bool end_alike(Lexemes& terms, Regex first, Regex second) {
  constexpr std::size_t most_pairs = 512;
  std::vector<std::pair<Regex, Regex>> pairs{{first, second}};
  Memo seen;
  std::size_t at = 0;
  for (int length = 0; length < short_token; ++length) {
    for (const std::size_t end = pairs.size(); at < end; ++at) {
      const std::span<const RegexEdge> ours = terms.edges(pairs[at].first);
      const std::span<const RegexEdge> theirs = terms.edges(pairs[at].second);
      terms.spend_on_step(1 + ours.size());
      if (ours.size() != theirs.size() || pairs.size() > most_pairs || terms.exhausted())
        return false;
      for (std::size_t edge = 0; edge < ours.size(); ++edge) {
        const RegexEdge a = ours[edge];
        const RegexEdge b = theirs[edge];
        if (a.low != b.low || a.high != b.high) return false;
        if (a.target == b.target || !seen.insert(Memo::key(a.target, b.target))) continue;
        if (!terms.is_relaxed_whole(a.target) || !terms.is_relaxed_whole(b.target) ||
            terms.without_maxima(a.target) != terms.without_maxima(b.target)) {
          return false;
        }
        pairs.emplace_back(a.target, b.target);
      }
    }
  }
  return true;
}

/// A lexeme that groups short tokens as this one does. Itself, unless it has a long count.
inline Lexeme stand_in_for(Lexemes& terms, Lexeme lexeme) {
  if (terms.is_inside_char(lexeme)) return lexeme;
  const Lexeme relaxed = terms.relax(lexeme, short_token, false);
  const bool serves = relaxed != lexeme && terms.is_relaxed_whole(lexeme) &&
                      terms.without_maxima(lexeme) == terms.without_maxima(relaxed) &&
                      end_alike(terms, lexeme, relaxed);
  return serves ? relaxed : lexeme;
}

}  // namespace tokendraw::detail
