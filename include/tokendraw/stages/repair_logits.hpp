#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"

namespace tokendraw {

/// Reads NaN as 0 and +inf as the largest float, where they would be errors. -inf stays a mask.
struct RepairLogits {
  static constexpr std::string_view name = "repair_logits";

  void mask(Candidates& candidates) const { candidates.repair(); }
};

}  // namespace tokendraw
