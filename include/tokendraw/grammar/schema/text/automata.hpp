#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/regex/counts.hpp"
#include "tokendraw/grammar/regex/parse.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"
#include "tokendraw/grammar/schema/base/containers.hpp"
#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/text/dfa.hpp"
#include "tokendraw/grammar/schema/text/pattern_lengths.hpp"
#include "tokendraw/grammar/schema/text/string_rule.hpp"

// Makes automata: from a pattern by its derivatives, from two automata by their product, from a
// range of lengths, or from a list of words. Each state costs 12 units of work and one for each
// edge, and there are at most `max_dfa_states`. Nothing is minimised.

namespace tokendraw::detail::schema {

/// Automata never move, so that shapes and rules can point to them.
using DfaStore = std::list<Dfa>;

/// One that takes every text is known by its address.
inline const Dfa* keep(DfaStore& store, const std::vector<Dfa::StateDraft>& drafts) {
  const Dfa& dfa = store.emplace_back(drafts);
  return dfa.takes_all() ? &Dfa::any() : &dfa;
}

/// Lays out the states of an automaton breadth first. The caller names each by up to two numbers.
class DfaExplorer {
 public:
  DfaExplorer(NumberPair start, Work& work) : work_{work} { state_named(start); }

  /// Whether a state waits to be described by `add_edge` and `finish_state`.
  [[nodiscard]] bool has_next() const { return !is_too_large_ && drafts_.size() < names_.size(); }
  [[nodiscard]] NumberPair next() const { return names_[drafts_.size()]; }

  /// In ascending order.
  void add_edge(char32_t low, char32_t high, NumberPair target) {
    edges_.push_back({low, high, state_named(target)});
  }

  void finish_state(bool accepts) {
    is_too_large_ = names_.size() > max_dfa_states || !work_.spend(12 + edges_.size());
    drafts_.push_back({edges_, accepts});
    edges_.clear();
  }

  /// Null if it is too large.
  const Dfa* finish(DfaStore& store) const {
    return is_too_large_ ? nullptr : keep(store, drafts_);
  }

 private:
  DfaState state_named(const NumberPair& name) {
    DfaState& end = ends_[name];
    if (end == 0) {
      names_.push_back(name);
      end = next_number(names_);
    }
    return end - 1;
  }

  Work& work_;
  NumbersByPair ends_;  // by name: one more than the state
  std::vector<NumberPair> names_;
  std::vector<Dfa::StateDraft> drafts_;
  std::vector<Dfa::Edge> edges_;  // of the next state
  bool is_too_large_ = false;
};

/// Whether each value of a count gets states of its own, or as few as can be.
enum class PatternCounts { unrolled, folded };

/// Null if it is too large.
inline const Dfa* explore(Regexes& regexes, Regex start, PatternCounts counts, Work& work,
                          DfaStore& store) {
  Memo merged;
  const auto state_of = [&](Regex target) {
    if (counts == PatternCounts::unrolled) return target;
    Regex& known = merged[target];
    if (known == Memo::missing) known = merge_counts(regexes, target);
    return known;
  };
  DfaExplorer explorer{{start, 0}, work};
  while (explorer.has_next()) {
    if (regexes.exhausted()) {
      explorer.finish_state(false);
      continue;
    }
    const auto state = static_cast<Regex>(explorer.next().first);
    for (const RegexEdge& edge : regexes.edges(state))
      explorer.add_edge(edge.low, edge.high, {state_of(edge.target), 0});
    explorer.finish_state(regexes.is_nullable(state));
  }
  return regexes.exhausted() ? nullptr : explorer.finish(store);
}

/// The texts in which ECMAScript finds `pattern`.
inline Result<StringShape> compile_pattern(std::string_view pattern, PatternCounts counts,
                                           Work& work, DfaStore& store) {
  if (!work.spend(50 + 4 * pattern.size()))
    return make_error(ErrorCode::limit_exceeded, "it is too long");
  // In the units of the regex engine, three of which make one of ours.
  constexpr Count allowance = 4'000'000;
  Regexes regexes;
  regexes.allow_work(allowance);
  const Result<Regex> regex = parse_regex(regexes, pattern, RegexDialect::ecmascript_search);
  StringShape shape{.dfa = nullptr};
  if (regex && counts == PatternCounts::folded) {
    const PatternLengths lengths{regexes, *regex};
    shape = {explore(regexes, lengths.rest, counts, work, store), lengths.min, lengths.max};
  } else if (regex) {
    shape.dfa = explore(regexes, *regex, counts, work, store);
  }
  work.spend((allowance - std::max<Count>(regexes.term_work().left(), 0)) / 3);
  if (!regex) return regex.error();
  if (shape.dfa != nullptr) return shape;
  return make_error(ErrorCode::limit_exceeded, "its automaton is too large");
}

/// Makes the automata of one grammar, each pattern and each product once. Null stands for one that
/// is too large, and passes through every operation.
class Automata {
 public:
  explicit Automata(Work& work) : work_{work} {}

  /// Counts are folded only where they cannot be unrolled, since a budget groups tokens by state.
  Result<StringShape> pattern(const std::string& source) {
    if (const auto found = patterns_.find(source); found != patterns_.end())
      return pattern_shapes_[found->second];
    Result<StringShape> made = compile_pattern(source, PatternCounts::unrolled, work_, store);
    if (!made && made.error().code() == ErrorCode::limit_exceeded &&
        source.find('{') != source.npos)
      made = compile_pattern(source, PatternCounts::folded, work_, store);
    if (!made) return made;
    patterns_[source] = next_number(pattern_shapes_);
    return pattern_shapes_.emplace_back(*made);
  }

  const Dfa* both(const Dfa* a, const Dfa* b) {
    if (a == &Dfa::any() || a == b) return b;
    if (b == &Dfa::any()) return a;
    return product(a, b, true);
  }

  const Dfa* without(const Dfa* a, const Dfa* b) { return product(a, b, false); }
  const Dfa* complement(const Dfa* a) { return without(&Dfa::any(), a); }

  const Dfa* of_length(Count min, Count max) {
    const Count last = max == infinite ? min : max;
    if (last >= Count{max_dfa_states}) return nullptr;
    DfaExplorer explorer{{0, 0}, work_};
    for (Count length = 0; explorer.has_next(); ++length) {
      for (const Dfa::Edge& edge : Dfa::any().edges()) {
        if (length == max) break;
        explorer.add_edge(edge.low, edge.high, {index((std::min)(length + 1, last)), 0});
      }
      explorer.finish_state(length >= min);
    }
    return explorer.finish(store);
  }

  /// A trie. `words` is sorted, so a word can share only the last edge of each state.
  const Dfa* of_words(const WordViews& words) {
    std::vector<Dfa::StateDraft> drafts;
    drafts.push_back({});
    for (std::string_view word : words) {
      DfaState at = 0;
      while (!word.empty()) {
        const char32_t code = take_char(word);
        if (drafts[at].edges.empty() || drafts[at].edges.back().low != code) {
          if (drafts.size() >= max_dfa_states || !work_.spend(12)) return nullptr;
          drafts[at].edges.push_back({code, code, next_number(drafts)});
          drafts.push_back({});
        }
        at = drafts[at].edges.back().target;
      }
      drafts[at].accepts = true;
    }
    return keep(store, drafts);
  }

  DfaStore store;

 private:
  std::uint32_t remember(const Dfa* dfa) {
    known_.push_back(dfa);
    return next_number(known_) - 1;
  }

  /// The texts of `a` that are in `b`, or those that are not.
  const Dfa* product(const Dfa* a, const Dfa* b, bool in_b) {
    if (a == nullptr || b == nullptr) return nullptr;
    NumbersByPair& products = in_b ? intersections_ : differences_;
    const NumberPair key{reinterpret_cast<std::uintptr_t>(a), reinterpret_cast<std::uintptr_t>(b)};
    if (const auto found = products.find(key); found != products.end())
      return known_[found->second];
    DfaExplorer explorer{{a->start(), b->start()}, work_};
    while (explorer.has_next()) {
      const auto x = static_cast<DfaState>(explorer.next().first);
      const auto y = static_cast<DfaState>(explorer.next().second);
      for (const Dfa::Edge& edge : a->edges(x))
        add_edges(explorer, edge, b->edges_from(y, edge.low), !in_b);
      explorer.finish_state(a->accepts(x) && b->accepts(y) == in_b);
    }
    products[key] = remember(explorer.finish(store));
    return known_.back();
  }

  /// Cuts `edge` along the edges of the second automaton. In the gaps between them that one is
  /// dead.
  static void add_edges(DfaExplorer& explorer, const Dfa::Edge& edge,
                        std::span<const Dfa::Edge> others, bool with_gaps) {
    char32_t low = edge.low;
    for (const Dfa::Edge& other : others) {
      if (other.low > edge.high) break;
      if (with_gaps && low < other.low)
        explorer.add_edge(low, other.low - 1, {edge.target, Dfa::dead});
      const char32_t high = (std::min)(edge.high, other.high);
      explorer.add_edge((std::max)(low, other.low), high, {edge.target, other.target});
      low = high + 1;
    }
    if (with_gaps && low <= edge.high) explorer.add_edge(low, edge.high, {edge.target, Dfa::dead});
  }

  Work& work_;
  std::vector<StringShape> pattern_shapes_;
  NumbersByText patterns_;         // into `pattern_shapes_`
  std::vector<const Dfa*> known_;  // what the two tables below point into
  NumbersByPair intersections_;
  NumbersByPair differences_;
};

}  // namespace tokendraw::detail::schema
