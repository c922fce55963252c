#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {

/// A temperature from `middle - range` (at least 0) where the model is sure, up to `middle + range`
/// where all candidates are equally likely. `exponent` bends the way between.
class DynamicTemperature {
 public:
  static constexpr std::string_view name = "dynamic_temperature";

  static Status check(double middle, double range, double exponent = 1) {
    const detail::DefaultFloatMode mode{middle, range};
    return detail::check_all(
        {detail::check_range(name, middle, 0),
         detail::check_range("dynamic_temperature range", range, 0),
         detail::check_finite("dynamic_temperature plus its range", middle + range),
         detail::check_range("dynamic_temperature exponent", exponent, 0)});
  }

  DynamicTemperature(double middle, double range, double exponent = 1)
      : middle_{middle}, range_{range}, exponent_{exponent} {
    check(middle, range, exponent).value();
  }

  void apply(Candidates& candidates) const {
    if (range_ == 0) return candidates.temper(middle_);
    const Count count = candidates.count();
    if (count <= 1) return;
    const double doubt = candidates.softmax().entropy / std::log(static_cast<double>(count));
    const double low = (std::max)(0.0, middle_ - range_);
    candidates.temper(
        std::fma(middle_ + range_ - low, std::pow(std::clamp(doubt, 0.0, 1.0), exponent_), low));
  }

  void describe(Description& out) const {
    out.add("t", middle_);
    out.add("range", range_);
    out.add("exponent", exponent_);
  }

 private:
  double middle_;
  double range_;
  double exponent_;
};

}  // namespace tokendraw
