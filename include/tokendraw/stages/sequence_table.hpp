#pragma once

#include <vector>

#include "tokendraw/core/stage.hpp"

namespace tokendraw {

/// A bias on the last of `tokens`, for when the history ends in the others. -inf bans it.
struct BiasedSequence {
  std::vector<Token> tokens;  ///< At least one.
  double bias;                ///< Finite, or -inf.
};

}  // namespace tokendraw
