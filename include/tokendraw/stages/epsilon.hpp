#pragma once

#include <cmath>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"

namespace tokendraw {

/// Keeps the tokens of probability p or more; if there is none, the top one and its ties.
class Epsilon : public detail::ShareCut<Epsilon> {
 public:
  static constexpr std::string_view name = "epsilon";

  explicit Epsilon(double p, Cut cut = {.ties = Ties::keep_all}) : ShareCut{p, cut} {}

  void apply(Candidates& candidates) const {
    if (p() == 0) return;
    candidates.keep_within(detail::gap_to_logprob(candidates.top_logprob(), std::log(p())), cut());
  }
};

}  // namespace tokendraw
