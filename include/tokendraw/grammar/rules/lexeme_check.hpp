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
/// Saved bytes may be forged, so each term is built again from its links, and must come out the
/// same.
class LexemeCheck {
 public:
  LexemeCheck(Lexemes& terms, const RuleSet& rules) : terms_{terms}, rules_{rules} {
    std::uint32_t deepest = 0;
    for (const Regex start : rules.starts) deepest = (std::max)(deepest, terms_.facts(start).depth);
    for (const Regex body : rules.bodies) deepest = (std::max)(deepest, terms_.facts(body).depth);
    // A derivative wraps each level of its regex in at most a few more.
    max_depth_ = 4 * deepest + 32;
  }

  /// Whether the term is in normal form and fits the rules. Its links are known to be sound.
  [[nodiscard]] bool is_sound_part(Term term) const {
    const RegexFacts known = terms_.facts(term);
    if (terms_.exhausted() || known.depth > max_depth_) return false;
    if (known.has_symbols && known.needs_search) return false;
    const std::vector<Regex> links{terms_.links(term).begin(), terms_.links(term).end()};
    const auto is_regex = [&](Term link) {
      return terms_.kind(link) < TermKind::inside_char || terms_.kind(link) == TermKind::after;
    };
    return std::all_of(links.begin(), links.end(), is_regex) && is_normal(term, links);
  }

  /// Whether a sound term can be all that is left of a rule.
  [[nodiscard]] bool can_run(Term term) const {
    if (terms_.kind(term) > TermKind::inside_char || terms_.facts(term).asserts) return false;
    if (terms_.is_inside_char(term)) return !terms_.front(term).bytes.empty();
    return terms_.is_live(term);
  }

 private:
  [[nodiscard]] bool is_known_symbol(std::uint32_t id) const {
    if (RuleSet::is_rule(id)) return rules_.derives_text(id);
    return id - RuleSet::first_token < rules_.tokens.size();
  }

  [[nodiscard]] bool is_normal_set(Term term) const {
    const Terms::Words bounds = terms_.values(term);
    if (!std::is_sorted(bounds.begin(), bounds.end()) || bounds.back() > max_code_point)
      return false;
    CharSet set;
    for (std::size_t at = 0; at < bounds.size(); at += 2) set.add(bounds[at], bounds[at + 1]);
    return terms_.chars(set) == term;
  }

  [[nodiscard]] bool is_begun_char(Term term) const {
    const std::string bytes = terms_.unfinished(term);
    return !bytes.empty() && read_utf8(bytes).kind == Utf8Char::unfinished;
  }

  /// Whether building the term from its links gives the term itself.
  [[nodiscard]] bool is_normal(Term term, const std::vector<Regex>& links) const {
    switch (terms_.kind(term)) {
      case TermKind::nothing:
      case TermKind::empty_text: return true;
      case TermKind::chars: return is_normal_set(term);
      case TermKind::symbol: return is_known_symbol(terms_.value(term));
      case TermKind::concat: return terms_.concat(links[0], links[1]) == term;
      case TermKind::either: return terms_.either(links) == term;
      case TermKind::both: return terms_.both(links) == term;
      case TermKind::complement: return terms_.complement(links[0]) == term;
      case TermKind::repeat:
        return terms_.repeat(links[0], terms_.value(term, 0), terms_.value(term, 1)) == term;
      case TermKind::ahead: return terms_.ahead(links[0]) == term;
      case TermKind::behind: return terms_.value(term) <= before_any;
      case TermKind::after: return terms_.after(links[0], terms_.value(term) != 0) == term;
      case TermKind::scope:
        return std::has_single_bit(terms_.value(term)) && terms_.value(term) <= before_other &&
               terms_.scope(links[0], static_cast<Before>(terms_.value(term))) == term;
      case TermKind::inside_char: return is_begun_char(term);
      default: return false;
    }
  }

  Lexemes& terms_;
  const RuleSet& rules_;
  std::uint32_t max_depth_;
};

}  // namespace tokendraw::detail
