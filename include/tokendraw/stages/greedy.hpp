#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"

namespace tokendraw {

/// Keeps the top-ranked token: temperature 0.
struct Greedy {
  static constexpr std::string_view name = "greedy";

  void apply(Candidates& candidates) const { candidates.temper(0); }
};

}  // namespace tokendraw
