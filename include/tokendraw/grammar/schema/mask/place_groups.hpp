#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail::schema {

/// For a budget: divides tokens by the place in a pattern that they lead to, which is a state and
/// the length still owed. That reads every token, so it keeps its last answer: a budget asks again
/// in `accept`, and a long text often stays in one state.
class PlaceGroups {
 public:
  /// Where the tokens begin.
  struct TokenStart {
    const Dfa* dfa = nullptr;
    DfaState state = Dfa::dead;
    Count owed = 0;  ///< Characters up to the minimum length.

    friend bool operator==(const TokenStart&, const TokenStart&) = default;
  };

  explicit PlaceGroups(const Vocabulary& vocabulary) : vocabulary_{vocabulary} {}

  /// The tokens of `mask` must be whole characters without a backslash.
  const std::vector<std::vector<Token>>& of(const TokenStart& from, const MaskWords& mask) {
    if (from == last_start_ && mask == last_mask_) return groups_;
    last_start_ = {};  // in case memory runs out
    divide(from, mask);
    last_mask_ = mask;
    last_start_ = from;
    return groups_;
  }

 private:
  void divide(const TokenStart& from, const MaskWords& mask) {
    groups_.clear();
    // By length, then by state: a group's number plus one, or 0.
    std::vector<std::vector<std::uint32_t>> numbers(index(from.owed) + 1);
    for_each_bit(mask, [&](Token token) {
      TextPlace place{from.state, 0};
      for (std::string_view rest = vocabulary_.bytes(token); !rest.empty(); ++place.length) {
        place.state = from.dfa->next(place.state, take_char(rest));
      }
      std::vector<std::uint32_t>& by_state = numbers[index(std::min(place.length, from.owed))];
      if (by_state.empty()) by_state.resize(from.dfa->size());
      std::uint32_t& number = by_state[place.state];
      if (number == 0) {
        groups_.emplace_back();
        number = static_cast<std::uint32_t>(groups_.size());
      }
      groups_[number - 1].push_back(token);
    });
  }

  const Vocabulary& vocabulary_;
  TokenStart last_start_;
  MaskWords last_mask_;
  std::vector<std::vector<Token>> groups_;
};

}  // namespace tokendraw::detail::schema
