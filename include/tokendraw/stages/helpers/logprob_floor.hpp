#pragma once

#include "tokendraw/core/stage.hpp"

namespace tokendraw::detail {

/// Keeps rounding from cutting a token that lies exactly on a threshold, as four equal ones do at
/// 1/4.
inline constexpr double rounding_room = 1e-12;

/// How far under the top logit a token has this logprob, given the top token's.
inline double gap_to_logprob(double top_logprob, double floor) {
  return top_logprob - floor + rounding_room;
}

}  // namespace tokendraw::detail
