#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/rule_set.hpp"

namespace tokendraw::detail {

/// Prepares rules for `RuleMachine`: finds their costs, drops those that derive no text, puts the
/// regular ones in the place of their symbols, and makes every symbol stand for a non-empty text.
class RuleSimplifier {
 public:
  RuleSimplifier(Regexes& regexes, RuleSet& rules)
      : rx_{regexes},
        rules_{rules},
        used_by_(rules.bodies.size()),
        stand_ins_(rules.bodies.size()) {}

  void run() {
    order_rules();
    find_costs();
    for (const std::uint32_t rule : order_) {
      const Cost cost = rules_.costs[rule];
      stand_ins_[rule] = cost == no_text ? Regexes::nothing : rx_.symbol(rule);
    }
    for (const std::uint32_t rule : order_) inline_if_regular(rule);
    for (const std::uint32_t rule : order_) {
      if (rules_.costs[rule] == 0 && !rx_.is_nullable(stand_ins_[rule])) {
        stand_ins_[rule] = rx_.either(stand_ins_[rule], Regexes::empty_text);
      }
    }
    for (const std::uint32_t rule : order_) rules_.bodies[rule] = substitute(rules_.bodies[rule]);
    rules_.start = substitute(rules_.start);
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
      rx_.spend(1);
      if (!rx_.facts(part).has_symbols || !seen.insert(part)) continue;
      if (rx_.kind(part) == TermKind::symbol && rx_.value(part) < RuleSet::first_token) {
        found.push_back(rx_.value(part));
      }
      pending.insert(pending.end(), rx_.links(part).begin(), rx_.links(part).end());
    }
    return found;
  }

  /// The rules that the start can reach, each after those that it uses, cycles aside.
  void order_rules() {
    std::vector<bool> opened(rules_.bodies.size());
    std::vector<std::pair<std::uint32_t, bool>> stack;
    for (const std::uint32_t rule : rules_in(rules_.start)) stack.emplace_back(rule, false);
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

  void find_costs() {
    rules_.costs.assign(rules_.bodies.size(), no_text);
    CostMeter cost_of{rx_, rules_.costs};
    std::vector<std::size_t> places(rules_.bodies.size());
    std::vector<bool> queued(rules_.bodies.size(), true);
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> queue;
    for (std::size_t place = 0; place < order_.size(); ++place) {
      places[order_[place]] = place;
      queue.push(place);
    }
    while (!queue.empty() && !rx_.exhausted()) {
      const std::uint32_t rule = order_[queue.top()];
      queue.pop();
      queued[rule] = false;
      const Cost body = cost_of(rules_.bodies[rule]);
      const Cost cost = body == 0 ? 0 : add_costs(body, 1);
      if (cost >= rules_.costs[rule]) continue;
      rules_.costs[rule] = cost;
      rx_.spend(used_by_[rule].size());
      for (const std::uint32_t user : used_by_[rule]) {
        if (!queued[user]) queue.push(places[user]);
        queued[user] = true;
      }
    }
  }

  std::vector<Regex> parts_of(Regex chain) {
    std::vector<Regex> parts;
    for (; rx_.kind(chain) == TermKind::concat && rx_.facts(chain).has_symbols;
         chain = rx_.link(chain, 1)) {
      parts.push_back(rx_.link(chain));
    }
    parts.push_back(chain);
    return parts;
  }

  std::vector<Regex> choices_of(Regex either) {
    return {rx_.links(either).begin(), rx_.links(either).end()};
  }

  Regex substitute(Regex regex) {
    if (!rx_.facts(regex).has_symbols || rx_.exhausted()) return regex;
    if (rx_.kind(regex) == TermKind::symbol) {
      return rx_.value(regex) < RuleSet::first_token ? stand_ins_[rx_.value(regex)] : regex;
    }
    if (rx_.kind(regex) == TermKind::repeat) {
      const Regex body = substitute(rx_.link(regex));
      return rx_.repeat(body, rx_.value(regex, 0), rx_.value(regex, 1));
    }
    const bool is_chain = rx_.kind(regex) == TermKind::concat;
    std::vector<Regex> parts = is_chain ? parts_of(regex) : choices_of(regex);
    for (Regex& part : parts) part = substitute(part);
    return is_chain ? rx_.sequence(parts) : rx_.either(std::move(parts));
  }

  Recursion split(Regex regex, Regex self, bool at_end) {
    if (regex == self) return {Regexes::empty_text, Regexes::nothing};
    if (!rx_.facts(regex).has_symbols || rx_.exhausted()) return {Regexes::nothing, regex};
    if (rx_.kind(regex) == TermKind::repeat && rx_.value(regex, 1) == 1) {
      const Recursion once = split(rx_.link(regex), self, at_end);
      return {once.loop, rx_.either(once.rest, Regexes::empty_text)};
    }
    if (rx_.kind(regex) == TermKind::concat) {
      std::vector<Regex> parts = parts_of(regex);
      Regex& edge = at_end ? parts.back() : parts.front();
      const Recursion inner = split(edge, self, at_end);
      edge = inner.loop;
      const Regex loop = rx_.sequence(parts);
      edge = inner.rest;
      return {loop, rx_.sequence(parts)};
    }
    if (rx_.kind(regex) != TermKind::either) return {Regexes::nothing, regex};
    std::vector<Regex> loops;
    std::vector<Regex> rests;
    for (const Regex choice : choices_of(regex)) {
      const Recursion inner = split(choice, self, at_end);
      loops.push_back(inner.loop);
      rests.push_back(inner.rest);
    }
    return {rx_.either(std::move(loops)), rx_.either(std::move(rests))};
  }

  /// Arden's rule: `a ::= x a | y` is `x* y`, and `a ::= a x | y` is `y x*`.
  Regex without_recursion(Regex body, Regex self) {
    const Recursion right = split(body, self, true);
    const Recursion left = split(right.rest, self, false);
    return rx_.concat(rx_.repeat(right.loop, 0, Regexes::unbounded),
                      rx_.concat(left.rest, rx_.repeat(left.loop, 0, Regexes::unbounded)));
  }

  void inline_if_regular(std::uint32_t rule) {
    if (rules_.costs[rule] == no_text) return;
    Regex body = substitute(rules_.bodies[rule]);
    const std::vector<std::uint32_t> used = rules_in(body);
    if (used == std::vector{rule}) body = without_recursion(body, rx_.symbol(rule));
    const RegexFacts known = rx_.facts(body);
    if (!rules_in(body).empty()) return;
    if (known.size <= max_inlined_size && known.depth <= max_inlined_depth) stand_ins_[rule] = body;
  }

  Regexes& rx_;
  RuleSet& rules_;
  std::vector<std::uint32_t> order_;
  std::vector<std::vector<std::uint32_t>> used_by_;
  std::vector<Regex> stand_ins_;
};

}  // namespace tokendraw::detail
