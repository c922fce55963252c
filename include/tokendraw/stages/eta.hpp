#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"

namespace tokendraw {

/// As `Epsilon`, with the floor min(p, sqrt(p) * e^-entropy): lower where the model is unsure.
class Eta : public detail::ShareCut<Eta> {
 public:
  static constexpr std::string_view name = "eta";

  explicit Eta(double p, Cut cut = {.ties = Ties::keep_all}) : ShareCut{p, cut} {}

  void apply(Candidates& candidates) const {
    if (p() == 0) return;
    const SoftmaxSummary softmax = candidates.softmax();
    const double floor = (std::min)(std::log(p()), std::log(p()) / 2 - softmax.entropy);
    candidates.keep_within(detail::gap_to_logprob(softmax.top_logprob, floor), cut());
  }
};

}  // namespace tokendraw
