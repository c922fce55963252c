#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/text/dfa.hpp"
#include "tokendraw/grammar/schema/text/regex_scanner.hpp"

namespace tokendraw::detail::schema {

/// The texts of an automaton whose length in code points lies in a range.
struct StringShape {
  const Dfa* dfa = &Dfa::any();
  Count min = 0;
  Count max = infinite;
  /// What the format `regex` must say of the texts too, if anything. Never set in a rule.
  RegexVerdict regex = RegexVerdict::unknown;

  /// Leaves `regex` aside.
  [[nodiscard]] bool matches(std::string_view text) const {
    Count length = 0;
    for (const char byte : text) length += Count{!is_continuation(static_cast<std::uint8_t>(byte))};
    return length >= min && length <= max && dfa->matches(text);
  }

  friend bool operator==(const StringShape&, const StringShape&) = default;
};

/// A `StringShape` that knows which states can still end at an allowed length. For a maximum, the
/// automaton's shortest way to acceptance tells. A minimum needs a table: `^(aa)+$` with at least
/// three characters has to go on after two.
class StringRule : public StringShape {
 public:
  StringRule() = default;

  /// Not ready until `make_length_table` has succeeded.
  explicit StringRule(const StringShape& shape) : StringShape{shape} {}

  /// It takes `min` passes over the automaton, if the minimum matters. False if that is too much.
  bool make_length_table(Work& work) {
    if (dfa->takes_all() || min <= dfa->shortest(dfa->start())) return true;
    const Count cost = times(min, Count{dfa->size()} + std::ssize(dfa->edges()));
    if (cost > max_length_table || !work.spend(cost / 8)) return false;
    fewest_.reserve(index(min) * dfa->size());
    for (Count owed = 1; owed <= min; ++owed) {
      for (DfaState state = 0; state < dfa->size(); ++state) {
        Count best = never;
        for (const Dfa::Edge& edge : dfa->edges(state)) {
          best = (std::min)(best, 1 + at_least(owed - 1, edge.target));
        }
        fewest_.push_back(static_cast<std::uint32_t>(best));
      }
    }
    return true;
  }

  /// The fewest characters that finish a text of `length` characters so far, or `infinite`.
  [[nodiscard]] Count remaining(DfaState state, Count length) const {
    if (state == Dfa::dead) return infinite;
    Count fewest = dfa->shortest(state);
    const Count owed = min - length;
    if (fewest < owed) fewest = dfa->takes_all() ? owed : at_least(owed, state);
    return fewest < infinite && length + fewest <= max ? fewest : infinite;
  }

  [[nodiscard]] bool is_live(DfaState state, Count length) const {
    return remaining(state, length) < infinite;
  }

  /// Whether so many texts go on from a live state that they can never all be used.
  [[nodiscard]] bool is_roomy(DfaState state, Count length) const {
    if (dfa->takes_all()) return max - length >= 2;
    return max == infinite && fewest_.empty() && dfa->texts(state) == plenty;
  }

  /// Whether the text is still roomy after any `chars` more characters.
  [[nodiscard]] bool takes_any(DfaState state, Count length, Count chars) const {
    return dfa->takes_all() ? is_roomy(state, length + chars)
                            : max == infinite && dfa->is_open(state);
  }

  /// Whether every state is roomy.
  [[nodiscard]] bool is_endless() const {
    return max == infinite && fewest_.empty() && dfa->is_endless();
  }

 private:
  static constexpr Count never = 0xFFFFFFFF;

  /// The fewest characters, and at least `owed`, that lead from `state` to acceptance.
  [[nodiscard]] Count at_least(Count owed, DfaState state) const {
    if (owed == 0) return dfa->shortest(state);
    const Count fewest = fewest_[index(owed - 1) * dfa->size() + state];
    return fewest == never ? infinite : fewest;
  }

  std::vector<std::uint32_t> fewest_;  // by characters still owed, then by state
};

}  // namespace tokendraw::detail::schema
