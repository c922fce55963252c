#pragma once

// What the stages that cut share.

#include "tokendraw/core/stage.hpp"

namespace tokendraw::detail {

/// Keeps rounding from cutting a token that lies exactly on a threshold, as four equal ones do at
/// 1/4.
inline constexpr double rounding_room = 1e-12;

/// How far under the top logit a token has this logprob, given the top token's.
inline double gap_to_logprob(double top_logprob, double floor) {
  return top_logprob - floor + rounding_room;
}

inline Status check_cut(Cut cut) { return check_count("min_keep", cut.min_keep, 1); }

/// Shows the options that differ from the defaults.
inline void describe_cut(Description& out, Cut cut) {
  if (cut.min_keep != 1) out.add("min_keep", cut.min_keep);
  if (cut.ties == Ties::keep_all) out.add("ties", "keep_all");
}

/// The parameters of a cut that takes one number from 0 to 1. `Derived` is the stage.
template <class Derived>
class ShareCut {
 public:
  static Status check(double p, Cut cut = {}) {
    return check_all({check_range(Derived::name, p, 0, 1), check_cut(cut)});
  }

  void describe(Description& out) const {
    out.add("p", p_);
    describe_cut(out, cut_);
  }

 protected:
  ShareCut(double p, Cut cut) : p_{p}, cut_{cut} { check(p, cut).value(); }

  [[nodiscard]] double p() const { return p_; }
  [[nodiscard]] Cut cut() const { return cut_; }

 private:
  double p_;
  Cut cut_;
};

}  // namespace tokendraw::detail
