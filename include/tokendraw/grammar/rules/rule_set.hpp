#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"

namespace tokendraw::detail {

/// A token that a grammar names, by id or by its name or text.
struct TokenSymbol {
  std::optional<Token> id;
  std::string name;
  bool negated = false;
};

/// The size of a shortest text: its bytes, and below them the rules that it takes, so that a cycle
/// of rules is never as cheap as the way out of it.
using Cost = std::uint64_t;

inline constexpr Cost byte_cost = Cost{1} << 22;
inline constexpr Cost huge_cost = Cost{1} << 60;
inline constexpr Cost no_text = ~Cost{0};

inline Cost add_costs(Cost a, Cost b) {
  return a == no_text || b == no_text ? no_text : std::min(a + b, huge_cost);
}

/// A context-free grammar. Each rule is a regex over characters and symbols, and a lone regex is a
/// grammar with no rules.
struct RuleSet {
  /// Symbols from here up are tokens; those below are rules.
  static constexpr std::uint32_t first_token = 1U << 28;

  Regex start = Regexes::nothing;
  std::vector<Regex> bodies;
  std::vector<Cost> costs;
  std::vector<TokenSymbol> tokens;

  /// False too for a number that is no rule, and for a rule that the start cannot reach.
  [[nodiscard]] bool derives_text(std::uint32_t rule) const {
    return rule < costs.size() && costs[rule] != no_text;
  }
};

/// The cost of a regex, from the costs of the rules.
class CostMeter {
 public:
  CostMeter(Regexes& regexes, std::span<const Cost> rule_costs)
      : rx_{regexes}, rule_costs_{rule_costs} {}

  /// Exact, unless the regex needs a search.
  Cost operator()(Regex regex) {
    Cost total = 0;
    for (; rx_.kind(regex) == TermKind::concat && rx_.facts(regex).has_symbols;
         regex = rx_.link(regex, 1)) {
      total = add_costs(total, (*this)(rx_.link(regex)));
    }
    return add_costs(total, cost_of_last(regex));
  }

 private:
  Cost cost_of_last(Regex regex) {
    rx_.spend(1);
    if (regex == Regexes::nothing || rx_.exhausted()) return no_text;
    if (!rx_.facts(regex).has_symbols) return rx_.facts(regex).min_bytes * byte_cost;
    if (rx_.kind(regex) == TermKind::symbol) {
      return rx_.value(regex) < RuleSet::first_token ? rule_costs_[rx_.value(regex)] : byte_cost;
    }
    if (rx_.is_nullable(regex)) return 0;
    if (rx_.kind(regex) == TermKind::repeat) {
      const Cost once = (*this)(rx_.link(regex));
      if (once == no_text) return no_text;
      return once > huge_cost / rx_.value(regex) ? huge_cost : once * rx_.value(regex);
    }
    Cost least = no_text;
    for (const Regex choice : rx_.links(regex)) least = std::min(least, (*this)(choice));
    return least;
  }

  Regexes& rx_;
  std::span<const Cost> rule_costs_;
};

}  // namespace tokendraw::detail
