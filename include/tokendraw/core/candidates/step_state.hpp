#pragma once

#include <cmath>
#include <optional>
#include <utility>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/truncation.hpp"
#include "tokendraw/core/cuts.hpp"
#include "tokendraw/core/history.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/step.hpp"
#include "tokendraw/core/workspace.hpp"

namespace tokendraw::detail {

/// Everything that lives for one step. `Candidates` is the stages' face of it.
class Step {
 public:
  Step(const Kernels& kernels, Workspace& own, const History& tokens, const StepInputs& given,
       DrawIndex which)
      : scratch{scratch_of(given.workspace != nullptr ? *given.workspace : own)},
        pool{kernels, scratch},
        mass{pool, scratch},
        history{tokens},
        inputs{given},
        index{which} {}

  /// Starts, or starts over, on `row`.
  void load(const Logits& row) {
    row_ = &row;
    start_over();
    pool.load(row);
  }

  /// As `load`, but if a stage has asked for bad logits to be repaired, they still are.
  void reload(const Logits& row) {
    const bool repairs = pool.repairs();
    load(row);
    if (repairs) pool.repair();
  }

  /// As `reload` on the same row, but a scan that saw all of it is not made again.
  void rewind() {
    if (pool.rewind()) return start_over();
    reload(*row_);
  }

  [[nodiscard]] const Logits& row() const { return *row_; }

  /// Checks the row, and finds out whether the stages have left a token, which a lazy view learns
  /// only when it looks. False if the step has failed.
  bool finish(Need need = Need::ranks) {
    if (pool.ready(need)) pool.top_value();
    return pool.ok();
  }

  /// A top-p. If it turns out to be the last stage, it need only be precise enough for the one
  /// token that is drawn; so where `only_draws` allows, it waits to see.
  void keep_mass(double share, Order order, Cut cut) {
    if (only_draws && pool.is_lazy() && order.is_by_logit()) {
      waiting_cut_ = {share, cut};
    } else {
      detail::keep_mass(pool, mass, share, order, cut);
    }
  }

  /// Makes a cut that has waited. With `u`, only the draw at that number follows.
  void finish_cut(std::optional<double> u = std::nullopt) {
    if (const std::optional<WaitingCut> waiting = std::exchange(waiting_cut_, std::nullopt))
      detail::keep_mass(pool, mass, waiting->share, {}, waiting->cut, u);
  }

  /// The pool as the stages so far have left it.
  Pool& current_pool() {
    if (waiting_cut_) finish_cut();
    return pool;
  }

  /// `Bitmask` only says where among the masks this happens; without one the mask still applies.
  void apply_given_mask() {
    if (!std::exchange(mask_applied_, true) && !inputs.mask.empty())
      current_pool().allow(inputs.mask);
  }

  /// ln(weight), where the top token weighs 1.
  double log_weight(Token id) {
    const double top = pool.top_value();
    return pool.logit_of(pool.value(id) - top);
  }

  /// The token's probability among the candidates, in float64.
  double probability(Token id) { return std::exp(log_weight(id)) / mass.exact_total(); }

  /// For `reweigh`: makes the pool a list of weights, and gives their total; nothing on failure.
  std::optional<double> weigh_all() {
    const Exponent<double> exponent = pool.exponent();
    const bool view_lasts = pool.is_lazy() && !pool.view().has_edits();
    if (pool.require_listed()) pool.materialize();
    if (!pool.ok()) return std::nullopt;
    if (!wants_prior || prior_) return pool.weigh_list(exponent);
    std::optional<Survivors> copy;
    if (!view_lasts) {
      scratch.reserve_prior();
      copy.emplace(scratch.prior.first(pool.size())).append(pool.leaders().entries());
    }
    prior_ = {copy, exponent.top, pool.temperature(), pool.weigh_list(exponent)};
    return prior_->total;
  }

  /// The token's probability just before the first `reweigh`; nothing if there was none.
  [[nodiscard]] std::optional<double> prior_probability(Token id) const {
    if (!prior_) return std::nullopt;
    const double value = prior_->list ? prior_->list->value(id) : pool.view().value(id);
    return std::exp(quotient(value - prior_->top, prior_->temperature)) / prior_->total;
  }

  Scratch& scratch;
  Pool pool;
  Mass mass;
  const History& history;
  const StepInputs& inputs;
  const DrawIndex index;
  double total_temperature = 1;  ///< The product of all so far: that of a tempered logprob.
  bool guidance_read = false;    ///< Whether a stage has looked at the inputs.
  bool wants_prior = false;      ///< Has the first `weigh_all` keep what `prior_probability` needs.
  bool sees_slice = false;       ///< The other shards' logits are missing, though they count.
  bool only_draws = false;  ///< After the stages come `finish_cut(u)`, that draw, and nothing else.
  Need draw_need = Need::mass;  ///< What the draw will want of the scan, if no stage starts it.

 private:
  /// The distribution that a `reweigh` has overwritten.
  struct Prior {
    std::optional<Survivors> list;  ///< A copy of its values, unless the view still gives them.
    double top;
    double temperature;
    double total;
  };

  struct WaitingCut {
    double share;
    Cut cut;
  };

  void start_over() {
    waiting_cut_.reset();
    total_temperature = 1;
    prior_.reset();
    mask_applied_ = guidance_read = false;
  }

  const Logits* row_ = nullptr;
  bool mask_applied_ = false;
  std::optional<Prior> prior_;
  std::optional<WaitingCut> waiting_cut_;
};

}  // namespace tokendraw::detail
