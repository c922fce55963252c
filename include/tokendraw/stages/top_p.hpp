#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"

namespace tokendraw {

/// Keeps the smallest top-ranked set that holds a share p of the mass. 1 keeps all.
class TopP : public detail::ShareCut<TopP> {
 public:
  static constexpr std::string_view name = "top_p";

  explicit TopP(double p, Cut cut = {}) : ShareCut{p, cut} {}

  void apply(Candidates& candidates) const { candidates.keep_mass(p(), detail::infinity, cut()); }
};

}  // namespace tokendraw
