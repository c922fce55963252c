#pragma once

// A step lists each live beam's best continuations, sorts them by summed logprob, and keeps the
// first `width` that do not end. It costs a step of the stages for each beam, and a copy of the
// stages and the history for each child of a beam but the first.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/decode/beam_ranking.hpp"
#include "tokendraw/decode/forced.hpp"
#include "tokendraw/decode/rows.hpp"
#include "tokendraw/sampler/chain.hpp"
#include "tokendraw/sampler/scoring.hpp"
#include "tokendraw/simd/default_kernels.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {
namespace detail {

/// Turns a loaded step's logits into logprobs. The row is weighed once in float32, and each block
/// that holds over about 1% of its mass again in float64.
inline void shift_to_logprobs(Step& step) {
  if (!step.pool.ready()) return;
  step.mass.refine(1e-7);
  const double top = step.pool.top_value();
  if (!step.pool.ok()) return;
  step.pool.commit(-top - std::log(step.mass.total() + exact_unlisted_mass(step.pool)));
}

}  // namespace detail

/// Beam search by the rules of Transformers, a step at a time. Each beam has its own copy of the
/// stages. They act on log-softmax values, and nothing is renormalised after them.
///
/// Of continuations with equal sums, that of the lower parent wins, then the lower token.
/// A call that fails, for want of memory too, leaves the search as it was.
template <Stage Stages>
class BeamSearch {
 public:
  /// What the constructor would refuse.
  static Status check(const Stages& /*stages*/, const BeamOptions& options,
                      const Kernels& /*kernels*/ = default_kernels()) {
    return detail::check_options(options);
  }

  BeamSearch(Stages stages, BeamOptions options, const Kernels& kernels = default_kernels())
      : finished_{std::move(options)}, kernels_{&kernels} {
    detail::check_options(finished_.options()).value();
    slots_.emplace_back(Chain{std::move(stages)});
  }

  /// Adds to the prompt, before the first step. Penalties see it; a grammar does not.
  void prompt(std::span<const Token> tokens) { try_prompt(tokens).value(); }
  void prompt(std::initializer_list<Token> tokens) { try_prompt(tokens).value(); }

  Status try_prompt(std::span<const Token> tokens) {
    const detail::DefaultFloatMode mode;
    if (length_ == 0) return slots_[0]->prompt(tokens);
    return detail::make_error(ErrorCode::bad_parameter, "a prompt cannot follow a step");
  }

  /// Whether the search has ended.
  [[nodiscard]] bool done() const { return live_.empty(); }

  /// How many rows the next step takes: one at first, then at most the width.
  [[nodiscard]] Count live() const { return std::ssize(live_); }

  /// Takes a row for each live beam, and `inputs` for each if the stages need any. Gives the live
  /// beams of the next step, best first; none once the search is done.
  template <LogitRows Rows = std::initializer_list<Logits>>
  std::vector<BeamLink> step(const Rows& rows, std::span<const StepInputs> inputs = {}) {
    return try_step(rows, inputs).value();
  }

  template <LogitRows Rows = std::initializer_list<Logits>>
  Result<std::vector<BeamLink>> try_step(const Rows& rows,
                                         std::span<const StepInputs> inputs = {}) {
    if (done()) return detail::make_error(ErrorCode::bad_input, "the beam search is already done");
    const Status fits =
        detail::check_rows(std::size(rows), inputs.size(), live_.size(), "each live beam");
    if (!fits) return fits.error();
    if (const Status caught_up = catch_up(); !caught_up) return caught_up.error();
    continuations_.clear();
    closed_.clear();
    std::size_t beam = 0;
    for (const auto& row : rows) {
      if (const Status expanded = expand(beam, row, detail::inputs_at(inputs, beam)); !expanded) {
        const Error& error = expanded.error();
        return detail::make_error(error.code(), "beam ", beam, ": ", error.what());
      }
      ++beam;
    }
    if (continuations_.empty() && closed_.empty() && finished_.empty())
      return detail::no_candidates();
    return advance();
  }

  /// The best sequences that have finished so far, best first.
  [[nodiscard]] std::vector<BeamResult> results() const { return finished_.best(); }

 private:
  using Chain = detail::Chain<Stages>;

  struct Beam {
    std::size_t slot = 0;
    double logprob = 0;
    std::optional<Token> unaccepted{};  ///< Its last token, until its chain has it.
  };

  [[nodiscard]] const BeamOptions& options() const { return finished_.options(); }
  [[nodiscard]] const Chain& chain_of(std::size_t beam) const { return *slots_[live_[beam].slot]; }

  /// Lists a beam's best continuations: enough to fill the width even if each stop id is one.
  Status expand(std::size_t beam, const Logits& row, const StepInputs& inputs) {
    const detail::DefaultFloatMode mode;
    const Chain& chain = chain_of(beam);
    const DrawIndex index{beam, static_cast<std::uint64_t>(length_)};
    detail::Step step{*kernels_, workspace_, chain.history, inputs, index};
    step.load(row);
    if (!step.pool.ready() && step.pool.failed_with(ErrorCode::bad_logit)) {
      chain.run(step, row);  // A stage may repair the row.
      detail::rewind_to(LogprobKind::raw, step);
    }
    Candidates candidates{step};
    step.pool.set_stage("the beam search");
    if (step.pool.ok()) candidates.require_ids(options().stop_ids);
    detail::shift_to_logprobs(step);
    if (!step.pool.ok()) return step.pool.status();

    chain.run(step);
    step.pool.set_stage("the beam search");
    for (const Candidate& next : candidates.top(options().width + std::ssize(options().stop_ids))) {
      const double logprob = live_[beam].logprob + next.logit;
      if (!(logprob < detail::infinity)) step.pool.fail_overflow(next.id);
      if (!std::isfinite(logprob)) continue;
      // A stage may forbid a token without masking it.
      Status allowed = chain.check(next.id);
      if (allowed) {
        continuations_.push_back(
            {{static_cast<Count>(beam), next.id}, logprob, continuations_.size()});
      } else if (allowed.error().code() != ErrorCode::forbidden_token) {
        return allowed;
      }
    }
    if (!step.pool.failed_with(ErrorCode::no_candidates)) return step.pool.status();
    // The stages leave this beam nothing. It is a result if its grammar is complete, else dropped.
    if (chain.is_finished()) closed_.push_back(beam);
    return {};
  }

  /// Without its score.
  [[nodiscard]] BeamResult result_of(std::size_t beam, std::optional<Token> last, double logprob,
                                     StopReason reason) const {
    const std::span<const Token> output = chain_of(beam).history.output();
    std::vector<Token> tokens(output.begin(), output.end());
    if (last) tokens.push_back(*last);
    return {std::move(tokens), 0, logprob, reason};
  }

  std::vector<BeamLink> advance() {
    const detail::DefaultFloatMode mode;
    std::vector<BeamResult> ended;
    ended.reserve(closed_.size());
    for (const std::size_t beam : closed_)
      ended.push_back(result_of(beam, std::nullopt, live_[beam].logprob, StopReason::grammar));
    std::sort(continuations_.begin(), continuations_.end(), [](const auto& a, const auto& b) {
      return a.logprob != b.logprob ? a.logprob > b.logprob : a.place < b.place;
    });
    const auto width = static_cast<std::size_t>(options().width);
    std::vector<BeamLink> links;
    std::vector<Beam> next;
    for (std::size_t rank = 0; rank < continuations_.size() && next.size() < width; ++rank) {
      const auto [link, logprob, place] = continuations_[rank];
      const auto parent = static_cast<std::size_t>(link.parent);
      const bool stops = detail::is_among(link.token, options().stop_ids);
      if (!stops && length_ + 1 < options().max_tokens) {
        links.push_back(link);
        next.push_back({live_[parent].slot, logprob, link.token});
      } else if (rank < width) {
        ended.push_back(result_of(parent, link.token, logprob,
                                  stops ? StopReason::stop_id : StopReason::length));
      }
    }
    finished_.add(std::move(ended));  // The first change to the search, and the last allocation.
    ++length_;
    if (!next.empty() && finished_.suffice(next[0].logprob, length_)) {
      next.clear();
      links.clear();
    }
    live_ = std::move(next);
    return links;
  }

  /// Gives each beam a chain of its own that has accepted its token. That takes memory at many
  /// points, so it waits until the next step begins: there a retry goes on where it stopped.
  Status catch_up() {
    const detail::DefaultFloatMode mode;
    fork();
    for (Beam& beam : live_) {
      if (!beam.unaccepted) continue;
      if (Status taken = slots_[beam.slot]->accept(*beam.unaccepted); !taken) return taken;
      beam.unaccepted.reset();
    }
    return {};
  }

  /// A parent's first child takes over its slot. The others copy it, into a slot of a dead beam.
  void fork() {
    slots_.resize((std::max)(slots_.size(), live_.size()));
    std::vector<const Beam*> owners(slots_.size());
    for (const Beam& beam : live_) {
      if (owners[beam.slot] == nullptr) owners[beam.slot] = &beam;
    }
    std::size_t vacant = 0;
    for (Beam& beam : live_) {
      if (owners[beam.slot] == &beam) continue;
      while (owners[vacant] != nullptr) ++vacant;
      slots_[vacant].emplace(*slots_[beam.slot]);
      beam.slot = vacant++;
    }
  }

  detail::FinishedBeams finished_;
  const Kernels* kernels_;
  std::vector<std::optional<Chain>> slots_;  ///< Optional, because a stage need not be assignable.
  std::vector<Beam> live_{Beam{}};
  Count length_ = 0;
  std::vector<detail::Continuation> continuations_;
  std::vector<std::size_t> closed_;  ///< This step's beams whose grammar ends without a stop id.
  Workspace workspace_;
};

}  // namespace tokendraw
