#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"

namespace tokendraw {

/// Keeps the logits within n standard deviations of the highest, the same at any temperature.
class TopNSigma {
 public:
  static constexpr std::string_view name = "top_n_sigma";

  static Status check(double n, Cut cut = {}) {
    return detail::check_all({detail::check_positive(name, n), detail::check_cut(cut)});
  }

  explicit TopNSigma(double n, Cut cut = {}) : n_{n}, cut_{cut} { check(n, cut).value(); }

  void apply(Candidates& candidates) const {
    candidates.keep_within(n_ * candidates.moments().deviation * (1 + detail::rounding_room), cut_);
  }

  void describe(Description& out) const {
    out.add("n", n_);
    detail::describe_cut(out, cut_);
  }

 private:
  double n_;
  Cut cut_;
};

}  // namespace tokendraw
