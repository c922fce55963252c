#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/rules/lexemes.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"

namespace tokendraw::detail {

/// Keys with the least first; among equals, the first that came.
template <class Key>
class LeastFirst {
 public:
  void push(const Key& key, std::size_t index) { queue_.emplace(key, index); }
  [[nodiscard]] bool empty() const { return queue_.empty(); }

  std::size_t pop() {
    const std::size_t index = queue_.top().second;
    queue_.pop();
    return index;
  }

 private:
  using Entry = std::pair<Key, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
};

/// Spells a shortest text of a lexeme.
class ShortestText {
 public:
  /// `token_for` has a token that each token symbol takes.
  ShortestText(Lexemes& lexemes, const RuleSet& rules, std::span<const Token> token_for)
      : rx_{lexemes}, rules_{rules}, token_for_{token_for}, meter_{lexemes, rules.costs} {}

  Cost cost(Lexeme lexeme) {
    if (!rx_.is_inside_char(lexeme)) return cost_of_regex(lexeme);
    const RegexEdge edge = finish_char(lexeme);
    const auto missing =
        static_cast<std::size_t>(utf8_size(edge.low)) - rx_.unfinished(lexeme).size();
    return add_costs(missing * byte_cost, cost_of_regex(edge.target));
  }

  /// False if the completion grows too long.
  bool append(Lexeme lexeme, Completion& out) {
    if (rx_.is_inside_char(lexeme)) {
      const RegexEdge edge = finish_char(lexeme);
      if (edge.target == Regexes::nothing) return false;
      std::string whole;
      append_utf8(whole, edge.low);
      out.bytes.append(whole, rx_.unfinished(lexeme).size());
      lexeme = edge.target;
    }
    if (cost_of_regex(lexeme) / byte_cost > Completion::max_bytes) return false;
    if (rx_.facts(lexeme).needs_search) lexeme = search(lexeme, out.bytes);
    for (std::vector<Regex> stack{lexeme}; !stack.empty();) {
      if (rx_.exhausted() || out.size() > Completion::max_bytes) return false;
      const Regex part = stack.back();
      stack.pop_back();
      // Rules that may be empty add nothing to the size, so only the work bounds them.
      if (rx_.facts(part).has_symbols) rx_.spend(1);
      rx_.spend_on_step(1);
      if (!rx_.is_nullable(part)) expand(part, stack, out);
    }
    return true;
  }

  [[nodiscard]] std::size_t memory() const { return costs_.memory(); }

 private:
  Cost cost_of_regex(Regex regex) {
    if (costs_[regex] == 0) costs_[regex] = meter_(regex);
    return costs_[regex];
  }

  /// Of the characters with the fewest bytes, one that vocabularies spell well.
  static char32_t plainest(std::span<const std::uint32_t> bounds) {
    for (const CharRange liked : {CharRange{'a', 'z'}, {'0', '9'}, {'A', 'Z'}, {' ', '~'}}) {
      for (std::size_t at = 0; at < bounds.size() && bounds[at] <= liked.high; at += 2) {
        if (bounds[at + 1] >= liked.low) return std::max<char32_t>(bounds[at], liked.low);
      }
    }
    return bounds[0];
  }

  /// The cheapest way to end an unfinished character, as an edge whose `low` is that character.
  RegexEdge finish_char(Lexeme lexeme) {
    const Utf8Char begun = read_utf8(rx_.unfinished(lexeme));
    RegexEdge best{begun.low, begun.low, Regexes::nothing};
    for (const RegexEdge& edge : rx_.edges_from(rx_.link(lexeme), begun.low)) {
      if (edge.low > begun.high) break;
      rx_.spend_on_step(1);
      if (!rx_.is_live(edge.target) || cost_of_regex(edge.target) >= cost_of_regex(best.target)) {
        continue;
      }
      best = {std::max(edge.low, begun.low), edge.high, edge.target};
    }
    return best;
  }

  void expand(Regex part, std::vector<Regex>& stack, Completion& out) {
    switch (rx_.kind(part)) {
      case TermKind::chars: return append_utf8(out.bytes, plainest(rx_.values(part)));
      case TermKind::concat:
        stack.insert(stack.end(), {rx_.link(part, 1), rx_.link(part, 0)});
        return;
      case TermKind::repeat:
        if (cost_of_regex(part) > 0) stack.insert(stack.end(), rx_.value(part), rx_.link(part));
        return;
      case TermKind::symbol:
        if (rx_.value(part) < RuleSet::first_token) {
          return stack.push_back(rules_.bodies[rx_.value(part)]);
        }
        return out.add_token(token_for_[rx_.value(part) - RuleSet::first_token]);
      case TermKind::either: {
        const Terms::Words choices = rx_.links(part);
        const auto cheaper = [&](Regex a, Regex b) { return cost_of_regex(a) < cost_of_regex(b); };
        rx_.spend(choices.size() / 8);
        return stack.push_back(*std::min_element(choices.begin(), choices.end(), cheaper));
      }
      default: return;
    }
  }

  /// A*: appends the way to a regex whose shape tells the rest, and gives that regex.
  Regex search(Regex start, std::string& out) {
    struct Visit {
      Regex regex;
      char32_t code;
      std::size_t parent;
      Count bytes;
    };
    std::vector<Visit> visits{{start, 0, 0, 0}};
    LeastFirst<std::pair<Count, Count>> queue;
    queue.push({0, 0}, 0);
    for (Memo seen; !queue.empty() && !rx_.exhausted();) {
      std::size_t at = queue.pop();
      const Visit visit = visits[at];
      if (!seen.insert(visit.regex)) continue;
      if (rx_.is_nullable(visit.regex) || !rx_.facts(visit.regex).needs_search) {
        std::vector<char32_t> codes;
        for (; at != 0; at = visits[at].parent) codes.push_back(visits[at].code);
        for (; !codes.empty(); codes.pop_back()) append_utf8(out, codes.back());
        return visit.regex;
      }
      for (const RegexEdge& edge : rx_.edges(visit.regex)) {
        rx_.spend(2);
        const char32_t code = plainest(std::array<std::uint32_t, 2>{edge.low, edge.high});
        const Count bytes = visit.bytes + utf8_size(code);
        const Count oddness = code < ' ' ? 1 : 0;
        queue.push({bytes + rx_.facts(edge.target).min_bytes, oddness - 2 * bytes}, visits.size());
        visits.push_back({edge.target, code, at, bytes});
      }
    }
    return Regexes::nothing;
  }

  Lexemes& rx_;
  const RuleSet& rules_;
  std::span<const Token> token_for_;
  CostMeter meter_;
  PerTerm<Cost> costs_;
};

}  // namespace tokendraw::detail
