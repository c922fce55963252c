#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/penalty.hpp"

namespace tokendraw {

/// For each token in the window, divides a positive logit by the strength and multiplies any other.
class RepetitionPenalty : public detail::Penalty {
 public:
  static constexpr std::string_view name = "repetition_penalty";

  static Status check(double strength, Count window = unlimited, Prompt /*prompt*/ = {}) {
    return detail::check_all({detail::check_positive(name, strength), check_window(name, window)});
  }

  explicit RepetitionPenalty(double strength, Count window = unlimited,
                             Prompt prompt = Prompt::included)
      : Penalty{strength, window, prompt} {
    check(strength, window).value();
  }

  void apply(Candidates& candidates) const { penalize(candidates, 1, {.ratio = strength()}); }
};

}  // namespace tokendraw
