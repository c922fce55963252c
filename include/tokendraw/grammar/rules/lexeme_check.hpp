#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tokendraw/grammar/rules/lexemes.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"

namespace tokendraw::detail {

/// Holds the terms of a saved state to what the engine takes for granted of its own lexemes.
class LexemeCheck {
 public:
  LexemeCheck(Lexemes& lexemes, const RuleSet& rules) : rx_{lexemes}, rules_{rules} {
    std::uint32_t deepest = rx_.facts(rules.start).depth;
    for (const Regex body : rules.bodies) deepest = std::max(deepest, rx_.facts(body).depth);
    // A derivative wraps each level of its regex in at most a few more.
    max_depth_ = 4 * deepest + 32;
  }

  /// Whether the term is in normal form and fits the rules. Its links are known to be sound.
  [[nodiscard]] bool is_sound_part(Term term) const {
    const RegexFacts known = rx_.facts(term);
    if (rx_.exhausted() || known.depth > max_depth_) return false;
    if (known.has_symbols && known.needs_search) return false;
    const std::vector<Regex> links{rx_.links(term).begin(), rx_.links(term).end()};
    const auto is_regex = [&](Term link) { return rx_.kind(link) < TermKind::inside_char; };
    return std::all_of(links.begin(), links.end(), is_regex) && is_normal(term, links);
  }

  /// Whether a sound term can be all that is left of a rule.
  [[nodiscard]] bool can_run(Term term) const {
    if (rx_.kind(term) > TermKind::inside_char || rx_.facts(term).asserts) return false;
    if (rx_.is_inside_char(term)) return !rx_.front(term).bytes.empty();
    return rx_.is_live(term);
  }

 private:
  [[nodiscard]] bool is_known_symbol(std::uint32_t id) const {
    return id < RuleSet::first_token ? rules_.derives_text(id)
                                     : id - RuleSet::first_token < rules_.tokens.size();
  }

  [[nodiscard]] bool is_normal_set(Term term) const {
    const Terms::Words bounds = rx_.values(term);
    if (!std::is_sorted(bounds.begin(), bounds.end()) || bounds.back() > max_code_point)
      return false;
    CharSet set;
    for (std::size_t at = 0; at < bounds.size(); at += 2) set.add(bounds[at], bounds[at + 1]);
    return rx_.chars(set) == term;
  }

  [[nodiscard]] bool is_begun_char(Term term) const {
    const std::string bytes = rx_.unfinished(term);
    return !bytes.empty() && read_utf8(bytes).kind == Utf8Char::unfinished;
  }

  /// Whether building the term from its links gives the term itself.
  [[nodiscard]] bool is_normal(Term term, const std::vector<Regex>& links) const {
    switch (rx_.kind(term)) {
      case TermKind::nothing:
      case TermKind::empty_text: return true;
      case TermKind::chars: return is_normal_set(term);
      case TermKind::symbol: return is_known_symbol(rx_.value(term));
      case TermKind::concat: return rx_.concat(links[0], links[1]) == term;
      case TermKind::either: return rx_.either(links) == term;
      case TermKind::both: return rx_.both(links) == term;
      case TermKind::complement: return rx_.complement(links[0]) == term;
      case TermKind::repeat:
        return rx_.repeat(links[0], rx_.value(term, 0), rx_.value(term, 1)) == term;
      case TermKind::ahead: return rx_.ahead(links[0]) == term;
      case TermKind::behind: return rx_.value(term) <= before_any;
      case TermKind::scope:
        return std::has_single_bit(rx_.value(term)) && rx_.value(term) <= before_other &&
               rx_.scope(links[0], static_cast<Before>(rx_.value(term))) == term;
      case TermKind::inside_char: return is_begun_char(term);
      default: return false;
    }
  }

  Lexemes& rx_;
  const RuleSet& rules_;
  std::uint32_t max_depth_;
};

}  // namespace tokendraw::detail
