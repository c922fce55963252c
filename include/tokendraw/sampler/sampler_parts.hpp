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
#include "tokendraw/sampler/scoring.hpp"
#include "tokendraw/sampler/source.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw::detail {

/// How one call of `SamplerParts::choose` differs from a plain `sample`.
struct DrawPlan {
  bool accepts = true;
  /// Picks the token for the step's uniform number, in place of `draw_token`.
  std::optional<FunctionRef<Token(Step&, double)>> pick{};
  /// Reads the step before the token is accepted, and may use it up.
  std::optional<FunctionRef<Status(Step&, Token)>> score{};
};

/// What is behind a `Sampler`, for the loops and adapters that build on it.
template <Stage Stages, std::uniform_random_bit_generator Generator>
struct SamplerParts {
  [[nodiscard]] Step step(const StepInputs& inputs) const {
    return Step{*kernels, workspace, chain.history, inputs, source.index()};
  }

  /// One whole step, all or nothing: runs the stages, draws, and lets them learn and accept.
  Result<Token> choose(const Logits& logits, const StepInputs& inputs, const DrawPlan& plan) {
    const DefaultFloatMode mode;
    Step current = step(inputs);
    current.wants_prior = chain.traits.learns;
    if (!chain.run(current, logits)) return current.pool.error();

    const double u = source.next();
    OnExit undo{[&, counts_before = counts] {
      source.take_back(u);
      counts = counts_before;
    }};
    const Token token =
        plan.pick ? (*plan.pick)(current, u) : draw_token(current.pool, current.mass, u, counts);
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

  /// A saved state opens only where this is the same.
  [[nodiscard]] std::uint64_t pipeline_digest() const {
    const std::string pipeline = chain.describe();
    return digest_of(std::as_bytes(std::span<const char>{pipeline}));
  }

  /// Reads the source and the chain, all or nothing. False if the bytes do not fit.
  bool restore(StateReader in) {
    [[maybe_unused]] StateReader source_part = in;
    Source<Generator> restored = source;
    restored.restore(in);
    if (!chain.restore(in)) return false;
    if constexpr (std::is_move_assignable_v<Generator>) {
      source = std::move(restored);
    } else {
      source.restore(source_part);
    }
    return true;
  }

  Chain<Stages> chain;
  Source<Generator> source;
  const Kernels* kernels;
  DrawCounts counts{};
  mutable Workspace workspace{};
};

}  // namespace tokendraw::detail
