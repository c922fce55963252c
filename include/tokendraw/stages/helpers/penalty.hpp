#pragma once

#include <cmath>
#include <limits>
#include <string_view>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw::detail {

/// What the penalties on tokens of the history share: a strength and a window.
class Penalty {
 public:
  void describe(Description& out) const {
    out.add("strength", strength_);
    if (window_ != unlimited) out.add("window", window_);
    describe_prompt(out, prompt_);
  }

  void reserve(const Capacity& capacity) const { capacity.history.counts(window_, prompt_); }

 protected:
  Penalty(double strength, Count window, Prompt prompt)
      : strength_{strength}, window_{window}, prompt_{prompt} {}

  static Status check_window(std::string_view name, Count window) {
    return window >= 0 ? Status{}
                       : bad_parameter(concat("the window of ", name), window, "at least 0");
  }

  [[nodiscard]] double strength() const { return strength_; }

  /// Applies `penalty` to each token in the window. A strength above `neutral` lowers logits, and
  /// that can wait; unless it might overflow, which must be reported.
  void penalize(Candidates& candidates, double neutral, const CountPenalty& penalty) const {
    if (strength_ == neutral) return;
    const TokenCounts& counts = candidates.history().counts(window_, prompt_);
    if (counts.empty()) return;
    if (strength_ > neutral && strength_ < 1e30)
      return step_of(candidates).current_pool().lower(PendingEdit::lowering(counts, penalty));
    candidates.edit(counts.ids(), [&](Token id, double logit) {
      const double result = penalized(logit, penalty, static_cast<double>(counts[id]));
      return std::isinf(result) ? std::numeric_limits<double>::quiet_NaN() : result;
    });
  }

 private:
  double strength_;
  Count window_;
  Prompt prompt_;
};

}  // namespace tokendraw::detail
