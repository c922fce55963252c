#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"

namespace tokendraw {

/// Divides the logits by a temperature. 0 is greedy.
class Temperature {
 public:
  static constexpr std::string_view name = "temperature";

  static Status check(double temperature) { return detail::check_range(name, temperature, 0); }

  explicit Temperature(double temperature) : temperature_{temperature} {
    check(temperature).value();
  }

  void apply(Candidates& candidates) const { candidates.temper(temperature_); }
  void describe(Description& out) const { out.add("t", temperature_); }

 private:
  double temperature_;
};

}  // namespace tokendraw
