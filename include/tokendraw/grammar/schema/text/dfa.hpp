#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/text/utf8.hpp"

// The automaton of a pattern, a format or a set of keys. Unlike the regex engine's it is built
// whole, because only then can a length that cannot be reached, or keys that are used up, be ruled
// out in advance. Building it takes a few passes over the edges, and 256 bytes a state for a table
// of ASCII.

namespace tokendraw::detail::schema {

/// Removes and gives the first character of valid UTF-8.
inline char32_t take_char(std::string_view& text) {
  const Utf8Char next = read_utf8(text);
  text.remove_prefix(static_cast<std::size_t>(next.size));
  return next.low;
}

using DfaState = std::uint32_t;

/// Over code points. Every state but `dead` can reach acceptance, and the nearest come first.
class Dfa {
 public:
  static constexpr DfaState dead = 0;

  struct Edge {
    char32_t low = 0;
    char32_t high = 0;
    DfaState target = dead;
  };

  /// A state as given: ascending edges without surrogates, to positions in the list of drafts.
  struct StateDraft {
    std::vector<Edge> edges;
    bool accepts = false;
  };

  /// The first draft is the start.
  explicit Dfa(const std::vector<StateDraft>& drafts) {
    const std::vector<DfaState> renamed = keep_live(drafts);
    start_ = renamed[0];
    ascii_ = std::vector<std::uint16_t>(states_.size() * 128);
    for (std::size_t old = 0; old < drafts.size(); ++old) {
      if (renamed[old] != dead) copy_edges(drafts[old], renamed[old], renamed);
    }
    count_texts();
    find_open_states();
    find_wide_class();
    takes_all_ = is_open(start_);
    for (DfaState state = 1; state < size(); ++state) takes_all_ = takes_all_ && accepts(state);
  }

  /// The one that takes every text.
  static const Dfa& any() {
    static const Dfa dfa = make_any();
    return dfa;
  }

  [[nodiscard]] DfaState start() const { return start_; }
  [[nodiscard]] DfaState size() const { return static_cast<DfaState>(states_.size()); }
  [[nodiscard]] bool takes_nothing() const { return start_ == dead; }
  [[nodiscard]] bool takes_all() const { return takes_all_; }
  [[nodiscard]] bool accepts(DfaState state) const { return states_[state].shortest == 0; }

  /// Whether no text at all leads from `state` to the dead state, as in an unanchored search.
  [[nodiscard]] bool is_open(DfaState state) const { return states_[state].is_open; }

  /// The fewest characters that lead from `state` to acceptance.
  [[nodiscard]] Count shortest(DfaState state) const { return states_[state].shortest; }

  /// How many texts do, up to `plenty`.
  [[nodiscard]] Count texts(DfaState state) const { return states_[state].texts; }

  /// Whether every live state has plenty of texts, so that no set of used ones exhausts it.
  [[nodiscard]] bool is_endless() const { return endless_; }

  [[nodiscard]] std::span<const Edge> edges(DfaState state) const {
    return {edges_.data() + states_[state].first_edge, states_[state].edge_count};
  }

  /// The edges of `state` that do not end before `code`.
  [[nodiscard]] std::span<const Edge> edges_from(DfaState state, char32_t code) const {
    const auto all = edges(state);
    const auto before = [code](const Edge& edge) { return edge.high < code; };
    return all.subspan(index(std::partition_point(all.begin(), all.end(), before) - all.begin()));
  }

  [[nodiscard]] DfaState next(DfaState state, char32_t code) const {
    if (code < 128) return ascii_[state * 128 + code];
    const auto rest = edges_from(state, code);
    return !rest.empty() && rest[0].low <= code ? rest[0].target : dead;
  }

  /// Whether `text` leads from `state` to acceptance.
  [[nodiscard]] bool matches_from(DfaState state, std::string_view text) const {
    while (!text.empty() && state != dead) state = next(state, take_char(text));
    return accepts(state);
  }

  [[nodiscard]] bool matches(std::string_view text) const { return matches_from(start_, text); }

  /// The greatest `shortest` of a live state.
  [[nodiscard]] Count farthest() const { return states_.back().shortest; }

  /// The edges of all states.
  [[nodiscard]] std::span<const Edge> edges() const { return edges_; }

  /// If all states that take characters beyond ASCII take the same ones, each to one target: the
  /// edges of one of them from U+0080 on. Otherwise none. `[\p{L} ]+` has hundreds.
  [[nodiscard]] std::span<const Edge> wide_class() const { return edges_from(wide_state_, 128); }

  /// The edges of `state`, of which the first in the `wide_class` stands for all of it.
  [[nodiscard]] std::span<const Edge> telling_edges(DfaState state) const {
    const std::size_t wide = wide_state_ == dead ? 0 : edges_from(state, 128).size();
    return edges(state).first(edges(state).size() - (wide == 0 ? 0 : wide - 1));
  }

  /// A format's automaton lives as long as the program, so a vocabulary may keep masks for it.
  bool is_permanent = false;

 private:
  struct StateFacts {
    Count shortest = infinite;
    Count texts = 0;
    std::size_t first_edge = 0;
    std::size_t edge_count = 0;
    bool is_open = false;
  };

  static Dfa make_any() {
    std::vector<StateDraft> drafts;
    drafts.push_back({{}, true});
    drafts[0].edges.push_back({0, first_surrogate - 1, 0});
    drafts[0].edges.push_back({last_surrogate + 1, max_code_point, 0});
    return Dfa{drafts};
  }

  static bool covers_every_char(std::span<const Edge> edges) {
    char32_t total = last_surrogate - first_surrogate;
    for (const Edge& edge : edges) total += edge.high - edge.low + 1;
    return total == max_code_point;
  }

  /// Numbers the drafts that can reach acceptance, by a search backwards from those that accept.
  std::vector<DfaState> keep_live(const std::vector<StateDraft>& drafts) {
    std::vector<std::vector<DfaState>> sources(drafts.size());
    std::vector<DfaState> renamed(drafts.size());
    std::vector<DfaState> queue;
    states_.push_back({});  // the dead one
    const auto keep = [&](DfaState old, Count distance) {
      if (renamed[old] != dead) return;
      renamed[old] = size();
      states_.push_back({.shortest = distance});
      queue.push_back(old);
    };
    for (DfaState old = 0; old < drafts.size(); ++old) {
      for (const Edge& edge : drafts[old].edges) {
        auto& list = sources[edge.target];
        if (list.empty() || list.back() != old) list.push_back(old);
      }
      if (drafts[old].accepts) keep(old, 0);
    }
    for (std::size_t at = 0; at < queue.size(); ++at) {
      for (const DfaState source : sources[queue[at]]) keep(source, states_[at + 1].shortest + 1);
    }
    return renamed;
  }

  void copy_edges(const StateDraft& draft, DfaState state, const std::vector<DfaState>& renamed) {
    static_assert(max_dfa_states < 0xFFFF);
    StateFacts& record = states_[state];
    record.first_edge = edges_.size();
    for (const Edge& edge : draft.edges) {
      const DfaState target = renamed[edge.target];
      if (target == dead) continue;
      for (char32_t code = edge.low; code <= edge.high && code < 128; ++code) {
        ascii_[state * 128 + code] = static_cast<std::uint16_t>(target);
      }
      if (record.edge_count > 0 && edges_.back().target == target &&
          edges_.back().high + 1 == edge.low) {
        edges_.back().high = edge.high;
      } else {
        edges_.push_back({edge.low, edge.high, target});
        ++record.edge_count;
      }
    }
  }

  /// A state that lacks some character is closed, and so is every state that leads to it.
  void find_open_states() {
    std::vector<std::vector<DfaState>> sources(size());
    std::vector<DfaState> closed;
    for (DfaState state = 1; state < size(); ++state) {
      states_[state].is_open = covers_every_char(edges(state));
      if (!is_open(state)) {
        closed.push_back(state);
        continue;
      }
      for (const Edge& edge : edges(state)) sources[edge.target].push_back(state);
    }
    for (std::size_t at = 0; at < closed.size(); ++at) {
      for (const DfaState source : sources[closed[at]]) {
        if (std::exchange(states_[source].is_open, false)) closed.push_back(source);
      }
    }
  }

  void find_wide_class() {
    for (DfaState state = 1; state < size(); ++state) {
      const std::span<const Edge> wide = edges_from(state, 128);
      if (wide.empty()) continue;
      if (wide_state_ == dead) wide_state_ = state;
      const auto is_same = [&](const Edge& a, const Edge& b) {
        return a.target == wide[0].target && a.high == b.high &&
               (a.low == b.low || (std::max)(a.low, b.low) <= 128);
      };
      if (std::equal(wide.begin(), wide.end(), wide_class().begin(), wide_class().end(), is_same))
        continue;
      wide_state_ = dead;
      return;
    }
  }

  /// Depth first. A state on the path counts as having plenty, which is right for a cycle.
  void count_texts() {
    std::vector<DfaState> path;
    std::vector<std::uint32_t> edges_taken(size());
    const auto enter = [&](DfaState state) {
      if (states_[state].texts != 0) return;
      states_[state].texts = plenty;
      path.push_back(state);
    };
    if (start_ != dead) enter(start_);
    while (!path.empty()) {
      const DfaState state = path.back();
      if (edges_taken[state] < edges(state).size()) {
        enter(edges(state)[edges_taken[state]++].target);
        continue;
      }
      Count total = accepts(state) ? 1 : 0;
      for (const Edge& edge : edges(state)) {
        total = plus(total, times(edge.high - edge.low + 1, texts(edge.target)));
      }
      states_[state].texts = total;
      endless_ = endless_ && total == plenty;
      path.pop_back();
    }
  }

  std::vector<StateFacts> states_;
  std::vector<Edge> edges_;
  std::vector<std::uint16_t> ascii_;  // the next state, by state and character
  DfaState start_ = dead;
  DfaState wide_state_ = dead;  // one that has the `wide_class`
  bool takes_all_ = false;
  bool endless_ = true;
};

}  // namespace tokendraw::detail::schema
