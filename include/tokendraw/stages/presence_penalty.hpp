#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/penalty.hpp"

namespace tokendraw {

/// Takes the strength off the logit of each token in the window, once.
class PresencePenalty : public detail::Penalty {
 public:
  static constexpr std::string_view name = "presence_penalty";

  static Status check(double strength, Count window = unlimited, Prompt /*prompt*/ = {}) {
    return detail::check_all({detail::check_finite(name, strength), check_window(name, window)});
  }

  explicit PresencePenalty(double strength, Count window = unlimited,
                           Prompt prompt = Prompt::excluded)
      : Penalty{strength, window, prompt} {
    check(strength, window).value();
  }

  void apply(Candidates& candidates) const { penalize(candidates, 0, {.once = strength()}); }
};

}  // namespace tokendraw
