#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"

namespace tokendraw {

/// Applies `StepInputs::mask`, as XGrammar or llguidance fill it. A step without one is not masked.
struct Bitmask {
  static constexpr std::string_view name = "bitmask";

  void mask(Candidates& candidates) const { step_of(candidates).apply_given_mask(); }
};

}  // namespace tokendraw
