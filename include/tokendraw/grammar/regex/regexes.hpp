#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/regex/algebra.hpp"
#include "tokendraw/grammar/regex/memo.hpp"

namespace tokendraw::detail {

/// After any character from `low` to `high`, what is left to match is `target`.
struct RegexEdge {
  char32_t low = 0;
  char32_t high = 0;
  Regex target = 0;
};

/// Regexes as lazy automata: a regex is a state, and its derivatives are the next states.
///
/// The derivative by a character is what is left to match after it: that of `ab|ac` by `a` is
/// `b|c`. Characters that are in the same first sets have the same derivative, so a state costs one
/// derivative for each such class, when its edges are first asked for. A look-ahead that is passed
/// becomes a condition on the rest. Conditions can leave a regex with no text at all, which only a
/// search of its states can tell.
class Regexes : public RegexAlgebra {
 public:
  /// Ascending, without surrogates, and none to `nothing`. Good until `forget`.
  std::span<const RegexEdge> edges(Regex regex) {
    if (const std::vector<RegexEdge>* known = edges_.find(regex)) return *known;
    const std::vector<RegexEdge>& found = edges_.add(regex, find_edges(regex));
    edge_bytes_ += found.capacity() * sizeof(RegexEdge) + 16;
    return found;
  }

  /// From now on, of choices such as `.{0,5}|.{0,9}` only the longest stays in a state. The order
  /// of a grammar's threads depends on their terms, so this is for a regex that stands alone.
  void drop_covered_tails() { drops_covered_tails_ = true; }

  /// The edges from the first that reaches `code` or lies above it.
  std::span<const RegexEdge> edges_from(Regex regex, char32_t code) {
    const std::span<const RegexEdge> all = edges(regex);
    const auto below = [code](const RegexEdge& edge) { return edge.high < code; };
    const auto first = std::partition_point(all.begin(), all.end(), below);
    return all.subspan(static_cast<std::size_t>(first - all.begin()));
  }

  /// What is left to match after a symbol.
  Regex after_symbol(Regex regex, std::uint32_t id) {
    ++round_;
    return derive(regex, first_symbol + id, before_nothing);
  }

  /// The terms without links that can come first: sets, symbols and look-behinds. Good until the
  /// next call.
  std::span<const Regex> first_leaves(Regex regex) {
    const std::uint64_t mark = ++last_mark_;
    leaves_.clear();
    for (pending_.assign(1, regex); !pending_.empty();) {
      const Regex part = pending_.back();
      pending_.pop_back();
      spend(1);
      if (std::exchange(notes_[part].mark, mark) == mark) continue;
      if (link_count(part) == 0) {
        leaves_.push_back(part);
      } else if (kind(part) == TermKind::concat && facts(link(part)).min_chars > 0 &&
                 !facts(link(part, 1)).follows_text) {
        pending_.push_back(link(part));
      } else {
        pending_.insert(pending_.end(), links(part).begin(), links(part).end());
      }
    }
    return leaves_;
  }

  /// Whether any text matches. A depth-first search, unless the shape tells.
  bool is_live(Regex regex) {
    if (!facts(regex).needs_search) return regex != nothing;
    if (liveness_[regex] == Liveness::unknown) search(regex);
    return liveness_[regex] == Liveness::live;
  }

 protected:
  /// Drops what was worked out, as is needed once the work ran out. The regexes stay.
  void forget() {
    edges_ = {};
    edge_bytes_ = 0;
    liveness_ = {};
  }

  [[nodiscard]] std::size_t memory() const {
    return RegexAlgebra::memory() + edges_.memory() + edge_bytes_ + notes_.memory() +
           liveness_.memory();
  }

 private:
  /// A symbol is derived by as if it were a character, numbered from here.
  static constexpr char32_t first_symbol = max_code_point + 1;

  enum class Liveness : std::uint8_t { unknown, live, dead };

  /// Keeps a shared part from being worked on once for each path to it.
  struct PartNote {
    std::uint64_t mark = 0;   // of the last traversal that came by
    std::uint64_t round = 0;  // of the character and context for which `derivative` holds
    Regex derivative = 0;
  };

  /// Numbers, each filed under a character. Sorted.
  using ByChar = std::vector<std::pair<char32_t, std::uint64_t>>;

  static Before kind_of(char32_t code) {
    const bool letter = (code | 0x20U) >= 'a' && (code | 0x20U) <= 'z';
    if (letter || (code >= '0' && code <= '9') || code == '_') return before_word;
    return code == '\n' ? before_newline : before_other;
  }

  /// Puts in `points_` the characters at which a first set begins or ends, with its hash added or
  /// taken off. A running sum of these is then a signature of the sets that a character is in.
  void find_boundaries(Regex regex) {
    points_ = {{0, 0}, {first_surrogate, 0}, {last_surrogate + 1, 0}, {first_symbol, 0}};
    const auto add = [&](Regex set) {
      if (kind(set) != TermKind::chars) return;
      const Words bounds = values(set);
      spend(bounds.size());
      for (std::size_t at = 0; at < bounds.size(); at += 2) {
        points_.emplace_back(bounds[at], hash(set).low);
        points_.emplace_back(bounds[at + 1] + 1, 0 - hash(set).low);
      }
    };
    for (const Regex leaf : first_leaves(regex)) add(leaf);
    if (facts(regex).needs_search) {  // Assertions tell these from other characters.
      add(chars(word_chars()));
      add(one_char('\n'));
    }
    std::sort(points_.begin(), points_.end());
  }

  [[nodiscard]] Regex without_scope(Regex regex) const {
    return kind(regex) == TermKind::scope ? link(regex) : regex;
  }

  /// For a long alternation, the place of each choice by its first character, so that a list of
  /// words is read once and not once for each letter. Those with no one first character are filed
  /// under `first_symbol`. Empty for any other regex.
  [[nodiscard]] ByChar index_choices(Regex regex) const {
    constexpr std::size_t fewest_choices = 16;
    ByChar index;
    if (kind(regex) != TermKind::either || link_count(regex) < fewest_choices) return index;
    for (const Regex choice : links(regex)) {
      const Regex head = kind(choice) == TermKind::concat ? link(choice) : choice;
      const bool is_one_char = kind(head) == TermKind::chars && value(head) == values(head).back();
      index.emplace_back(is_one_char ? char32_t{value(head)} : first_symbol, index.size());
    }
    std::sort(index.begin(), index.end());
    return index;
  }

  /// The derivative of a whole state, given its `index_choices`.
  Regex derive_state(Regex regex, const ByChar& index, char32_t code) {
    ++round_;
    if (index.empty()) return derive(regex, code, before_nothing);
    const Regex choices = without_scope(regex);
    const Before before = choices == regex ? before_nothing : static_cast<Before>(value(regex));
    const std::uint64_t mark = ++last_mark_;
    std::vector<Regex> parts;
    for (const char32_t first : {first_symbol, code}) {
      auto filed = std::lower_bound(index.begin(), index.end(), ByChar::value_type{first, 0});
      for (; filed != index.end() && filed->first == first && !exhausted(); ++filed) {
        const Regex choice = link(choices, static_cast<std::size_t>(filed->second));
        derive_choices(choice, code, before, mark, parts);
      }
    }
    return scope_after(parts.size() == 1 ? parts[0] : either(std::move(parts)), code, before);
  }

  /// Puts the derivative of a scope's body by `code` in a scope again.
  Regex scope_after(Regex body, char32_t code, Before before) {
    if (facts(body).follows_text) {
      Memo moved;
      body = move_searches(body, code, before, moved);
    }
    return scope(body, kind_of(code));
  }

  /// Lets the search of each look-behind in the regex read `code`.
  Regex move_searches(Regex regex, char32_t code, Before before, Memo& moved) {
    if (!facts(regex).follows_text || exhausted()) return regex;
    if (const Regex known = moved.find(regex); known != Memo::missing) return known;
    std::vector<Regex> parts{links(regex).begin(), links(regex).end()};
    if (kind(regex) == TermKind::after) parts[0] = derive(parts[0], code, before);
    // A chain may be longer than the call stack is deep.
    while (kind(regex) == TermKind::concat && kind(parts.back()) == TermKind::concat &&
           facts(parts.back()).follows_text) {
      const Regex tail = std::exchange(parts.back(), link(parts.back()));
      parts.push_back(link(tail, 1));
    }
    for (Regex& part : parts) part = move_searches(part, code, before, moved);
    const Regex made = with_parts(regex, std::move(parts));
    moved[regex] = made;
    return made;
  }

  /// A regex of the same kind and values.
  Regex with_parts(Regex regex, std::vector<Regex> parts) {
    switch (kind(regex)) {
      case TermKind::concat: return sequence(parts);
      case TermKind::either: return either(std::move(parts));
      case TermKind::both: return both(std::move(parts));
      case TermKind::complement: return complement(parts[0]);
      case TermKind::repeat: return repeat(parts[0], value(regex, 0), value(regex, 1));
      case TermKind::ahead: return ahead(parts[0]);
      default: return after(parts[0], value(regex) != 0);
    }
  }

  /// Such a choice may end wherever it is alive, so no shortest ending depends on it.
  Regex without_covered_tails(Regex regex) {
    if (!drops_covered_tails_ || kind(regex) != TermKind::either || facts(regex).needs_search)
      return regex;
    std::vector<Regex> choices;
    Regex longest = nothing;
    for (Regex choice : links(regex)) {
      const bool is_tail = kind(choice) == TermKind::repeat && value(choice) == 0 &&
                           kind(link(choice)) == TermKind::chars;
      if (!is_tail || (longest != nothing && link(choice) != link(longest))) {
        choices.push_back(choice);
      } else if (longest == nothing || value(choice, 1) > value(longest, 1)) {
        longest = choice;
      }
    }
    if (choices.size() + 1 >= link_count(regex)) return regex;
    choices.push_back(longest);
    return either(std::move(choices));
  }

  std::vector<RegexEdge> find_edges(Regex regex) {
    find_boundaries(regex);
    const ByChar index = index_choices(without_scope(regex));
    std::vector<RegexEdge> found;
    by_signature_.clear();
    std::uint64_t signature = 0;
    for (std::size_t at = 0; at + 1 < points_.size() && !exhausted(); ++at) {
      signature += points_[at].second;
      const char32_t low = points_[at].first;
      if (low == points_[at + 1].first || is_surrogate(low)) continue;
      if (signature == 0 && !facts(regex).needs_search) continue;
      Regex& target = by_signature_[signature >> 1];
      if (target == Memo::missing) target = without_covered_tails(derive_state(regex, index, low));
      if (target == nothing) continue;
      const bool extends =
          !found.empty() && found.back().target == target && found.back().high + 1 == low;
      if (!extends) found.push_back({low, low, target});
      found.back().high = points_[at + 1].first - 1;
    }
    return found;
  }

  [[nodiscard]] bool holds_char(Regex set, char32_t code) const {
    const Words bounds = values(set);
    const auto bound = std::lower_bound(bounds.begin(), bounds.end(), code);
    const bool is_high_bound = (bound - bounds.begin()) % 2 == 1;
    return bound != bounds.end() && (*bound == code || is_high_bound);
  }

  /// The derivative by `code`, where the character before it was of the kind `before`.
  Regex derive(Regex regex, char32_t code, Before before) {
    spend(1);
    if (kind(regex) == TermKind::chars) return holds_char(regex, code) ? empty_text : nothing;
    if (exhausted()) return nothing;
    const std::uint64_t round = round_ * (before_any + 1) + before;
    if (notes_[regex].round == round) return notes_[regex].derivative;
    const Regex derivative = derive_anew(regex, code, before);
    notes_[regex].round = round;
    notes_[regex].derivative = derivative;
    return derivative;
  }

  Regex derive_anew(Regex regex, char32_t code, Before before) {
    std::vector<Regex> parts;
    switch (kind(regex)) {
      case TermKind::symbol: return value(regex) + first_symbol == code ? empty_text : nothing;
      case TermKind::complement: return complement(derive(link(regex), code, before));
      case TermKind::scope:
        before = static_cast<Before>(value(regex));
        return scope_after(derive(link(regex), code, before), code, before);
      case TermKind::both:
        for (std::size_t at = 0; at < link_count(regex); ++at) {
          parts.push_back(derive(link(regex, at), code, before));
          if (parts.back() == nothing) return nothing;
        }
        return both(std::move(parts));
      case TermKind::repeat: derive_repeat(regex, code, before, parts); break;
      case TermKind::concat:
      case TermKind::either: derive_choices(regex, code, before, ++last_mark_, parts); break;
      default: return nothing;
    }
    return parts.size() == 1 ? parts[0] : either(std::move(parts));
  }

  /// Adds `condition head tail`, once for each choice of the head, so that a state is a flat set.
  void add_parts(Regex condition, Regex head, Regex tail, std::vector<Regex>& parts) {
    if (head == nothing) return;
    const bool splits = kind(head) == TermKind::either;
    for (std::size_t at = 0; at < (splits ? link_count(head) : 1); ++at) {
      parts.push_back(concat(condition, concat(splits ? link(head, at) : head, tail)));
    }
  }

  void derive_repeat(Regex regex, char32_t code, Before before, std::vector<Regex>& parts) {
    const Regex body = link(regex);
    const Regex head = derive(body, code, before);
    if (head == nothing) return;
    const std::uint32_t min = value(regex, 0);
    const std::uint32_t max = value(regex, 1) == unbounded ? unbounded : value(regex, 1) - 1;
    add_parts(empty_text, head, repeat(body, min == 0 ? 0 : min - 1, max), parts);
    if (min < 2) return;
    // Where its assertions let the body match nothing, that pays for the rounds still owed.
    const Regex condition = condition_to_skip(body, code, before);
    if (condition != nothing) add_parts(condition, head, repeat(body, 0, max), parts);
  }

  /// Adds the derivative of a choice or a chain. In a chain, each link may read the character, as
  /// long as those before it can match nothing.
  void derive_choices(Regex regex, char32_t code, Before before, std::uint64_t mark,
                      std::vector<Regex>& parts) {
    if (kind(regex) == TermKind::either) {
      for (std::size_t at = 0; at < link_count(regex) && !exhausted(); ++at) {
        derive_choices(link(regex, at), code, before, mark, parts);
      }
      return;
    }
    Regex condition = empty_text;
    for (; kind(regex) == TermKind::concat && !exhausted(); regex = link(regex, 1)) {
      if (condition == empty_text && std::exchange(notes_[regex].mark, mark) == mark) return;
      const Regex head = link(regex);
      add_parts(condition, derive(head, code, before), link(regex, 1), parts);
      condition = concat(condition_to_skip(head, code, before), condition);
      if (condition == nothing) return;
    }
    add_parts(condition, derive(regex, code, before), empty_text, parts);
  }

  /// What must hold after `code` for the regex to have matched no characters just before it.
  Regex condition_to_skip(Regex regex, char32_t code, Before before) {
    const RegexFacts known = facts(regex);
    if (!known.asserts) return known.nullable == before_any ? empty_text : nothing;
    spend(1);
    if (known.min_chars > 0 || exhausted()) return nothing;
    Regex condition = empty_text;
    switch (kind(regex)) {
      case TermKind::ahead: return ahead(derive(link(regex), code, before));
      case TermKind::behind: return (value(regex) & before) != 0 ? empty_text : nothing;
      case TermKind::after:
        condition = condition_to_skip(link(regex), code, before);
        if (value(regex) == 0) return condition;
        if (condition == nothing) return empty_text;
        return condition == empty_text ? nothing : ahead(complement(link(condition)));
      case TermKind::repeat:
        return value(regex) == 0 ? empty_text : condition_to_skip(link(regex), code, before);
      case TermKind::concat:
        for (; kind(regex) == TermKind::concat; regex = link(regex, 1)) {
          condition = concat(condition_to_skip(link(regex), code, before), condition);
        }
        return concat(condition_to_skip(regex, code, before), condition);
      default:
        // One look-ahead for all the choices, so that conditions keep merging.
        condition = nothing;
        for (std::size_t at = 0; at < link_count(regex); ++at) {
          const Regex choice = condition_to_skip(link(regex, at), code, before);
          if (choice == empty_text) return empty_text;
          if (choice != nothing) condition = either(condition, link(choice));
        }
        return ahead(condition);
    }
  }

  /// Marks a path to a match as live, or all that it reaches as dead.
  void search(Regex start) {
    struct Reached {
      Regex regex;
      std::size_t parent;
    };
    std::vector<Reached> visits{{start, 0}};
    std::vector<std::size_t> stack{0};
    Memo seen;
    seen.insert(start);
    while (!stack.empty() && !exhausted()) {
      std::size_t at = stack.back();
      stack.pop_back();
      const Regex regex = visits[at].regex;
      if (is_nullable(regex) || !facts(regex).needs_search || liveness_[regex] == Liveness::live) {
        for (; at != 0; at = visits[at].parent) liveness_[visits[at].regex] = Liveness::live;
        liveness_[start] = Liveness::live;
        return;
      }
      const std::size_t first = stack.size();
      for (const RegexEdge& edge : edges(regex)) {
        spend(1);
        if (liveness_[edge.target] == Liveness::dead || !seen.insert(edge.target)) continue;
        stack.push_back(visits.size());
        visits.push_back({edge.target, at});
        // The nearest target so far stays on top.
        const bool has_rival = stack.size() > first + 1;
        if (has_rival && distance(edge.target) > distance(visits[stack[stack.size() - 2]].regex)) {
          std::swap(stack.back(), stack[stack.size() - 2]);
        }
      }
    }
    for (const Reached& visit : visits) liveness_[visit.regex] = Liveness::dead;
  }

  /// A guess at how far a match is, so that the search tries the nearest first.
  std::uint64_t distance(Regex regex) {
    if (is_nullable(regex)) return 0;
    std::uint64_t sum = 1 + std::uint64_t{facts(regex).min_chars};
    if (kind(regex) != TermKind::both) return sum;
    for (const Regex condition : links(regex)) sum += facts(condition).min_chars;
    return sum;
  }

  TermCache<std::vector<RegexEdge>> edges_;
  std::size_t edge_bytes_ = 0;
  PerTerm<Liveness> liveness_;
  PerTerm<PartNote> notes_;
  std::uint64_t last_mark_ = 0;
  std::uint64_t round_ = 0;
  bool drops_covered_tails_ = false;
  // Scratch.
  std::vector<Regex> pending_;
  std::vector<Regex> leaves_;
  ByChar points_;
  Memo by_signature_;
};

}  // namespace tokendraw::detail
