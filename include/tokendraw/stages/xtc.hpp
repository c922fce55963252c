#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/random/philox.hpp"
#include "tokendraw/random/uniform.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// Exclude top choices: with the given probability, removes all but the least likely of the tokens
/// that reach the threshold. It does nothing if fewer than `min_keep` tokens would be left.
///
/// Its coin depends only on `seed` and the step's `DrawIndex`.
class Xtc {
 public:
  static constexpr std::string_view name = "xtc";

  static Status check(double probability, double threshold = 0.1, std::uint64_t /*seed*/ = 0,
                      Count min_keep = 1) {
    return detail::check_all({detail::check_range("xtc probability", probability, 0, 1),
                              detail::check_range("xtc threshold", threshold, 0, 1),
                              detail::check_cut({.min_keep = min_keep})});
  }

  explicit Xtc(double probability, double threshold = 0.1, std::uint64_t seed = 0,
               Count min_keep = 1)
      : probability_{probability}, threshold_{threshold}, seed_{seed}, min_keep_{min_keep} {
    check(probability, threshold, seed, min_keep).value();
  }

  void apply(Candidates& candidates) const {
    if (threshold_ > 0.5 || coin(candidates.draw_index()) >= probability_) return;
    const double gap = detail::gap_to_logprob(candidates.top_logprob(), std::log(threshold_));
    const std::span<const Candidate> best = candidates.top(1);
    if (best.empty() || gap < 0) return;
    const double floor = threshold_ == 0 ? -detail::infinity : best[0].logit - gap;
    const Count removed = candidates.count(floor) - 1;
    if (removed < 1 || (min_keep_ > 1 && candidates.count() - removed < min_keep_)) return;
    if (removed > 100) return remove_many(candidates, floor);
    detail::ban_each(candidates, [&](const auto& ban) {
      for (const Candidate& token : candidates.top(removed)) ban(token.id);
    });
  }

  void describe(Description& out) const {
    out.add("probability", probability_);
    out.add("threshold", threshold_);
    out.add("seed", seed_);
    detail::describe_cut(out, {.min_keep = min_keep_});
  }

 private:
  /// Two passes, where ranking so many tokens would take a sort and memory for it.
  static void remove_many(Candidates& candidates, double floor) {
    Candidate spared{0, detail::infinity};
    candidates.transform([&](Token id, double logit) {
      if (logit >= floor && (logit < spared.logit || (logit == spared.logit && id > spared.id)))
        spared = {id, logit};
      return logit;
    });
    candidates.transform([&](Token id, double logit) {
      return logit >= floor && id != spared.id ? -detail::infinity : logit;
    });
  }

  /// From the far half of the stream, so that it is independent of the draw under the same seed
  /// too.
  [[nodiscard]] double coin(DrawIndex index) const {
    Philox bits{seed_, index.stream};
    bits.seek((std::uint64_t{1} << 63U) + index.position);
    return uniform(bits);
  }

  double probability_;
  double threshold_;
  std::uint64_t seed_;
  Count min_keep_;
};

}  // namespace tokendraw
