#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/least_first.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"

namespace tokendraw::detail {

/// Prepares rules for `RuleMachine`: finds their costs, drops those that derive no text, puts the
/// regular ones in the place of their symbols, and makes every symbol stand for a non-empty text.
///
/// With `root ::= word ("," root)?` and `word ::= [a-z]+`, both are regular, and the start becomes
/// the regex `([a-z]+",")* [a-z]+`. The more is inlined, the more tokens stay inside one lexeme,
/// whose masks come ready. It costs a few passes over the rules, more where they form cycles.
class RuleSimplifier {
 public:
  RuleSimplifier(Regexes& terms, RuleSet& rules)
      : terms_{terms},
        rules_{rules},
        used_by_(rules.bodies.size()),
        stand_ins_(rules.bodies.size()) {}

  void run() {
    order_rules();
    find_costs();
    for (const std::uint32_t rule : order_) {
      const Cost cost = rules_.costs[rule];
      stand_ins_[rule] = cost == no_text ? Regexes::nothing : terms_.symbol(rule);
    }
    for (const std::uint32_t rule : order_) inline_if_regular(rule);
    // A rule's empty text moves out to where the rule is used.
    for (const std::uint32_t rule : order_) {
      if (rules_.costs[rule] == 0 && !terms_.is_nullable(stand_ins_[rule])) {
        stand_ins_[rule] = terms_.either(stand_ins_[rule], Regexes::empty_text);
      }
    }
    for (const std::uint32_t rule : order_) rules_.bodies[rule] = substitute(rules_.bodies[rule]);
    for (Regex& start : rules_.starts) start = substitute(start);
  }

 private:
  /// Larger rules stay symbols, or a few short rules could spell a regex of any size.
  static constexpr std::uint32_t max_inlined_size = 4096;
  static constexpr std::uint32_t max_inlined_depth = 64;

  /// A regex as `loop self | rest`, or the mirror of that.
  struct Recursion {
    Regex loop = Regexes::nothing;
    Regex rest = Regexes::nothing;
  };

  std::vector<std::uint32_t> rules_in(Regex regex) {
    std::vector<std::uint32_t> found;
    Memo seen;
    for (std::vector<Regex> pending{regex}; !pending.empty();) {
      const Regex part = pending.back();
      pending.pop_back();
      terms_.spend(1);
      if (!terms_.facts(part).has_symbols || !seen.insert(part)) continue;
      if (terms_.kind(part) == TermKind::symbol && RuleSet::is_rule(terms_.value(part))) {
        found.push_back(terms_.value(part));
      }
      pending.insert(pending.end(), terms_.links(part).begin(), terms_.links(part).end());
    }
    return found;
  }

  /// The rules that a start can reach, each after those that it uses, cycles aside.
  void order_rules() {
    std::vector<bool> opened(rules_.bodies.size());
    std::vector<std::pair<std::uint32_t, bool>> stack;
    for (const Regex start : rules_.starts) {
      for (const std::uint32_t rule : rules_in(start)) stack.emplace_back(rule, false);
    }
    while (!stack.empty()) {
      const auto [rule, closing] = stack.back();
      stack.pop_back();
      if (closing) order_.push_back(rule);
      if (opened[rule]) continue;
      opened[rule] = true;
      stack.emplace_back(rule, true);
      for (const std::uint32_t used : rules_in(rules_.bodies[rule])) {
        used_by_[used].push_back(rule);
        stack.emplace_back(used, false);
      }
    }
  }

  /// Lowers the costs until none changes. A rule is tried again when one that it uses gets cheaper.
  void find_costs() {
    rules_.costs.assign(rules_.bodies.size(), no_text);
    std::vector<std::size_t> places(rules_.bodies.size());
    std::vector<bool> queued(rules_.bodies.size(), true);
    LeastFirst queue;
    for (std::size_t place = 0; place < order_.size(); ++place) {
      places[order_[place]] = place;
      queue.push(place);
    }
    while (!queue.empty() && !terms_.exhausted()) {
      const std::uint32_t rule = order_[queue.pop()];
      queued[rule] = false;
      Cost body = rules_.cost_of(terms_, rules_.bodies[rule]);
      // A regex with conditions may seem free, though it does not match the empty text.
      const RegexFacts known = terms_.facts(rules_.bodies[rule]);
      if (body == 0 && known.needs_search && known.nullable != before_any) body = byte_cost;
      const Cost cost = body == 0 ? 0 : add_costs(body, 1);
      if (cost >= rules_.costs[rule]) continue;
      rules_.costs[rule] = cost;
      terms_.spend(used_by_[rule].size());
      for (const std::uint32_t user : used_by_[rule]) {
        if (!queued[user]) queue.push(places[user]);
        queued[user] = true;
      }
    }
  }

  /// The links of a chain. Its end that has no symbols stays in one piece.
  std::vector<Regex> parts_of(Regex chain) {
    std::vector<Regex> parts;
    while (terms_.kind(chain) == TermKind::concat && terms_.facts(chain).has_symbols) {
      parts.push_back(terms_.link(chain));
      chain = terms_.link(chain, 1);
    }
    parts.push_back(chain);
    return parts;
  }

  std::vector<Regex> choices_of(Regex either) {
    return {terms_.links(either).begin(), terms_.links(either).end()};
  }

  /// Puts the stand-in of each rule in the place of its symbol.
  Regex substitute(Regex regex) {
    if (!terms_.facts(regex).has_symbols || terms_.exhausted()) return regex;
    if (terms_.kind(regex) == TermKind::symbol) {
      return RuleSet::is_rule(terms_.value(regex)) ? stand_ins_[terms_.value(regex)] : regex;
    }
    if (terms_.kind(regex) == TermKind::repeat) {
      const Regex body = substitute(terms_.link(regex));
      return terms_.repeat(body, terms_.value(regex, 0), terms_.value(regex, 1));
    }
    const bool is_chain = terms_.kind(regex) == TermKind::concat;
    std::vector<Regex> parts = is_chain ? parts_of(regex) : choices_of(regex);
    for (Regex& part : parts) part = substitute(part);
    return is_chain ? terms_.sequence(parts) : terms_.either(std::move(parts));
  }

  /// Parts the texts that end with `self`, or begin with it, from the rest.
  Recursion split(Regex regex, Regex self, bool at_end) {
    if (regex == self) return {Regexes::empty_text, Regexes::nothing};
    if (!terms_.facts(regex).has_symbols || terms_.exhausted()) return {Regexes::nothing, regex};
    if (terms_.kind(regex) == TermKind::repeat && terms_.value(regex, 1) == 1) {
      const Recursion once = split(terms_.link(regex), self, at_end);
      return {once.loop, terms_.either(once.rest, Regexes::empty_text)};
    }
    if (terms_.kind(regex) == TermKind::concat) {
      std::vector<Regex> parts = parts_of(regex);
      Regex& edge = at_end ? parts.back() : parts.front();
      const Recursion inner = split(edge, self, at_end);
      edge = inner.loop;
      const Regex loop = terms_.sequence(parts);
      edge = inner.rest;
      return {loop, terms_.sequence(parts)};
    }
    if (terms_.kind(regex) != TermKind::either) return {Regexes::nothing, regex};
    std::vector<Regex> loops;
    std::vector<Regex> rests;
    for (const Regex choice : choices_of(regex)) {
      const Recursion inner = split(choice, self, at_end);
      loops.push_back(inner.loop);
      rests.push_back(inner.rest);
    }
    return {terms_.either(std::move(loops)), terms_.either(std::move(rests))};
  }

  /// Arden's rule: `a ::= x a | y` is `x* y`, and `a ::= a x | y` is `y x*`.
  Regex without_recursion(Regex body, Regex self) {
    const Recursion right = split(body, self, true);
    const Recursion left = split(right.rest, self, false);
    return terms_.concat(terms_.repeat(right.loop, 0, Regexes::unbounded),
                         terms_.concat(left.rest, terms_.repeat(left.loop, 0, Regexes::unbounded)));
  }

  void inline_if_regular(std::uint32_t rule) {
    if (rules_.costs[rule] == no_text) return;
    Regex body = substitute(rules_.bodies[rule]);
    const std::vector<std::uint32_t> used = rules_in(body);
    if (used.size() == 1 && used[0] == rule) body = without_recursion(body, terms_.symbol(rule));
    const RegexFacts known = terms_.facts(body);
    // A search for a text that meets conditions cannot pass through symbols.
    if (!rules_in(body).empty() || known.needs_search) return;
    if (known.size <= max_inlined_size && known.depth <= max_inlined_depth) stand_ins_[rule] = body;
  }

  Regexes& terms_;
  RuleSet& rules_;
  std::vector<std::uint32_t> order_;
  std::vector<std::vector<std::uint32_t>> used_by_;
  std::vector<Regex> stand_ins_;  // by rule: its symbol, its inlined body, or `nothing`
};

}  // namespace tokendraw::detail
