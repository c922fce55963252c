#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/text/dfa.hpp"

namespace tokendraw::detail::schema {

/// The texts of an automaton whose length in code points lies in a range.
struct StringShape {
  const Dfa* dfa = &Dfa::any();
  Count min = 0;
  Count max = infinite;

  [[nodiscard]] bool matches(std::string_view text) const {
    const auto length = std::count_if(text.begin(), text.end(), [](char byte) {
      return !is_continuation(static_cast<std::uint8_t>(byte));
    });
    return length >= min && length <= max && dfa->matches(text);
  }

  friend bool operator==(const StringShape&, const StringShape&) = default;
};

/// A `StringShape` that knows which states can still end at an allowed length.
class StringRule : public StringShape {
 public:
  StringRule() = default;

  /// Nothing if the table that a pattern needs beside a minimum length is too large.
  static std::optional<StringRule> of(const StringShape& shape, Work& work) {
    StringRule rule;
    static_cast<StringShape&>(rule) = shape;
    const Dfa& dfa = *shape.dfa;
    if (dfa.takes_all() || shape.min <= dfa.shortest(dfa.start())) return rule;
    Count row_cost = 0;
    for (DfaState state = 0; state < dfa.size(); ++state) {
      row_cost += 1 + std::ssize(dfa.edges(state));
    }
    const Count cost = times(shape.min, row_cost);
    if (cost > max_length_table || !work.spend(index(cost) / 8)) return std::nullopt;
    rule.fewest_.reserve(index(shape.min) * dfa.size());
    for (Count owed = 1; owed <= shape.min; ++owed) {
      for (DfaState state = 0; state < dfa.size(); ++state) {
        Count best = never;
        for (const Dfa::Edge& edge : dfa.edges(state)) {
          best = std::min(best, 1 + rule.at_least(owed - 1, edge.target));
        }
        rule.fewest_.push_back(static_cast<std::uint32_t>(best));
      }
    }
    return rule;
  }

  /// The fewest characters that finish a text of `length` characters so far, or `infinite`.
  [[nodiscard]] Count remaining(DfaState state, Count length) const {
    if (state == Dfa::dead) return infinite;
    Count fewest = dfa->shortest(state);
    if (length + fewest < min)
      fewest = dfa->takes_all() ? min - length : at_least(min - length, state);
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

  /// Whether any `chars` more characters leave so many.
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

  [[nodiscard]] Count at_least(Count owed, DfaState state) const {
    if (owed == 0) return dfa->shortest(state);
    const Count fewest = fewest_[index(owed - 1) * dfa->size() + state];
    return fewest == never ? infinite : fewest;
  }

  std::vector<std::uint32_t> fewest_;  // by characters still owed, then by state
};

}  // namespace tokendraw::detail::schema
