#pragma once

#include <cstdint>
#include <limits>

namespace tokendraw {

/// A token's id: its index in a row of logits.
using Token = std::int32_t;

/// A number of tokens, steps or candidates. Signed, so that a negative one can be refused.
using Count = std::int64_t;

/// A window or a depth with no end.
inline constexpr Count unlimited = std::numeric_limits<Count>::max();

}  // namespace tokendraw
