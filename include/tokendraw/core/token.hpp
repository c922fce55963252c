#pragma once

#include <cstdint>
#include <limits>
#include <span>

namespace tokendraw {

/// A token's id: its index in a row of logits.
using Token = std::int32_t;

/// A number of tokens, steps or candidates. Signed, so that a negative one can be refused.
using Count = std::int64_t;

/// A window or a depth with no end.
inline constexpr Count unlimited = (std::numeric_limits<Count>::max)();

/// A token and its logit, as the stages so far have left it.
struct Candidate {
  Token id;      ///< Its index in the row.
  double logit;  ///< After the temperature too.
};

namespace detail {

inline bool is_among(Token token, std::span<const Token> ids) {
  for (const Token id : ids) {  // NOLINT(readability-use-anyofallof): <algorithm> is large.
    if (id == token) return true;
  }
  return false;
}

}  // namespace detail
}  // namespace tokendraw
