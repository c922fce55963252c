#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/core/state_frame.hpp"
#include "tokendraw/sampler/chain.hpp"
#include "tokendraw/sampler/draw.hpp"
#include "tokendraw/sampler/race.hpp"
#include "tokendraw/sampler/scoring.hpp"
#include "tokendraw/sampler/source.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw::detail {

/// How one call of `SamplerParts::choose` differs from a plain `sample`.
struct DrawPlan {
  bool accepts = true;
  /// Picks the token for the step's uniform number, in place of the draw rule.
  std::optional<FunctionRef<Token(Step&, double)>> pick{};
  /// Reads the step before the token is accepted, and may use it up.
  std::optional<FunctionRef<Status(Step&, Token)>> score{};
};

/// What is behind a `Sampler`, for the loops and adapters that build on it.
template <Stage Stages, std::uniform_random_bit_generator Generator>
struct SamplerParts {
  [[nodiscard]] Step step(const StepInputs& inputs) const {
    return Step{*kernels, workspace, chain.history, inputs,
                source.index(chain.history.output_size())};
  }

  /// One whole step, all or nothing: runs the stages, draws, and lets them learn and accept.
  Result<Token> choose(const Logits& logits, const StepInputs& inputs, const DrawPlan& plan) {
    const DefaultFloatMode mode;
    if (const Status usable = source.check(); !usable) return usable.error();
    Step current = step(inputs);
    current.wants_prior = chain.traits.learns;
    if (source.races() && !plan.pick) current.draw_need = Need::ranks;
    current.only_draws = !source.races() && !plan.pick && !plan.score && !chain.traits.learns;
    if (!chain.run(current, logits)) return current.pool.error();

    const double u = source.races() ? 0 : source.next();
    OnExit undo{[&, counts_before = counts] {
      if (!source.races()) source.take_back(u);
      counts = counts_before;
    }};
    current.finish_cut(u);
    const Token token = source.races() ? pick_by_race(current, plan) : pick(current, plan, u);
    const std::optional<Drawn> drawn = chain.review(current, token);
    if (plan.score) {
      if (const Status scored = (*plan.score)(current, token); !scored) return scored.error();
    }
    if (!plan.accepts) {
      chain.learn(drawn);
    } else if (const Status taken = chain.accept(token, drawn); !taken) {
      return taken.error();
    }
    undo.dismiss();
    return token;
  }

  /// As above, and on success fills in `out`. Apart, so that a program without logprobs compiles
  /// none.
  Result<Token> choose(const Logits& logits, const StepInputs& inputs, DrawPlan plan,
                       Logprobs& out) {
    FoundLogprobs found;
    const auto score = [&](Step& ran, Token token) {
      return find_logprobs(ran, token, out, found);
    };
    plan.score = score;
    Result<Token> token = choose(logits, inputs, plan);
    if (token) found.write_to(out);
    return token;
  }

  /// Leaves the raw, the tempered or the final distribution of `logits` in `target`.
  void open(Step& target, const Logits& logits, LogprobKind kind) const {
    if (kind == LogprobKind::raw) {
      // No stage runs, so a finished grammar or a missing input is no obstacle to scoring.
      target.load(logits);
      target.finish();
      if (!target.pool.failed_with(ErrorCode::bad_logit)) return;
    }
    // The run finds the temperature, and whether a stage repairs the row.
    chain.run(target, logits);
    rewind_to(kind, target);
  }

  /// A saved state begins with this, which tells both its stages and its draw rule.
  [[nodiscard]] std::uint64_t pipeline_digest(DrawRule rule) const {
    const std::string pipeline = chain.describe(rule);
    return digest_of(std::as_bytes(std::span<const char>{pipeline}));
  }

  /// Nothing if the digest is that of other stages.
  [[nodiscard]] std::optional<DrawRule> rule_of(std::uint64_t digest) const {
    for (const DrawRule rule : {DrawRule::cumulative, DrawRule::race}) {
      if (digest == pipeline_digest(rule)) return rule;
    }
    return std::nullopt;
  }

  /// Reads the source and the chain, all or nothing. False if the bytes do not fit.
  bool restore(StateReader in, DrawRule rule) {
    [[maybe_unused]] StateReader source_part = in;
    Source<Generator> restored = source;
    restored.restore(in);
    restored.rule = rule;
    if (!restored.check() || !chain.restore(in)) return false;
    if constexpr (std::is_move_assignable_v<Generator>) {
      source = std::move(restored);
    } else {
      source.restore(source_part);
      source.rule = rule;
    }
    return true;
  }

  Token pick(Step& ran, const DrawPlan& plan, double u) {
    return plan.pick ? (*plan.pick)(ran, u) : draw_token(ran.pool, ran.mass, u, counts);
  }

  /// A plan's own pick gets a number apart from the race's: a draft may have won that very race.
  Token pick_by_race(Step& ran, const DrawPlan& plan) {
    const RaceKey key = source.race_key(ran.index);
    if (plan.pick) return (*plan.pick)(ran, uniform_of(RaceNoise{key, NoiseLane::spare}.word(0)));
    ++counts.draws;
    return Race{ran.pool, ran.scratch, key}.run().token;
  }

  Chain<Stages> chain;
  Source<Generator> source;
  const Kernels* kernels;
  DrawCounts counts{};
  mutable Workspace workspace{};
};

}  // namespace tokendraw::detail
