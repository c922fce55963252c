#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/state.hpp"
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
    matcher_.limit_rollback(depth_);
    origin_ = std::make_shared<const Matcher>(matcher_);
  }

  /// Where the text stands, as for `is_complete` and `forced_tokens`.
  [[nodiscard]] const Matcher& matcher() const { return matcher_; }

  /// The text is complete, and nothing but a stop id may follow.
  [[nodiscard]] bool is_finished() const {
    if (!matcher_.is_complete()) return false;
    return matcher_.trail_.fill_text_mask(words()) && detail::is_empty_mask(words());
  }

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

  /// Whether `accept` would take the token.
  [[nodiscard]] bool allows(Token token) const {
    const Result<Count> legal = matcher_.try_count_legal({&token, 1});
    return legal && *legal == 1;
  }

  void accept(Token token) {
    if (matcher_.accept(token)) return;
    detail::raise(
        detail::make_error(ErrorCode::forbidden_token, "the grammar forbids token ", token));
  }

  void rollback(Count count) { matcher_.rollback(count); }

  void reset() {
    matcher_ = *origin_;
    matcher_.limit_rollback(depth_);
    matcher_.trail_.reserve(reserved_);
    sampler_undoable_ = 0;
  }

  /// Notes how many tokens the sampler can undo; a restored matcher must undo as many.
  void rebuild(const std::same_as<History> auto& history) {
    sampler_undoable_ = history.undoable();
  }

  void reserve(const std::same_as<Capacity> auto& capacity) {
    words();
    reserved_ = std::max(reserved_, capacity.tokens);
    matcher_.trail_.reserve(reserved_);
  }

  /// Takes the sampler's rollback depth.
  void limit(const std::same_as<Limits> auto& limits) {
    matcher_.limit_rollback(depth_ = limits.rollback_depth);
  }

  void describe(std::same_as<Description> auto& out) const {
    out.add("fingerprint", matcher_.trail_.setup().fingerprint());
  }

  void save(StateWriter& out) const { matcher_.trail_.save(out).value(); }

  void restore(StateReader& in) {
    Result<detail::Trail> trail = matcher_.trail_.restarted();
    if (!in.require(trail && trail->restore(in) && trail->undoable() >= sampler_undoable_)) return;
    matcher_.trail_ = std::move(*trail);
    matcher_.trail_.reserve(reserved_);
  }

 private:
  /// A copy starts empty.
  struct Scratch {
    Scratch() = default;
    Scratch(const Scratch& /*other*/) {}
    Scratch(Scratch&&) noexcept = default;
    Scratch& operator=(const Scratch& /*other*/) { return *this; }
    Scratch& operator=(Scratch&&) noexcept = default;
    ~Scratch() = default;

    detail::MaskWords words;
  };

  std::span<std::uint32_t> words() const {
    scratch_.words.resize(static_cast<std::size_t>(matcher_.vocabulary().mask_words()));
    return scratch_.words;
  }

  Matcher matcher_;
  std::shared_ptr<const Matcher> origin_;
  Count depth_ = std::numeric_limits<Count>::max();
  Count reserved_ = 0;
  Count sampler_undoable_ = 0;
  mutable Scratch scratch_;
};

}  // namespace tokendraw
