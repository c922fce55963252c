#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/regex/parse.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"
#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/text/dfa.hpp"

namespace tokendraw::detail::schema {

/// Lays out the states of an automaton as they are found. Each has a 64-bit name.
class DfaExplorer {
 public:
  explicit DfaExplorer(std::uint64_t start) { state_named(start); }

  /// Adds an edge to the state being described.
  void edge(char32_t low, char32_t high, std::uint64_t target) {
    drafts_.back().edges.push_back({low, high, state_named(target)});
  }

  /// `describe(name)` adds a state's edges and says whether it accepts. Null if too large.
  template <std::predicate<std::uint64_t> Describe>
  const Dfa* run(Work& work, std::list<Dfa>& home, const Describe& describe) {
    while (drafts_.size() < names_.size()) {
      drafts_.push_back({});
      const bool accepts = describe(names_[drafts_.size() - 1]);
      drafts_.back().accepts = accepts;
      if (names_.size() > max_dfa_states || !work.spend(12 + drafts_.back().edges.size()))
        return nullptr;
    }
    return keep(drafts_, home);
  }

  static const Dfa* keep(const std::vector<Dfa::StateDraft>& drafts, std::list<Dfa>& home) {
    const Dfa& dfa = home.emplace_back(drafts);
    return dfa.takes_all() ? &Dfa::any() : &dfa;
  }

 private:
  DfaState state_named(std::uint64_t name) {
    const auto [known, is_new] = states_.try_emplace(name, static_cast<DfaState>(names_.size()));
    if (is_new) names_.push_back(name);
    return known->second;
  }

  std::map<std::uint64_t, DfaState> states_;
  std::vector<std::uint64_t> names_;
  std::vector<Dfa::StateDraft> drafts_;
};

/// Adds what `regexes` has used of its allowance to `work`, whose units are three times as large.
inline void charge(const Regexes& regexes, Count allowance, Work& work) {
  work.spend(index(allowance - std::max<Count>(regexes.term_work().left(), 0)) / 3);
}

/// The texts in which ECMAScript finds `pattern`.
inline Result<const Dfa*> compile_pattern(std::string_view pattern, Work& work,
                                          std::list<Dfa>& home) {
  constexpr Count work_for_one_pattern = 4'000'000;
  if (!work.spend(50 + 4 * pattern.size()))
    return make_error(ErrorCode::limit_exceeded, "it is too long");
  Regexes regexes;
  regexes.allow_work(work_for_one_pattern);
  const Result<Regex> regex = parse_regex(regexes, pattern, RegexDialect::ecmascript_search);
  if (!regex) {
    charge(regexes, work_for_one_pattern, work);
    return regex.error();
  }
  DfaExplorer explorer{*regex};
  const Dfa* dfa = explorer.run(work, home, [&](std::uint64_t name) {
    if (regexes.exhausted()) return false;
    const auto state = static_cast<Regex>(name);
    for (const RegexEdge& edge : regexes.edges(state)) {
      explorer.edge(edge.low, edge.high, edge.target);
    }
    return regexes.is_nullable(state);
  });
  charge(regexes, work_for_one_pattern, work);
  if (dfa != nullptr && !regexes.exhausted()) return dfa;
  return make_error(ErrorCode::limit_exceeded, "its automaton is too large");
}

/// Makes and owns the automata of one grammar. Null stands for one that is too large, and passes
/// through every operation.
class Automata {
 public:
  explicit Automata(Work& work) : work_{work} {}

  Result<const Dfa*> pattern(std::string_view source) {
    const Dfa*& known = patterns_[source];
    if (known != nullptr) return known;
    Result<const Dfa*> made = compile_pattern(source, work_, owned_);
    if (made) known = *made;
    return made;
  }

  const Dfa* both(const Dfa* a, const Dfa* b) {
    if (a == &Dfa::any() || a == b) return b;
    if (b == &Dfa::any()) return a;
    return product(a, b, true);
  }

  const Dfa* without(const Dfa* a, const Dfa* b) { return product(a, b, false); }
  const Dfa* complement(const Dfa* a) { return without(&Dfa::any(), a); }

  const Dfa* of_length(Count min, Count max) {
    const auto last = static_cast<std::uint64_t>(max == infinite ? min : max);
    if (last >= max_dfa_states) return nullptr;
    DfaExplorer explorer{0};
    return explorer.run(work_, owned_, [&](std::uint64_t length) {
      if (length < last || max == infinite) {
        for (const Dfa::Edge& edge : Dfa::any().edges(Dfa::any().start())) {
          explorer.edge(edge.low, edge.high, std::min(length + 1, last));
        }
      }
      return static_cast<Count>(length) >= min;
    });
  }

  /// `words` is sorted.
  const Dfa* of_words(std::span<const std::string_view> words) {
    std::vector<Dfa::StateDraft> drafts(1);
    for (std::string_view word : words) {
      std::size_t at = 0;
      while (!word.empty()) {
        const char32_t code = take_char(word);
        if (drafts[at].edges.empty() || drafts[at].edges.back().low != code) {
          if (drafts.size() >= max_dfa_states || !work_.spend(12)) return nullptr;
          drafts[at].edges.push_back({code, code, static_cast<DfaState>(drafts.size())});
          drafts.push_back({});
        }
        at = drafts[at].edges.back().target;
      }
      drafts[at].accepts = true;
    }
    return DfaExplorer::keep(drafts, owned_);
  }

  std::list<Dfa> release() { return std::move(owned_); }

 private:
  /// The texts of `a` for which being in `b` is `wanted`.
  const Dfa* product(const Dfa* a, const Dfa* b, bool wanted) {
    if (a == nullptr || b == nullptr) return nullptr;
    auto& products = wanted ? intersections_ : differences_;
    if (const auto known = products.find({a, b}); known != products.end()) return known->second;
    const auto pair = [](std::uint64_t x, std::uint64_t y) { return x << 32U | y; };
    DfaExplorer explorer{pair(a->start(), b->start())};
    const auto describe = [&](std::uint64_t name) {
      const auto x = static_cast<DfaState>(name >> 32U);
      const auto y = static_cast<DfaState>(name);
      for (const Dfa::Edge& edge : a->edges(x)) {
        char32_t low = edge.low;
        for (const Dfa::Edge& other : b->edges_from(y, low)) {
          if (other.low > edge.high) break;
          if (low < other.low && !wanted) explorer.edge(low, other.low - 1, pair(edge.target, 0));
          const char32_t high = std::min(edge.high, other.high);
          explorer.edge(std::max(low, other.low), high, pair(edge.target, other.target));
          low = high + 1;
        }
        if (low <= edge.high && !wanted) explorer.edge(low, edge.high, pair(edge.target, 0));
      }
      return a->accepts(x) && b->accepts(y) == wanted;
    };
    return products[{a, b}] = explorer.run(work_, owned_, describe);
  }

  Work& work_;
  std::list<Dfa> owned_;
  std::map<std::string_view, const Dfa*> patterns_;
  std::map<std::pair<const Dfa*, const Dfa*>, const Dfa*> intersections_;
  std::map<std::pair<const Dfa*, const Dfa*>, const Dfa*> differences_;
};

}  // namespace tokendraw::detail::schema
