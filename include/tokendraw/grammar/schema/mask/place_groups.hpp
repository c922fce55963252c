#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail::schema {

/// Divides plain tokens by the place in a pattern that they lead to. That reads every token, so it
/// keeps the last answer: a budget asks again in `accept`, and a long text stays in one state.
class PlaceGroups {
 public:
  explicit PlaceGroups(const Vocabulary& vocabulary) : vocabulary_{vocabulary} {}

  /// Lengths from `owed` on count as one.
  const std::vector<std::vector<Token>>& of(const Dfa& dfa, DfaState from, Count owed,
                                            const MaskWords& words) {
    if (const Question asked{&dfa, from, owed}; asked != last_ || words != last_words_) {
      last_ = {};
      groups_ = divide(asked, words);
      last_words_ = words;
      last_ = asked;
    }
    return groups_;
  }

 private:
  struct Question {
    const Dfa* dfa = nullptr;
    DfaState from = Dfa::dead;
    Count owed = 0;

    friend bool operator==(const Question&, const Question&) = default;
  };

  [[nodiscard]] std::vector<std::vector<Token>> divide(const Question& asked,
                                                       const MaskWords& words) const {
    std::vector<std::vector<Token>> groups;
    // By length, then by state: a group's number plus one.
    std::vector<std::vector<std::uint32_t>> numbers(index(asked.owed) + 1);
    for_each_bit(words, [&](Token token) {
      TextPlace place{asked.from, 0};
      for (std::string_view rest = vocabulary_.bytes(token); !rest.empty(); ++place.length) {
        place.state = asked.dfa->next(place.state, take_char(rest));
      }
      std::vector<std::uint32_t>& by_state = numbers[index(std::min(place.length, asked.owed))];
      if (by_state.empty()) by_state.resize(asked.dfa->size());
      std::uint32_t& number = by_state[place.state];
      if (number == 0) {
        groups.push_back({});
        number = static_cast<std::uint32_t>(groups.size());
      }
      groups[number - 1].push_back(token);
    });
    return groups;
  }

  const Vocabulary& vocabulary_;
  Question last_;
  MaskWords last_words_;
  std::vector<std::vector<Token>> groups_;
};

}  // namespace tokendraw::detail::schema
