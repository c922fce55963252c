#pragma once

#include <cmath>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"

namespace tokendraw {

/// Keeps the tokens that are at least p times as likely as the top one. 0 keeps all.
class MinP : public detail::ShareCut<MinP> {
 public:
  static constexpr std::string_view name = "min_p";

  explicit MinP(double p, Cut cut = {}) : ShareCut{p, cut} {}

  void apply(Candidates& candidates) const {
    candidates.keep_within(-std::log(p() * (1 - detail::cut_slack)), cut());
  }
};

}  // namespace tokendraw
