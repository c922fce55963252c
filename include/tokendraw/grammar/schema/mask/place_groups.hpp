#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/schema/base/containers.hpp"
#include "tokendraw/grammar/schema/mask/string_tokens.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"

namespace tokendraw::detail::schema {

/// The lowest token of a mask, or `no_token`.
inline Token first_token(const MaskWords& mask) {
  const auto word =
      std::find_if(mask.begin(), mask.end(), [](std::uint32_t bits) { return bits != 0; });
  if (word == mask.end()) return no_token;
  return static_cast<Token>((word - mask.begin()) * 32) + std::countr_zero(*word);
}

/// Tokens that lead to one place in a pattern: as a mask, or else as an ascending list.
struct PlaceGroup {
  MaskWords mask;
  std::vector<Token> list;
  Token first = no_token;
};

/// For a budget: divides tokens by the place in a pattern that they lead to, which is a state and
/// the length still owed. Most enter a state with their first character and stay in it, and those
/// come from masks by letter. The others are read one by one.
class PlaceGroups {
 public:
  /// `owed` is the characters up to the minimum length.
  PlaceGroups(StringTokens& tokens, const Dfa& dfa, DfaState state, Count owed, Work& work)
      : tokens_{tokens},
        dfa_{dfa},
        state_{state},
        owed_{owed},
        work_{work},
        numbers_(index(owed) + 1) {}

  /// In the order of their first tokens, which must be whole characters without a backslash.
  std::vector<PlaceGroup> divide(const Vocabulary& vocabulary, MaskWords mask) && {
    work_.spend(owed_ * dfa_.size() / 16);
    if (owed_ <= 1) take_those_that_stay(mask);
    for (const std::uint32_t bits : mask) work_.spend(1 + 3 * std::popcount(bits));
    for_each_bit(mask, [&](Token token) {
      TextPlace place{state_, 0};
      for (std::string_view rest = vocabulary.bytes(token); !rest.empty(); ++place.length)
        place.state = dfa_.next(place.state, take_char(rest));
      PlaceGroup& group = group_at(place);
      if (group.mask.empty()) return group.list.push_back(token);
      allow_token(group.mask, token);
    });
    for (PlaceGroup& group : groups_)
      group.first = group.mask.empty() ? group.list[0] : first_token(group.mask);
    heap_sort(groups_, [](const PlaceGroup& a, const PlaceGroup& b) { return a.first < b.first; });
    return std::move(groups_);
  }

 private:
  static constexpr std::size_t most_masks = 4;

  PlaceGroup& group_at(TextPlace place) {
    std::vector<std::uint32_t>& by_state = numbers_[index((std::min)(place.length, owed_))];
    if (by_state.empty()) by_state.resize(dfa_.size());
    std::uint32_t& number = by_state[place.state];
    if (number == 0) {
      groups_.emplace_back();
      number = next_number(groups_);
    }
    return groups_[number - 1];
  }

  void take_those_that_stay(MaskWords& mask) {
    std::vector<DfaState> tried;
    for (const Dfa::Edge& edge : dfa_.telling_edges(state_)) {
      if (groups_.size() == most_masks || !work_.spend(1 + tried.size())) return;
      if (contains(tried, edge.target)) continue;
      tried.push_back(edge.target);
      const Letters staying = letters_between(dfa_, edge.target, edge.target);
      if (staying.empty()) continue;
      const SharedMask entering =
          tokens_.having(StringTokens::first, letters_between(dfa_, state_, edge.target));
      const SharedMask leaving = tokens_.having(StringTokens::later, ~staying);
      work_.spend(entering->work + leaving->work);
      MaskWords stay = entering->words;
      subtract_mask(stay, leaving->words);
      intersect_masks(stay, mask);
      if (is_empty_mask(stay)) continue;
      subtract_mask(mask, stay);
      group_at({edge.target, 1}).mask = std::move(stay);
    }
  }

  StringTokens& tokens_;
  const Dfa& dfa_;
  DfaState state_;
  Count owed_;
  Work& work_;
  std::vector<std::vector<std::uint32_t>>
      numbers_;  // by length, then by state: one more than the group's
  std::vector<PlaceGroup> groups_;
};

}  // namespace tokendraw::detail::schema
