#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tokendraw/grammar/base/token_symbol.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"

namespace tokendraw::detail {

/// The size of a shortest text. The high bits count its bytes, and the low bits the rules that it
/// takes, so that a cycle of rules is never as cheap as the way out of it.
using Cost = std::uint64_t;

inline constexpr Cost byte_cost = Cost{1} << 22;
inline constexpr Cost huge_cost = Cost{1} << 60;  ///< Sums stop here.
inline constexpr Cost no_text = ~Cost{0};

inline Cost add_costs(Cost a, Cost b) {
  return a == no_text || b == no_text ? no_text : (std::min)(a + b, huge_cost);
}

/// A context-free grammar. Each rule is a regex over characters and symbols, and a lone regex is a
/// grammar with no rules.
struct RuleSet {
  /// Symbols from here up are tokens; those below are rules.
  static constexpr std::uint32_t first_token = 1U << 28;

  static bool is_rule(std::uint32_t symbol) { return symbol < first_token; }

  /// False too for a number that is no rule, and for a rule that no start can reach.
  [[nodiscard]] bool derives_text(std::uint32_t rule) const {
    return rule < costs.size() && costs[rule] != no_text;
  }

  /// The cost of a regex, from `costs` as they stand. Exact, unless the regex needs a search.
  Cost cost_of(Regexes& terms, Regex regex) const {
    Cost total = 0;
    while (terms.kind(regex) == TermKind::concat && terms.facts(regex).has_symbols) {
      total = add_costs(total, cost_of(terms, terms.link(regex)));
      regex = terms.link(regex, 1);
    }
    return add_costs(total, cost_of_last(terms, regex));
  }

  std::vector<Regex> starts;        ///< One, or one for each part of a composed grammar.
  std::vector<Regex> bodies;        ///< By rule.
  std::vector<Cost> costs;          ///< By rule.
  std::vector<TokenSymbol> tokens;  ///< By symbol, less `first_token`.

 private:
  /// For the last link of a chain, which is no chain with symbols itself.
  Cost cost_of_last(Regexes& terms, Regex regex) const {
    terms.spend(1);
    if (regex == Regexes::nothing || terms.exhausted()) return no_text;
    if (!terms.facts(regex).has_symbols) return terms.facts(regex).min_bytes * byte_cost;
    if (terms.kind(regex) == TermKind::symbol) {
      return is_rule(terms.value(regex)) ? costs[terms.value(regex)] : byte_cost;
    }
    if (terms.is_nullable(regex)) return 0;
    if (terms.kind(regex) == TermKind::repeat) {
      const Cost once = cost_of(terms, terms.link(regex));
      if (once == no_text) return no_text;
      return once > huge_cost / terms.value(regex) ? huge_cost : once * terms.value(regex);
    }
    Cost least = no_text;
    for (const Regex choice : terms.links(regex)) least = (std::min)(least, cost_of(terms, choice));
    return least;
  }
};

}  // namespace tokendraw::detail
