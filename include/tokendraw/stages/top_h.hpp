#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"

namespace tokendraw {

/// Of the 100 top-ranked tokens, keeps the first ones that hold at most a share p of their entropy.
class TopH : public detail::ShareCut<TopH> {
 public:
  static constexpr std::string_view name = "top_h";

  explicit TopH(double p, Cut cut = {}) : ShareCut{p, cut} {}

  void apply(Candidates& candidates) const {
    const std::span<const Candidate> best = candidates.top(considered);
    const auto log_weight = [&](const Candidate& token) {
      // Finite even where a tiny temperature has made the logits overflow.
      return token.logit == best[0].logit ? 0 : (std::max)(token.logit - best[0].logit, -1000.0);
    };
    double others = 0;
    for (std::size_t at = 1; at < best.size(); ++at) others += std::exp(log_weight(best[at]));
    const double log_total = std::log1p(others);

    std::array<double, considered> entropy_so_far{};
    double entropy = 0;
    for (std::size_t at = 0; at < best.size(); ++at) {
      const double logprob = log_weight(best[at]) - log_total;
      entropy_so_far[at] = entropy -= std::exp(logprob) * logprob;
    }
    const auto first = entropy_so_far.begin();
    const Count count = std::upper_bound(first, first + std::ssize(best),
                                         p() * entropy * (1 + detail::rounding_room)) -
                        first;
    candidates.keep_top((std::max)(count, cut().min_keep), cut().ties);
  }

 private:
  static constexpr Count considered = 100;
};

}  // namespace tokendraw
