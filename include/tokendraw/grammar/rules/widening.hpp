#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/lexemes.hpp"

namespace tokendraw::detail {

/// A count that a text of so many characters can feel is never lifted.
inline constexpr std::uint8_t least_relaxed_length = 20;

/// Lifts the counts of a lexeme that only long tokens can feel. Each step through `.{0,100}` is a
/// new state, but all of them widen to `.*`, whose tokens are found once.
class Widening {
 public:
  Widening(Lexemes& terms, Lexeme lexeme) : wider{lexeme}, terms_{terms} {
    const RegexFacts known = terms.facts(lexeme);
    if (known.needs_search || terms.is_inside_char(lexeme) || known.size > most_parts) return;
    // Parts that become equal are folded, which can make a new count.
    for (Lexeme next = widen(wider); next != wider && !terms.exhausted(); next = widen(wider))
      wider = next;
  }

  Lexeme wider;                    ///< It takes all that the lexeme does.
  std::uint8_t same_length = 254;  ///< On texts of up to so many characters the two agree.

 private:
  static constexpr std::uint32_t most_parts = 256;
  static constexpr std::uint32_t highest_minimum = 33;

  /// What follows a symbol stays as it is, since exits that differ must not merge.
  Regex widen(Regex regex) {
    if (terms_.facts(regex).largest_count <= 1) return regex;
    std::vector<Regex> parts{terms_.links(regex).begin(), terms_.links(regex).end()};
    if (terms_.kind(regex) == TermKind::either) {
      for (Regex& part : parts) part = widen(part);
      return terms_.either(std::move(parts));
    }
    const bool has_symbols = terms_.facts(parts[0]).has_symbols;
    if (terms_.kind(regex) == TermKind::concat) {
      const Regex head = widen(parts[0]);
      return terms_.concat(head, has_symbols ? parts[1] : widen(parts[1]));
    }
    if (has_symbols) return regex;
    std::uint32_t min = terms_.value(regex, 0);
    std::uint32_t max = terms_.value(regex, 1);
    const std::uint64_t felt =
        std::uint64_t{max} * (std::max)(terms_.facts(parts[0]).min_chars, 1U);
    if (max != Regexes::unbounded && felt >= least_relaxed_length) {
      max = Regexes::unbounded;
      agree_up_to(felt);
    }
    if (min > highest_minimum) {
      min = highest_minimum;
      agree_up_to(min - 1);
    }
    return terms_.repeat(widen(parts[0]), min, max);
  }

  void agree_up_to(std::uint64_t length) {
    same_length = static_cast<std::uint8_t>(std::min<std::uint64_t>(same_length, length));
  }

  Lexemes& terms_;
};

}  // namespace tokendraw::detail
