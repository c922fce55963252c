#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/state.hpp"
#include "tokendraw/core/two_phase.hpp"
#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/matcher.hpp"

namespace tokendraw {

// The hooks take these as template parameters, so that a source with a matcher and no sampler need
// not read the sampling core.
class Candidates;
class Description;
class History;
struct Capacity;
struct Limits;

/// The stage that keeps only the tokens that a matcher allows. It masks before any other stage, so
/// a draw follows the model's distribution conditioned on the legal tokens.
class GrammarMask {
 public:
  static constexpr std::string_view name = "grammar";

  /// Owns a copy, and `reset` returns to where that stood. The sampler sets its rollback depth.
  explicit GrammarMask(Matcher matcher) : matcher_{std::move(matcher)} {
    matcher_.limit_rollback(unlimited);
    origin_ = std::make_shared<const Matcher>(matcher_);
  }

  /// Where the text stands, as for `is_complete` and `forced_tokens`.
  [[nodiscard]] const Matcher& matcher() const { return matcher_; }

  /// The text is complete, and nothing but a stop id may follow. False if finding out is past the
  /// work limit, which the next step then reports.
  [[nodiscard]] bool is_finished() const;

  /// The matcher's, or none if finding them is past the work limit.
  [[nodiscard]] std::vector<Token> forced_tokens() const {
    Result<std::vector<Token>> forced = matcher_.try_forced_tokens();
    return forced ? std::move(*forced) : std::vector<Token>{};
  }

  void mask(std::same_as<Candidates> auto& candidates) const {
    const Status status = matcher_.try_fill_mask(words());
    if (!status) return candidates.fail(status.error());
    candidates.allow(words());
  }

  /// Whether `accept` would take the token. False too if finding out is past the work limit.
  [[nodiscard]] bool allows(Token token) const {
    const Result<bool> legal = try_allows(*this, token);
    return legal && *legal;
  }

  void accept(Token token);

  void rollback(Count count) { matcher_.rollback(count); }

  void reset() {
    if (!restarted_) prepare_reset(*this);
    matcher_ = std::move(*restarted_);
    restarted_.reset();
    sampler_undoable_ = 0;
  }

  /// Notes how many tokens the sampler can undo; a restored matcher must undo as many.
  void rebuild(const std::same_as<History> auto& history) {
    sampler_undoable_ = history.undoable();
  }

  void reserve(const std::same_as<Capacity> auto& capacity) {
    make_room((std::max)(reserved_, capacity.tokens));
  }

  /// Takes the sampler's rollback depth.
  void limit(const std::same_as<Limits> auto& limits) {
    matcher_.limit_rollback(limits.rollback_depth);
  }

  void describe(std::same_as<Description> auto& out) const {
    out.add("fingerprint", fingerprint());
  }

  void save(StateWriter& out) const { write_state(out).value(); }

  void restore(StateReader& in);

 private:
  // For the sampler, as core/two_phase.hpp describes.

  friend Result<bool> offer(GrammarMask& stage, Token token) { return stage.step_ahead(token); }

  friend void prepare_reset(GrammarMask& stage) { stage.restarted_ = stage.at_origin(); }

  friend void withdraw(GrammarMask& stage) { stage.step_back(); }

  friend Result<bool> try_allows(const GrammarMask& stage, Token token) {
    const Result<Count> legal = stage.matcher_.try_count_legal({&token, 1});
    if (!legal) return legal.error();
    return *legal == 1;
  }

  friend Status try_save(const GrammarMask& stage, StateWriter& out) {
    return stage.write_state(out);
  }

  Result<bool> step_ahead(Token token);
  void step_back();
  void make_room(Count tokens);
  Status write_state(StateWriter& out) const;
  [[nodiscard]] std::uint64_t fingerprint() const;
  [[nodiscard]] Matcher at_origin() const;

  /// A copy starts empty.
  struct MaskScratch {
    MaskScratch() = default;
    MaskScratch(const MaskScratch& /*other*/) {}
    MaskScratch(MaskScratch&&) noexcept = default;
    MaskScratch& operator=(const MaskScratch& /*other*/) { return *this; }
    MaskScratch& operator=(MaskScratch&&) noexcept = default;
    ~MaskScratch() = default;

    detail::MaskWords words;
  };

  std::span<std::uint32_t> words() const {
    scratch_.words.resize(static_cast<std::size_t>(matcher_.vocabulary().mask_words()));
    return scratch_.words;
  }

  Matcher matcher_;
  std::shared_ptr<const Matcher> origin_;
  Count reserved_ = 0;
  Count sampler_undoable_ = 0;
  bool has_offer_ = false;            ///< The matcher has taken a step that `accept` will commit.
  std::optional<Matcher> restarted_;  ///< Between `prepare_reset` and `reset`.
  mutable MaskScratch scratch_;
};

namespace detail {

template <>
inline constexpr bool is_two_phase<GrammarMask> = true;

}  // namespace detail
}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/grammar_mask.hpp"
#endif
