#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/history_log.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/workspace.hpp"

namespace tokendraw {

/// What a step takes beside the logits. All of it is borrowed for that one call.
struct StepInputs {
  std::span<const std::uint32_t> mask{};  ///< For `Bitmask`: token i is bit i % 32 of word i / 32.
  Logits guidance{};                      ///< For `Guidance`: the unconditional row.
  Workspace* workspace = nullptr;         ///< Scratch to use instead of the sampler's own.
};

/// Which draw a step is for: its generator's stream, and the draws that came before on it.
struct DrawIndex {
  std::uint64_t stream = 0;    ///< 0 for a generator other than `Philox`.
  std::uint64_t position = 0;  ///< 0 for the first draw.
};

namespace detail {

/// Everything that lives for one step. `Candidates` is the stages' face of it.
struct Step {
  Step(const Kernels& kernels, Workspace& own, const HistoryLog& tokens, const StepInputs& given,
       DrawIndex which = {})
      : pool{kernels, scratch_of(given.workspace != nullptr ? *given.workspace : own)},
        mass{pool},
        history{tokens},
        inputs{given},
        index{which} {}

  /// Starts, or starts over, on `row`.
  void load(const Logits& row) {
    logits = &row;
    divisor = 1;
    prior_total.reset();
    mask_applied = guidance_read = false;
    pool.load(row);
  }

  /// `Bitmask` only says where among the masks this happens; without one the mask still applies.
  void apply_given_mask() {
    if (std::exchange(mask_applied, true) || inputs.mask.empty()) return;
    if (pool.may_mask()) pool.allow(inputs.mask);
  }

  const Logits& read_guidance() {
    guidance_read = true;
    return inputs.guidance;
  }

  /// ln(weight), where the top token weighs 1.
  double log_weight(Token id) {
    const double top = pool.top_value();
    return pool.logit_of(pool.value(id) - top);
  }

  /// The token's probability among the candidates, in float64.
  double probability(Token id) { return std::exp(log_weight(id)) / mass.exact_total(); }

  [[nodiscard]] Status status() const { return pool.error ? Status{*pool.error} : Status{}; }

  Pool pool;
  Mass mass;
  const HistoryLog& history;
  const StepInputs& inputs;
  DrawIndex index;
  const Logits* logits = nullptr;
  double divisor = 1;  ///< The product of all temperatures so far.
  bool mask_applied = false;
  /// So that the row is not dropped unseen. `Candidates::inputs` counts.
  bool guidance_read = false;

  /// The total weight before the first `reweigh`. That overwrites the logits; so to learn a token's
  /// earlier probability, the step is run again with `probe` set, and halts there.
  std::optional<double> prior_total;
  std::optional<Token> probe;
  double probed_weight = 0;
};

}  // namespace detail
}  // namespace tokendraw
