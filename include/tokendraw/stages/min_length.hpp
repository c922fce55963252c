#pragma once

#include <concepts>
#include <string_view>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

/// Masks the stop ids until there are `length` tokens, unless the other masks allow nothing else.
class MinLength {
 public:
  static constexpr std::string_view name = "min_length";

  static Status check(Count length, const std::vector<Token>& stop_ids, Prompt /*prompt*/ = {}) {
    return detail::check_all(
        {detail::check_count(name, length, 0), detail::check_some_ids(name, stop_ids)});
  }

  template <std::same_as<Vocabulary> V>
  static Status check(Count length, const V& vocabulary, Prompt /*prompt*/ = {}) {
    return check(length, stops_of(vocabulary));
  }

  MinLength(Count length, const std::vector<Token>& stop_ids, Prompt prompt = Prompt::excluded)
      : length_{length}, stop_ids_{stop_ids}, prompt_{prompt} {
    check(length, stop_ids).value();
  }

  /// With the stop ids of a vocabulary. A template, so that a braced list always means ids.
  template <std::same_as<Vocabulary> V>
  MinLength(Count length, const V& vocabulary, Prompt prompt = Prompt::excluded)
      : MinLength{length, stops_of(vocabulary), prompt} {}

  void mask(Candidates& candidates) const {
    if (detail::length_of(candidates.history(), prompt_) < length_) {
      candidates.avoid(stop_ids_.within(candidates));
    }
  }

  void describe(Description& out) const {
    out.add("length", length_);
    out.add_list("stop_ids", stop_ids_.ids());
    detail::describe_prompt(out, prompt_);
  }

 private:
  static std::vector<Token> stops_of(const Vocabulary& vocabulary) {
    return {vocabulary.stop_ids().begin(), vocabulary.stop_ids().end()};
  }

  Count length_;
  detail::TokenSet stop_ids_;
  Prompt prompt_;
};

}  // namespace tokendraw
