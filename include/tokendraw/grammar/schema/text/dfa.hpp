#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/base/ranges.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail::schema {

/// Removes and gives the first character of valid UTF-8.
inline char32_t take_char(std::string_view& text) {
  const Utf8Char next = read_utf8(text);
  text.remove_prefix(static_cast<std::size_t>(next.size));
  return next.low;
}

/// A complete automaton over code points, in which every state but `dead` can reach acceptance.
/// It is built whole, because only then can lengths and used-up keys be ruled out in advance.
class Dfa {
 public:
  using State = std::uint32_t;
  static constexpr State dead = 0;

  struct Edge {
    char32_t low = 0;
    char32_t high = 0;
    State target = dead;
  };

  /// A state as given: ascending edges without surrogates, to positions in the list of drafts.
  struct Draft {
    List<Edge> edges;
    bool accepts = false;
  };

  /// The first draft is the start.
  explicit Dfa(const List<Draft>& drafts) {
    const List<State> renamed = keep_live(drafts);
    start_ = renamed[0];
    ascii_.resize(states_.size() * 128);
    for (std::size_t old = 0; old < drafts.size(); ++old) {
      if (renamed[old] != dead) copy_edges(drafts[old], renamed[old], renamed);
    }
    count_texts();
    find_open_states();
    takes_all_ = is_open(start_);
    for (State state = 1; state < size(); ++state) takes_all_ = takes_all_ && accepts(state);
  }

  static List<Edge> every_char_to(State target) {
    return {{0, first_surrogate - 1, target}, {last_surrogate + 1, max_code_point, target}};
  }

  static const Dfa& any() {
    static const Dfa dfa{{Draft{every_char_to(0), true}}};
    return dfa;
  }

  [[nodiscard]] State start() const { return start_; }
  [[nodiscard]] State size() const { return static_cast<State>(states_.size()); }
  [[nodiscard]] bool takes_nothing() const { return start_ == dead; }
  [[nodiscard]] bool takes_all() const { return takes_all_; }
  [[nodiscard]] bool accepts(State state) const { return states_[state].shortest == 0; }

  /// Whether no text at all leads from `state` to the dead state, as in an unanchored search.
  [[nodiscard]] bool is_open(State state) const { return states_[state].is_open; }

  /// The fewest characters that lead from `state` to acceptance.
  [[nodiscard]] Count shortest(State state) const { return states_[state].shortest; }

  /// How many texts do, up to `plenty`.
  [[nodiscard]] Count texts(State state) const { return states_[state].texts; }

  /// Whether every live state has plenty of texts, so that no set of used ones exhausts it.
  [[nodiscard]] bool is_endless() const { return endless_; }

  [[nodiscard]] View<Edge> edges(State state) const {
    const Edge* first = edges_.begin() + states_[state].first_edge;
    return {first, first + states_[state].edge_count};
  }

  /// The edges of `state` that do not end before `code`.
  [[nodiscard]] View<Edge> edges_from(State state, char32_t code) const {
    const auto all = edges(state);
    const auto before = [code](const Edge& edge) { return edge.high < code; };
    return {first_not(all.begin(), all.end(), before), all.end()};
  }

  [[nodiscard]] State next(State state, char32_t code) const {
    if (code < 128) return ascii_[state * 128 + code];
    const auto rest = edges_from(state, code);
    return !rest.empty() && rest[0].low <= code ? rest[0].target : dead;
  }

  [[nodiscard]] bool matches(std::string_view text) const {
    State state = start_;
    while (!text.empty() && state != dead) state = next(state, take_char(text));
    return accepts(state);
  }

  /// The greatest `shortest` of a live state.
  [[nodiscard]] Count farthest() const { return states_.back().shortest; }

  /// The edges of all states.
  [[nodiscard]] View<Edge> edges() const { return edges_; }

  /// A format's automaton lives as long as the program, so a vocabulary may keep masks for it.
  bool is_permanent = false;

 private:
  struct Record {
    Count shortest = infinite;
    Count texts = 0;
    std::size_t first_edge = 0;
    std::size_t edge_count = 0;
    bool is_open = false;
  };

  static bool covers_every_char(View<Edge> edges) {
    char32_t total = last_surrogate - first_surrogate;
    for (const Edge& edge : edges) total += edge.high - edge.low + 1;
    return total == max_code_point;
  }

  /// Numbers the drafts that can reach acceptance, nearest first.
  List<State> keep_live(const List<Draft>& drafts) {
    List<List<State>> sources(drafts.size());
    List<State> renamed(drafts.size());
    List<State> queue;
    states_.resize(1);
    const auto keep = [&](State old, Count distance) {
      if (renamed[old] != dead) return;
      renamed[old] = size();
      states_.push_back({.shortest = distance});
      queue.push_back(old);
    };
    for (State old = 0; old < drafts.size(); ++old) {
      for (const Edge& edge : drafts[old].edges) {
        auto& list = sources[edge.target];
        if (list.empty() || list.back() != old) list.push_back(old);
      }
      if (drafts[old].accepts) keep(old, 0);
    }
    for (std::size_t at = 0; at < queue.size(); ++at) {
      for (const State source : sources[queue[at]]) keep(source, states_[at + 1].shortest + 1);
    }
    return renamed;
  }

  void copy_edges(const Draft& draft, State state, const List<State>& renamed) {
    static_assert(max_dfa_states < 0xFFFF);
    Record& record = states_[state];
    record.first_edge = edges_.size();
    for (const Edge& edge : draft.edges) {
      const State target = renamed[edge.target];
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

  void find_open_states() {
    List<List<State>> sources(size());
    List<State> closed;
    for (State state = 1; state < size(); ++state) {
      states_[state].is_open = covers_every_char(edges(state));
      if (!is_open(state)) closed.push_back(state);
      if (!is_open(state)) continue;
      for (const Edge& edge : edges(state)) sources[edge.target].push_back(state);
    }
    for (std::size_t at = 0; at < closed.size(); ++at) {
      for (const State source : sources[closed[at]]) {
        if (std::exchange(states_[source].is_open, false)) closed.push_back(source);
      }
    }
  }

  /// Depth first. A state counts as having plenty while it is open, which is right for a cycle.
  void count_texts() {
    struct Visit {
      State state = dead;
      std::size_t next_edge = 0;
    };
    List<Visit> open;
    const auto enter = [&](State state) {
      if (states_[state].texts != 0) return;
      states_[state].texts = plenty;
      open.push_back({state});
    };
    if (start_ != dead) enter(start_);
    while (!open.empty()) {
      const State state = open.back().state;
      if (const std::size_t at = open.back().next_edge++; at < edges(state).size()) {
        enter(edges(state)[at].target);
        continue;
      }
      Count total = accepts(state) ? 1 : 0;
      for (const Edge& edge : edges(state)) {
        total = plus(total, times(edge.high - edge.low + 1, texts(edge.target)));
      }
      states_[state].texts = total;
      endless_ = endless_ && total == plenty;
      open.pop_back();
    }
  }

  List<Record> states_;
  List<Edge> edges_;
  List<std::uint16_t> ascii_;
  State start_ = dead;
  bool takes_all_ = false;
  bool endless_ = true;
};

}  // namespace tokendraw::detail::schema
