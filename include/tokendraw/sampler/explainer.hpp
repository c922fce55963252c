#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/sampler/chain.hpp"
#include "tokendraw/sampler/explain.hpp"
#include "tokendraw/sampler/scoring.hpp"
#include "tokendraw/stages/bitmask.hpp"

namespace tokendraw::detail {

/// Runs ever longer beginnings of a pipeline, so that looking at a stage cannot disturb the next.
class Explainer {
 public:
  /// `step` has run all of `calls` on `logits` without an error.
  Explainer(Step& step, const Logits& logits, std::vector<StageCall> calls)
      : step_{step}, logits_{logits}, calls_{std::move(calls)} {}

  Result<Explanation> explain() {
    Explanation explanation;
    std::vector<StageEffect>& effects = explanation.stages;
    double raw_share = 1;
    double share_before = 1;
    for (std::size_t count = 0; count <= calls_.size(); ++count) {
      if (!run(count)) return step_.pool.error();
      StageEffect effect{count == 0 ? "logits" : calls_[count - 1].describe(),
                         distribution_of(step_)};
      effect.entropy = entropy_of_kept(effect);
      const double share = listed_share();
      if (count == 0) raw_share = share_before = share;
      effect.mass = share_before * held(effect, count == 0 ? effect : effects.back());
      effect.raw_mass = raw_share * held(effect, count == 0 ? effect : effects.front());
      share_before = share;
      effects.push_back(std::move(effect));
    }
    return explanation;
  }

 private:
  bool run(std::size_t count) {
    if (run(count, logits_)) return true;
    // The whole step ran, so a later mask hides the NaN. Until then it counts as masked.
    return step_.pool.failed_with(ErrorCode::bad_logit) && run(count, without_bad_logits());
  }

  bool run(std::size_t count, const Logits& row) {
    step_.reload(row);
    Candidates candidates{step_};
    for (const auto& [view, masks] : std::span{calls_}.first(count)) {
      if (!masks) step_.pool.end_masks();
      (masks ? view.mask : view.apply)(view.stage, candidates);
    }
    return step_.finish();
  }

  const Logits& without_bad_logits() {
    legal_values_.clear();
    for (Count at = 0; at < logits_.size(); ++at) {
      const float logit = logits_[at];
      legal_values_.push_back(is_legal_logit(logit) ? logit : -HUGE_VALF);
    }
    const LogitData& data = data_of(logits_);
    legal_ = data.sparse ? Logits::sparse(data.ids, legal_values_) : Logits{legal_values_};
    return legal_;
  }

  /// The share of the mass that a sparse list holds, where that is known. Otherwise 1.
  double listed_share() {
    if (!step_.pool.unlisted()) return 1;
    const double listed = step_.mass.exact_total();
    return listed / (listed + step_.pool.unlisted_mass().low);
  }

  /// The mass that `earlier` gives to the tokens of `effect`.
  static double held(const StageEffect& effect, const StageEffect& earlier) {
    double mass = 0;
    auto other = earlier.kept.begin();
    for (const TokenProbability& token : effect.kept) {
      while (other != earlier.kept.end() && other->id < token.id) ++other;
      if (other != earlier.kept.end() && other->id == token.id) mass += other->probability;
    }
    return (std::min)(mass, 1.0);
  }

  static double entropy_of_kept(const StageEffect& effect) {
    double entropy = 0;
    for (const TokenProbability& token : effect.kept) {
      if (token.probability > 0) entropy -= token.probability * std::log(token.probability);
    }
    return (std::max)(0.0, entropy);
  }

  Step& step_;
  const Logits& logits_;
  std::vector<StageCall> calls_;
  std::vector<float> legal_values_;
  Logits legal_;
};

template <Stage Stages>
Result<Explanation> explain(const Chain<Stages>& chain, Step& step, const Logits& logits) {
  if (!chain.run(step, logits)) return step.pool.error();
  std::vector<StageCall> calls;
  chain.visit_calls([&](const StageCall& call) { calls.push_back(call); });
  const Bitmask implied;  // A step's mask applies without this stage too.
  const auto is_bitmask = [](const StageCall& call) {
    return call.view.type == &type_tag<Bitmask>;
  };
  if (!step.inputs.mask.empty() && std::none_of(calls.begin(), calls.end(), is_bitmask))
    calls.insert(calls.begin(), {view_of(implied), true});
  return Explainer{step, logits, std::move(calls)}.explain();
}

}  // namespace tokendraw::detail
