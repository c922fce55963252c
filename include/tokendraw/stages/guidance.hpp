#pragma once

#include <cmath>
#include <string_view>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/softmax.hpp"
#include "tokendraw/core/stage.hpp"

namespace tokendraw {

/// Classifier-free guidance. With a and b the log-softmax of the candidates and of the
/// unconditional row in `StepInputs::guidance`, the logits become b + scale * (a - b). It belongs
/// first.
class Guidance {
 public:
  static constexpr std::string_view name = "guidance";

  static Status check(double scale) { return detail::check_finite(name, scale); }

  explicit Guidance(double scale) : scale_{scale} { check(scale).value(); }

  void apply(Candidates& candidates) const {
    const Logits& other = candidates.inputs().guidance;
    if (scale_ == 1) return candidates.shift(-candidates.softmax().log_total);
    const Result<double> other_total = log_total_of(other, candidates);
    if (!other_total) return candidates.fail(other_total.error());
    // Kept apart, as a huge top logit would swallow the rest of the log total.
    const double top_logprob = candidates.top_logprob();
    if (candidates.top(1).empty()) return;
    const double top = candidates.top(1)[0].logit;
    candidates.transform([&, other_total = *other_total](Token id, double logit) {
      const double b = detail::opaque(static_cast<double>(other[id]) - other_total);
      // Where b is -inf, a scale under 1 masks the token, and one over 1 overflows.
      if (std::isinf(b)) return (1 - scale_) * b;
      const double a = detail::opaque(detail::opaque(logit - top) + top_logprob);
      const double guided = std::fma(scale_, a - b, b);
      return std::isinf(guided) ? detail::infinity : guided;
    });
  }

  void describe(Description& out) const { out.add("scale", scale_); }

 private:
  static Result<double> log_total_of(const Logits& other, const Candidates& candidates) {
    if (other.is_sparse() || other.size() != candidates.vocabulary_size()) {
      return detail::make_error(ErrorCode::bad_input, "guidance needs a whole row of ",
                                candidates.vocabulary_size(),
                                " logits in StepInputs::guidance, but got ",
                                other.is_sparse() ? "a sparse list of " : "", other.size());
    }
    Result<double> total = try_log_sum_exp(other, candidates.kernels());
    if (total) return total;
    return detail::make_error(total.error().code(), "in the guidance row, ", total.error().what());
  }

  double scale_;
};

}  // namespace tokendraw
