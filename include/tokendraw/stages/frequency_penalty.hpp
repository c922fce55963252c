#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/penalty.hpp"

namespace tokendraw {

/// Takes the strength off a token's logit for each time that it occurs in the window.
class FrequencyPenalty : public detail::Penalty {
 public:
  static constexpr std::string_view name = "frequency_penalty";

  static Status check(double strength, Count window = unlimited, Prompt /*prompt*/ = {}) {
    return detail::check_all({detail::check_finite(name, strength), check_window(name, window)});
  }

  explicit FrequencyPenalty(double strength, Count window = unlimited,
                            Prompt prompt = Prompt::excluded)
      : Penalty{strength, window, prompt} {
    check(strength, window).value();
  }

  void apply(Candidates& candidates) const { penalize(candidates, 0, {.per_count = strength()}); }
};

}  // namespace tokendraw
