#pragma once

#include <cstdint>

namespace tokendraw {

/// A token's id: its index in a row of logits.
using Token = std::int32_t;

/// A number of tokens, steps or candidates. Signed, so that a negative one can be refused.
using Count = std::int64_t;

}  // namespace tokendraw
