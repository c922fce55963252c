#pragma once

#include <vector>

#include "tokendraw/core/candidates.hpp"  // IWYU pragma: export
#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// The distribution that a logprob belongs to.
enum class LogprobKind {
  raw,       ///< The model's: no stage has touched it.
  tempered,  ///< The model's at the pipeline's temperature; no other stage counts.
  final,     ///< The one that the token is drawn from.
};

/// One of the alternatives to a drawn token.
struct TokenLogprob {
  Token id;        ///< Its index in the row.
  double logprob;  ///< In nats.
};

/// One entry of a distribution.
struct TokenProbability {
  Token id;            ///< Its index in the row.
  double probability;  ///< From 0 to 1.
};

/// Set `top` and `kind`; a draw fills in the rest. Reusing one saves its allocation.
struct Logprobs {
  Count top = 0;                        ///< How many alternatives are wanted.
  LogprobKind kind = LogprobKind::raw;  ///< For the drawn token and its alternatives.

  double chosen = 0;  ///< The drawn token's logprob.
  Count rank = 0;     ///< Its rank; the likeliest token has 1.
  /// The likeliest tokens, best first; fewer than `top` if fewer are possible.
  std::vector<TokenLogprob> alternatives{};
};

/// How spread out a distribution is.
struct Uncertainty {
  double entropy = 0;            ///< In nats.
  double effective_choices = 1;  ///< e^entropy: as many equal choices would be as uncertain.
};

}  // namespace tokendraw
