#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/index/token_class.hpp"
#include "tokendraw/grammar/rules/least_first.hpp"
#include "tokendraw/grammar/rules/lexemes.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"

namespace tokendraw::detail {

/// Spells a shortest text of a lexeme, from which a budget learns how many tokens it must keep.
///
/// Mostly the shape tells: take the cheapest choice, the fewest rounds and a plain character, so
/// `[0-9]{2,}(px|%)` gives `00%`. That is linear in the text. Only a regex with conditions needs a
/// search of its states. The choice among equals reaches masks, so it must never change.
class ShortestText {
 public:
  /// `tokens` has the class of each token symbol.
  ShortestText(Lexemes& terms, const RuleSet& rules, std::span<const TokenClass> tokens)
      : terms_{terms}, rules_{rules}, tokens_{tokens} {}

  Cost cost(Lexeme lexeme) {
    if (!terms_.is_inside_char(lexeme)) return cost_of_regex(lexeme);
    const RegexEdge edge = finish_char(lexeme);
    const auto size = static_cast<std::size_t>(utf8_size(edge.low));
    const std::size_t missing = size - terms_.unfinished(lexeme).size();
    return add_costs(missing * byte_cost, cost_of_regex(edge.target));
  }

  /// False if the completion grows too long.
  bool append(Lexeme lexeme, Completion& out) {
    if (terms_.is_inside_char(lexeme)) {
      const RegexEdge edge = finish_char(lexeme);
      if (edge.target == Regexes::nothing) return false;
      std::string whole;
      append_utf8(whole, edge.low);
      out.bytes.append(whole, terms_.unfinished(lexeme).size());
      lexeme = edge.target;
    }
    if (cost_of_regex(lexeme) / byte_cost > Completion::max_bytes) return false;
    for (std::vector<Regex> stack{lexeme}; !stack.empty();) {
      if (terms_.exhausted() || out.size() > Completion::max_bytes) return false;
      Regex part = stack.back();
      stack.pop_back();
      if (terms_.facts(part).needs_search) part = search(part, out.bytes);
      // Rules that may be empty add nothing to the size, so only the work bounds them.
      if (terms_.facts(part).has_symbols) terms_.spend(1);
      terms_.spend_on_step(1);
      if (!terms_.is_nullable(part)) expand(part, stack, out);
    }
    return true;
  }

  [[nodiscard]] std::size_t memory() const { return costs_.memory(); }

 private:
  Cost cost_of_regex(Regex regex) {
    if (costs_[regex] == 0) costs_[regex] = rules_.cost_of(terms_, regex);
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
    const Utf8Char begun = read_utf8(terms_.unfinished(lexeme));
    RegexEdge best{begun.low, begun.low, Regexes::nothing};
    for (const RegexEdge& edge : terms_.edges_from(terms_.link(lexeme), begun.low)) {
      if (edge.low > begun.high) break;
      terms_.spend_on_step(1);
      if (!terms_.is_live(edge.target) ||
          cost_of_regex(edge.target) >= cost_of_regex(best.target)) {
        continue;
      }
      best = {(std::max)(edge.low, begun.low), edge.high, edge.target};
    }
    return best;
  }

  /// Writes a leaf, or puts on the stack the parts that the shortest text goes through.
  void expand(Regex part, std::vector<Regex>& stack, Completion& out) {
    switch (terms_.kind(part)) {
      case TermKind::chars: return append_utf8(out.bytes, plainest(terms_.values(part)));
      case TermKind::concat:
        stack.push_back(terms_.link(part, 1));
        return stack.push_back(terms_.link(part, 0));
      case TermKind::repeat:
        if (cost_of_regex(part) == 0) return;
        for (auto left = terms_.value(part); left > 0; --left) stack.push_back(terms_.link(part));
        return;
      case TermKind::symbol:
        if (RuleSet::is_rule(terms_.value(part))) {
          return stack.push_back(rules_.bodies[terms_.value(part)]);
        }
        return out.add_token(tokens_[terms_.value(part) - RuleSet::first_token].example());
      case TermKind::either: {
        const Terms::Words choices = terms_.links(part);
        const auto cheaper = [&](Regex a, Regex b) { return cost_of_regex(a) < cost_of_regex(b); };
        terms_.spend(choices.size() / 8);
        return stack.push_back(*std::min_element(choices.begin(), choices.end(), cheaper));
      }
      default: return;
    }
  }

  /// A*: appends the way to a regex whose shape tells the rest, and gives that regex.
  Regex search(Regex start, std::string& out) {
    struct PathEnd {
      Regex regex;
      char32_t code;  // that led here from the parent
      std::size_t parent;
      Count bytes;  // from the start
    };
    std::vector<PathEnd> visits{{start, 0, 0, 0}};
    LeastFirst queue;
    queue.push(0);
    for (Memo seen; !queue.empty() && !terms_.exhausted();) {
      std::size_t at = queue.pop();
      const PathEnd visit = visits[at];
      if (!seen.insert(visit.regex)) continue;
      if (terms_.is_nullable(visit.regex) || !terms_.facts(visit.regex).needs_search) {
        std::vector<char32_t> codes;
        for (; at != 0; at = visits[at].parent) codes.push_back(visits[at].code);
        for (; !codes.empty(); codes.pop_back()) append_utf8(out, codes.back());
        return visit.regex;
      }
      for (const RegexEdge& edge : terms_.edges(visit.regex)) {
        terms_.spend(2);
        const char32_t code = plainest(std::array<std::uint32_t, 2>{edge.low, edge.high});
        const Count bytes = visit.bytes + utf8_size(code);
        const Count least_total = bytes + terms_.facts(edge.target).min_bytes;
        // Among equals, the one furthest along comes first, and a control character last.
        const Count tie_break = (code < ' ' ? 1 : 0) - 2 * bytes;
        queue.push(visits.size(), static_cast<std::uint64_t>(least_total), tie_break);
        visits.push_back({edge.target, code, at, bytes});
      }
    }
    return Regexes::nothing;
  }

  Lexemes& terms_;
  const RuleSet& rules_;
  std::span<const TokenClass> tokens_;
  PerTerm<Cost> costs_;
};

}  // namespace tokendraw::detail
