#pragma once

#include "tokendraw/core/token.hpp"
#include "tokendraw/core/workspace.hpp"  // IWYU pragma: export

namespace tokendraw {

/// The plain statistics of the candidates' logits.
struct Moments {
  Count count = 0;       ///< The number of candidates.
  double mean = 0;       ///< Of the logits, unweighted.
  double deviation = 0;  ///< That of the population.
};

/// The softmax of the candidates' logits, in nats.
struct SoftmaxSummary {
  double log_total = 0;    ///< A logit minus this is a logprob.
  double top_logprob = 0;  ///< Stays accurate at temperatures where the logits overflow.
  double entropy = 0;      ///< 0 if one token is certain.
};

}  // namespace tokendraw
