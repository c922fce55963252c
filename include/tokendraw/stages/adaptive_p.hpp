#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/core/two_phase.hpp"
#include "tokendraw/stages/helpers/learner.hpp"

namespace tokendraw {

/// Favours tokens whose probability is near a target, and steers the running mean of the drawn
/// tokens' probabilities to it. It belongs last, after a cut such as min-p.
class AdaptiveP : public detail::Learner {
 public:
  static constexpr std::string_view name = "adaptive_p";

  static Status check(double target, double decay = 0.9) {
    return detail::check_all({detail::check_range("adaptive_p target", target, 0, 1),
                              detail::check_range("adaptive_p decay", decay, 0, 0.99)});
  }

  explicit AdaptiveP(double target, double decay = 0.9)
      : Learner{target}, target_{target}, decay_{decay} {
    check(target, decay).value();
  }

  /// The running mean, which starts at the target.
  [[nodiscard]] double mean() const { return learned(); }

  void apply(Candidates& candidates) const {
    const double aim = std::clamp(2 * target_ - mean(), 0.0, 1.0);
    candidates.reweigh([aim](double probability) {
      const double distance = std::abs(probability - aim) * (1 / 0.3);
      return 5 - 10 * distance * distance / (1 + distance);
    });
  }

  void drawn(const Drawn& draw) {
    propose(draw.token, decay_ * mean() + (1 - decay_) * draw.prior_probability);
  }

  void describe(Description& out) const {
    out.add("target", target_);
    out.add("decay", decay_);
  }

 private:
  double target_;
  double decay_;
};

template <>
inline constexpr bool detail::is_two_phase<AdaptiveP> = true;

}  // namespace tokendraw
