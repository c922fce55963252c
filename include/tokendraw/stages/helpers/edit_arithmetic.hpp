#pragma once

#include "tokendraw/core/stage.hpp"

namespace tokendraw::detail {

/// A sum that overflows must be an error, where -inf would pass for a mask.
inline double add_to_logit(double logit, double amount) {
  return logit + amount == -infinity ? infinity : logit + amount;
}

}  // namespace tokendraw::detail
