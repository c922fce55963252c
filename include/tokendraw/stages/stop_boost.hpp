#pragma once

#include <cmath>
#include <string_view>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// Past `start` tokens of output, raises each stop id by |logit| * (factor^(tokens past it) - 1).
class StopBoost {
 public:
  static constexpr std::string_view name = "stop_boost";

  static Status check(Count start, double factor, const std::vector<Token>& stop_ids) {
    return detail::check_all({detail::check_count("stop_boost start", start, 0),
                              detail::check_positive("stop_boost factor", factor),
                              detail::check_some_ids(name, stop_ids)});
  }

  StopBoost(Count start, double factor, const std::vector<Token>& stop_ids)
      : start_{start}, factor_{factor}, stop_ids_{stop_ids} {
    check(start, factor, stop_ids).value();
  }

  void apply(Candidates& candidates) const {
    const auto stop_ids = stop_ids_.within(candidates);
    const Count excess = candidates.history().output_size() - start_;
    if (excess <= 0) return;
    const double growth = detail::opaque(std::pow(factor_, static_cast<double>(excess)) - 1);
    candidates.edit(stop_ids, [growth](double logit) {
      return detail::add_to_logit(logit, detail::opaque(std::abs(logit) * growth));
    });
  }

  void describe(Description& out) const {
    out.add("start", start_);
    out.add("factor", factor_);
    out.add_list("stop_ids", stop_ids_.ids());
  }

 private:
  Count start_;
  double factor_;
  detail::TokenSet stop_ids_;
};

}  // namespace tokendraw
