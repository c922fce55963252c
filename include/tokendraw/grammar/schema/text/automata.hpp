#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/regex/parse.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"
#include "tokendraw/grammar/schema/limits.hpp"
#include "tokendraw/grammar/schema/text/dfa.hpp"

namespace tokendraw::detail::schema {

/// Lays out the states of an automaton as they are found. Each has a 64-bit name.
class DfaExplorer {
 public:
  explicit DfaExplorer(std::uint64_t start) { state_named(start); }

  /// Adds an edge to the state being described.
  void edge(char32_t low, char32_t high, std::uint64_t target) {
    edges_.push_back({low, high, state_named(target)});
  }

  /// `describe(name)` adds a state's edges and says whether it accepts. Null if too large.
  template <std::predicate<std::uint64_t> Describe>
  std::unique_ptr<Dfa> run(Work& work, const Describe& describe) {
    std::vector<Dfa::Draft> drafts;
    while (drafts.size() < names_.size()) {
      edges_.clear();
      const bool accepts = describe(names_[drafts.size()]);
      if (names_.size() > max_dfa_states || !work.spend(12 + edges_.size())) return nullptr;
      drafts.push_back({edges_, accepts});
    }
    return std::make_unique<Dfa>(drafts);
  }

 private:
  Dfa::State state_named(std::uint64_t name) {
    const auto [entry, added] = states_.try_emplace(name, static_cast<Dfa::State>(names_.size()));
    if (added) names_.push_back(name);
    return entry->second;
  }

  std::unordered_map<std::uint64_t, Dfa::State> states_;
  std::vector<std::uint64_t> names_;
  std::vector<Dfa::Edge> edges_;
};

/// The texts in which ECMAScript finds `pattern`.
inline Result<std::unique_ptr<Dfa>> compile_pattern(std::string_view pattern, Work& work) {
  constexpr Count work_for_one_pattern = 4'000'000;
  Regexes regexes;
  regexes.allow_work(work_for_one_pattern);
  const Result<Regex> regex = parse_regex(regexes, pattern, RegexDialect::ecmascript_search);
  if (!regex) return regex.error();
  DfaExplorer explorer{*regex};
  std::unique_ptr<Dfa> dfa = explorer.run(work, [&](std::uint64_t name) {
    if (regexes.exhausted()) return false;
    const auto state = static_cast<Regex>(name);
    for (const RegexEdge& edge : regexes.edges(state)) {
      explorer.edge(edge.low, edge.high, edge.target);
    }
    return regexes.is_nullable(state);
  });
  if (regexes.exhausted()) work.spend(Work::limit / 4);
  if (dfa && !regexes.exhausted()) return dfa;
  return make_error(ErrorCode::limit_exceeded, "its automaton is too large");
}

/// Makes and owns the automata of one grammar. Null stands for one that is too large, and passes
/// through every operation.
class Automata {
 public:
  explicit Automata(Work& work) : work_{work} {}

  Result<const Dfa*> pattern(std::string_view source) {
    if (const auto known = patterns_.find(source); known != patterns_.end()) return known->second;
    auto made = compile_pattern(source, work_);
    if (!made) return patterns_.emplace(source, made.error()).first->second;
    return patterns_.emplace(source, keep(std::move(*made))).first->second;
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
    return keep(explorer.run(work_, [&](std::uint64_t length) {
      if (length < last || max == infinite) {
        for (const Dfa::Edge& edge : Dfa::any().edges(Dfa::any().start())) {
          explorer.edge(edge.low, edge.high, std::min(length + 1, last));
        }
      }
      return static_cast<Count>(length) >= min;
    }));
  }

  /// `words` is sorted.
  const Dfa* of_words(std::span<const std::string_view> words) {
    std::vector<Dfa::Draft> drafts(1);
    for (std::string_view word : words) {
      std::size_t at = 0;
      while (!word.empty()) {
        const char32_t code = take_char(word);
        if (drafts[at].edges.empty() || drafts[at].edges.back().low != code) {
          if (drafts.size() >= max_dfa_states || !work_.spend(12)) return nullptr;
          drafts[at].edges.push_back({code, code, static_cast<Dfa::State>(drafts.size())});
          drafts.emplace_back();
        }
        at = drafts[at].edges.back().target;
      }
      drafts[at].accepts = true;
    }
    return keep(std::make_unique<Dfa>(drafts));
  }

  std::vector<std::unique_ptr<Dfa>> release() { return std::move(owned_); }

 private:
  const Dfa* keep(std::unique_ptr<Dfa> dfa) {
    if (!dfa) return nullptr;
    if (dfa->takes_all()) return &Dfa::any();
    return owned_.emplace_back(std::move(dfa)).get();
  }

  /// The texts of `a` for which being in `b` is `wanted`.
  const Dfa* product(const Dfa* a, const Dfa* b, bool wanted) {
    if (a == nullptr || b == nullptr) return nullptr;
    const auto [entry, added] = products_.try_emplace({a, b, wanted});
    if (!added) return entry->second;
    const auto pair = [](std::uint64_t x, std::uint64_t y) { return x << 32U | y; };
    DfaExplorer explorer{pair(a->start(), b->start())};
    const auto describe = [&](std::uint64_t name) {
      const auto x = static_cast<Dfa::State>(name >> 32U);
      const auto y = static_cast<Dfa::State>(name);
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
    return entry->second = keep(explorer.run(work_, describe));
  }

  Work& work_;
  std::vector<std::unique_ptr<Dfa>> owned_;
  std::map<std::string_view, Result<const Dfa*>> patterns_;
  std::map<std::tuple<const Dfa*, const Dfa*, bool>, const Dfa*> products_;
};

}  // namespace tokendraw::detail::schema
