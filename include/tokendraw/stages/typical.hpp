#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"

namespace tokendraw {

/// Keeps a share p of the mass, taking first the tokens whose surprise is nearest to the entropy.
/// It can drop the top token. 1 keeps all.
class Typical : public detail::ShareCut<Typical> {
 public:
  static constexpr std::string_view name = "typical";

  explicit Typical(double p, Cut cut = {}) : ShareCut{p, cut} {}

  void apply(Candidates& candidates) const {
    if (p() == 1) return;
    const SoftmaxSummary softmax = candidates.softmax();
    candidates.keep_mass(p(), softmax.log_total - softmax.entropy, cut());
  }
};

}  // namespace tokendraw
