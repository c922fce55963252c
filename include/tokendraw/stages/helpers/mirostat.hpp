#pragma once

#include <cmath>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/simd/float_mode.hpp"
#include "tokendraw/stages/helpers/learner.hpp"

namespace tokendraw::detail {

/// What both mirostats share: a bound mu, steered so that the drawn tokens' surprise averages tau.
class Mirostat : public Learner {
 public:
  static Status check(double tau, double eta = 0.1) {
    // Far past any use, and low enough that mu cannot overflow.
    return check_all(
        {check_range("mirostat tau", tau, 0, 1e6), check_range("mirostat eta", eta, 0, 1e6)});
  }

  /// In bits. It starts at 2 tau.
  [[nodiscard]] double mu() const { return learned(); }

  void drawn(const Drawn& draw) {
    propose(draw.token, std::fma(eta_, std::log2(draw.probability) + tau_, mu()));
  }

  void describe(Description& out) const {
    out.add("tau", tau_);
    out.add("eta", eta_);
  }

 protected:
  Mirostat(double tau, double eta) : Learner{first_mu(tau)}, tau_{tau}, eta_{eta} {
    check(tau, eta).value();
  }

 private:
  static double first_mu(double tau) {
    const DefaultFloatMode mode{tau};
    return mode.finish(2 * tau);
  }

  double tau_;
  double eta_;
};

}  // namespace tokendraw::detail
