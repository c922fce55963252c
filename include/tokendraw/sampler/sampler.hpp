#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/core/state_frame.hpp"
#include "tokendraw/random/philox.hpp"
#include "tokendraw/sampler/draw_rule.hpp"
#include "tokendraw/sampler/explainer.hpp"
#include "tokendraw/sampler/sampler_parts.hpp"
#include "tokendraw/simd/default_kernels.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {

/// Turns rows of logits into the tokens of one sequence. Use it from one thread at a time, even
/// its constant members. A copy gives the same tokens as the original.
///
/// A call that fails throws `Error` and leaves the sampler as it was; its `try_` twin returns it.
/// `std::bad_alloc` passes through both, and leaves the sampler as it was too.
template <Stage Stages, std::uniform_random_bit_generator Generator = Philox>
class Sampler {
 public:
  Sampler(Stages stages, Generator generator, const Kernels& kernels = default_kernels())
      : parts_{{std::move(stages)}, {std::move(generator)}, &kernels} {}

  /// Erases the types of another sampler: `AnySampler slot = sampler;`. It keeps all of its state.
  template <Stage OtherStages, std::uniform_random_bit_generator OtherGenerator>
  requires std::convertible_to<OtherStages, Stages> &&
      std::convertible_to<OtherGenerator, Generator> &&
      (!std::same_as<Sampler<OtherStages, OtherGenerator>, Sampler>)
          Sampler(Sampler<OtherStages, OtherGenerator> other)
      : parts_{convert(parts_of(other))} {}

  Sampler(const Sampler&) = default;
  Sampler(Sampler&&) = default;  // NOLINT(performance-noexcept-move-constructor): as its stages
  /// All or nothing. The sampler keeps its own scratch, and the room that it has reserved.
  Sampler& operator=(const Sampler& other) requires std::is_move_assignable_v<Stages> &&
      std::is_move_assignable_v<Generator> {
    Parts copy = other.parts_;
    if (parts_.chain.reserved) {
      copy.chain.reserve(*parts_.chain.reserved);
      if (copy.chain.traits.learns) scratch_of(parts_.workspace).reserve_prior();
    }
    copy.workspace = std::move(parts_.workspace);
    parts_ = std::move(copy);
    return *this;
  }
  Sampler& operator=(Sampler&&) = default;  // NOLINT(performance-noexcept-move-constructor)

  /// Draws a token and accepts it.
  Token sample(const Logits& logits, const StepInputs& inputs = {}) {
    return try_sample(logits, inputs).value();
  }
  Result<Token> try_sample(const Logits& logits, const StepInputs& inputs = {}) {
    return parts_.choose(logits, inputs, {.accepts = true});
  }

  /// As above, and fills in `out`.
  Token sample(const Logits& logits, Logprobs& out, const StepInputs& inputs = {}) {
    return try_sample(logits, out, inputs).value();
  }
  Result<Token> try_sample(const Logits& logits, Logprobs& out, const StepInputs& inputs = {}) {
    return parts_.choose(logits, inputs, {.accepts = true}, out);
  }

  /// Draws a token, and leaves the history alone. It uses up one uniform number; under the race it
  /// moves nothing, so a second draw gives the same token.
  Token draw(const Logits& logits, const StepInputs& inputs = {}) {
    return try_draw(logits, inputs).value();
  }
  Result<Token> try_draw(const Logits& logits, const StepInputs& inputs = {}) {
    return parts_.choose(logits, inputs, {.accepts = false});
  }

  /// As above, and fills in `out`.
  Token draw(const Logits& logits, Logprobs& out, const StepInputs& inputs = {}) {
    return try_draw(logits, out, inputs).value();
  }
  Result<Token> try_draw(const Logits& logits, Logprobs& out, const StepInputs& inputs = {}) {
    return parts_.choose(logits, inputs, {.accepts = false}, out);
  }

  /// Adds a token to the output, whether it was drawn here or chosen elsewhere.
  void accept(Token token) { try_accept(token).value(); }
  Status try_accept(Token token) {
    const detail::DefaultFloatMode mode;
    return parts_.chain.accept(token);
  }

  /// Adds to the prompt, before any output. Penalties see it; a grammar does not.
  void prompt(std::span<const Token> tokens) { try_prompt(tokens).value(); }
  void prompt(std::initializer_list<Token> tokens) { try_prompt(tokens).value(); }
  Status try_prompt(std::span<const Token> tokens) {
    const detail::DefaultFloatMode mode;
    return parts_.chain.prompt(tokens);
  }

  /// Undoes the last `count` accepts. It never rewinds the generator.
  void rollback(Count count) { try_rollback(count).value(); }
  Status try_rollback(Count count) {
    const detail::DefaultFloatMode mode;
    return parts_.chain.rollback(count);
  }

  /// Forgets the prompt, the output and what stages have learnt. The generator goes on; under the
  /// race it moves past the output, so that no noise is used again.
  void reset() {
    const detail::DefaultFloatMode mode;
    const Count output = history().output_size();
    parts_.chain.reset();
    parts_.source.pass_noise(output);
  }

  /// For the draws from now on. The race fails with `unsupported` unless the generator is `Philox`.
  void set_draw_rule(DrawRule rule) { try_set_draw_rule(rule).value(); }

  Status try_set_draw_rule(DrawRule rule) {
    if (rule != DrawRule::cumulative && rule != DrawRule::race)
      return detail::bad_parameter("the draw rule", static_cast<int>(rule), "cumulative or race");
    if (rule == DrawRule::race && detail::as_philox(generator()) == nullptr)
      return detail::race_without_philox();
    parts_.source.rule = rule;
    return {};
  }

  /// `cumulative`, unless it was set or restored.
  [[nodiscard]] DrawRule draw_rule() const { return parts_.source.rule; }

  /// Makes the next draw independent of the last, as many draws from one row need. It moves a race
  /// on by one position, and does nothing under the cumulative rule.
  void renew_noise() { parts_.source.pass_noise(1); }

  /// A copy whose generator is at the start of another stream of the same seed.
  [[nodiscard]] Sampler fork(
      std::uint64_t stream) const requires std::assignable_from<Generator&, Philox> {
    return try_fork(stream).value();
  }

  Result<Sampler> try_fork(
      std::uint64_t stream) const requires std::assignable_from<Generator&, Philox> {
    const Philox* philox = detail::as_philox(generator());
    if (philox == nullptr)
      return detail::make_error(ErrorCode::unsupported,
                                "only a sampler on Philox can fork a stream");
    Sampler sibling = *this;
    sibling.parts_.source = {Philox{philox->seed(), stream}, draw_rule()};
    return sibling;
  }

  /// The tokens that `draw` would choose among, in id order, with their probabilities.
  std::vector<TokenProbability> distribution(const Logits& logits,
                                             const StepInputs& inputs = {}) const {
    return try_distribution(logits, inputs).value();
  }

  Result<std::vector<TokenProbability>> try_distribution(const Logits& logits,
                                                         const StepInputs& inputs = {}) const {
    const detail::DefaultFloatMode mode;
    detail::Step step = parts_.step(inputs);
    if (!parts_.chain.run(step, logits)) return step.pool.error();
    return detail::distribution_of(step);
  }

  /// What each stage does to the row. It lists every token kept, so it is far slower than a draw.
  Explanation explain(const Logits& logits, const StepInputs& inputs = {}) const {
    return try_explain(logits, inputs).value();
  }

  Result<Explanation> try_explain(const Logits& logits, const StepInputs& inputs = {}) const {
    const detail::DefaultFloatMode mode;
    detail::Step step = parts_.step(inputs);
    return detail::explain(parts_.chain, step, logits);
  }

  /// The logprob of any token; -inf if it is masked or cut.
  double logprob(const Logits& logits, Token token, LogprobKind kind = LogprobKind::raw,
                 const StepInputs& inputs = {}) const {
    return try_logprob(logits, token, kind, inputs).value();
  }

  Result<double> try_logprob(const Logits& logits, Token token, LogprobKind kind = LogprobKind::raw,
                             const StepInputs& inputs = {}) const {
    const detail::DefaultFloatMode mode;
    detail::Step step = parts_.step(inputs);
    parts_.open(step, logits, kind);
    return mode.finish(detail::logprob_of(step, token, kind));
  }

  /// The entropy of the raw, the tempered or the final distribution.
  Uncertainty uncertainty(const Logits& logits, LogprobKind kind = LogprobKind::raw,
                          const StepInputs& inputs = {}) const {
    return try_uncertainty(logits, kind, inputs).value();
  }

  Result<Uncertainty> try_uncertainty(const Logits& logits, LogprobKind kind = LogprobKind::raw,
                                      const StepInputs& inputs = {}) const {
    const detail::DefaultFloatMode mode;
    detail::Step step = parts_.step(inputs);
    parts_.open(step, logits, kind);
    if (kind == LogprobKind::final) step.pool.drop_unlisted(detail::infinity);
    step.pool.set_stage("the entropy");
    const double entropy = Candidates{step}.softmax().entropy;
    if (!step.pool.ok()) return step.pool.error();
    return mode.finish(Uncertainty{entropy, std::exp(entropy)});
  }

  /// After this, steps allocate nothing while rows have at most `vocabulary` logits and the history
  /// at most `tokens`. With `lent`, it sizes that workspace instead of its own.
  void reserve(Count vocabulary, Count tokens, Workspace* lent = nullptr) {
    try_reserve(vocabulary, tokens, lent).value();
  }

  Status try_reserve(Count vocabulary, Count tokens, Workspace* lent = nullptr) {
    constexpr auto most = static_cast<double>(detail::max_logits);
    Status valid = detail::check_all(
        {detail::check_range("vocabulary", static_cast<double>(vocabulary), 0, most),
         detail::check_range("tokens", static_cast<double>(tokens), 0, most)});
    if (!valid) return valid;
    detail::Scratch& scratch = scratch_of(lent != nullptr ? *lent : parts_.workspace);
    scratch.reserve(static_cast<std::size_t>(vocabulary));
    // A lent workspace may also serve other samplers, which learn.
    if (lent != nullptr || parts_.chain.traits.learns) scratch.reserve_prior();
    parts_.chain.reserve({vocabulary, tokens});
    return {};
  }

  /// Bounds what the sampler remembers. It must come before the prompt and the first token.
  void limit(const Limits& limits) { try_limit(limits).value(); }

  Status try_limit(const Limits& limits) {
    Status valid =
        detail::check_all({detail::check_count("rollback_depth", limits.rollback_depth, 0),
                           detail::check_count("history", limits.history, 0)});
    if (!valid) return valid;
    if (history().size() != 0)
      return detail::make_error(ErrorCode::bad_parameter,
                                "limits must be set before the first token");
    parts_.chain.limit(limits);
    return {};
  }

  /// The history, limits, generator, draw rule and the stages' state, as versioned bytes.
  [[nodiscard]] std::vector<std::byte> save() const { return try_save().value(); }

  Result<std::vector<std::byte>> try_save() const {
    const detail::DefaultFloatMode mode;
    if (const Status usable = parts_.source.check(); !usable) return usable.error();
    StateWriter out = detail::begin_state();
    out.write_bits(parts_.pipeline_digest(draw_rule()));
    if (!parts_.source.save(out)) {
      return detail::make_error(
          ErrorCode::unsupported,
          "the generator cannot be saved: it has no operator<< and operator>>");
    }
    if (const Status saved = parts_.chain.save(out); !saved) return saved.error();
    return detail::seal_state(out);
  }

  /// Takes on the state that a sampler with the same stages and kind of generator saved.
  void restore(std::span<const std::byte> bytes) { try_restore(bytes).value(); }

  Status try_restore(std::span<const std::byte> bytes) {
    const detail::DefaultFloatMode mode;
    Result<StateReader> in = detail::open_state(bytes, "sampler");
    if (!in) return in.error();
    const std::optional<DrawRule> rule = parts_.rule_of(in->read_bits());
    if (!rule) {
      return detail::make_error(ErrorCode::bad_state,
                                "the state was saved from another pipeline than ",
                                parts_.chain.describe());
    }
    if (parts_.restore(*in, *rule)) return {};
    return detail::make_error(ErrorCode::bad_state,
                              "the saved state does not fit this sampler's stages or generator");
  }

  /// The first stage of that type, at any depth, or null.
  template <Stage S>
  [[nodiscard]] const S* find() const {
    const void* found = nullptr;
    parts_.chain.visit([&](const detail::StageView& view) {
      if (found == nullptr && view.type == &detail::type_tag<S>) found = view.stage;
    });
    return static_cast<const S*>(found);
  }

  template <Stage S>
  [[nodiscard]] S* find() {
    return const_cast<S*>(std::as_const(*this).template find<S>());
  }

  /// The stages in the order that they run, with their values, then the generator and its seed.
  [[nodiscard]] std::string describe() const {
    const detail::DefaultFloatMode mode;
    return parts_.chain.describe(draw_rule()) + " with " + parts_.source.describe();
  }

  /// The tokens so far.
  [[nodiscard]] const History& history() const { return parts_.chain.history; }

  /// To read its position, or to seek or replace it.
  [[nodiscard]] const Generator& generator() const { return parts_.source.generator; }
  [[nodiscard]] Generator& generator() { return parts_.source.generator; }

  /// The instruction set that it runs on.
  [[nodiscard]] const Kernels& kernels() const { return *parts_.kernels; }

  /// How often its draws needed more precision.
  [[nodiscard]] const DrawCounts& draw_counts() const { return parts_.counts; }

  friend detail::SamplerParts<Stages, Generator>& parts_of(Sampler& sampler) {
    return sampler.parts_;
  }
  friend const detail::SamplerParts<Stages, Generator>& parts_of(const Sampler& sampler) {
    return sampler.parts_;
  }

 private:
  using Parts = detail::SamplerParts<Stages, Generator>;

  /// Takes over the parts of a sampler of other types.
  static Parts convert(auto& other) {
    return {{std::move(other.chain.stages), std::move(other.chain.history), other.chain.reserved},
            {std::move(other.source.generator), other.source.rule, other.source.draws,
             other.source.unused},
            other.kernels,
            other.counts,
            std::move(other.workspace)};
  }

  Parts parts_;
};

}  // namespace tokendraw
