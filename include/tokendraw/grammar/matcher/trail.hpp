#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/matcher/parser_box.hpp"

namespace tokendraw::detail {

/// What the copies of a matcher share.
struct MatcherSetup {
  Grammar grammar;
  Vocabulary vocabulary;
  SharedLayer phases;  ///< Null if there are none.
  SharedLayer budget;  ///< Likewise.

  [[nodiscard]] Result<std::unique_ptr<Parser>> start() const {
    Result<std::unique_ptr<Parser>> parser = GrammarAccess::language(grammar).start(vocabulary);
    for (const Layer* layer : {phases.get(), budget.get()}) {
      if (parser && layer != nullptr) parser = layer->wrap(std::move(*parser));
    }
    return parser;
  }

  [[nodiscard]] std::uint64_t fingerprint() const {
    return hash_bytes(concat(
        GrammarAccess::language(grammar).fingerprint, " ", TokenIndex::of(vocabulary).fingerprint(),
        " ", phases ? phases->fingerprint() : 0, " ", budget ? budget->fingerprint() : 0));
  }
};

/// A parser and the tokens that led it there, with stop ids and the rollback depth. Only `step`
/// can fail to move it: `step_back`, `commit`, `undo` and `set_depth` never allocate.
class Trail {
 public:
  static Result<Trail> start(std::shared_ptr<const MatcherSetup> setup) {
    Result<std::unique_ptr<Parser>> parser = setup->start();
    if (!parser) return parser.error();
    return Trail{std::move(setup), std::move(*parser)};
  }

  [[nodiscard]] Result<Trail> restarted() const {
    Result<Trail> fresh = start(setup_);
    if (fresh) fresh->depth_ = depth_;
    return fresh;
  }

  // The parser must go before the setup that it points into, also when it is replaced.
  Trail(const Trail&) = default;
  Trail(Trail&&) noexcept = default;
  Trail& operator=(Trail other) noexcept {
    std::swap(setup_, other.setup_);
    std::swap(parser_, other.parser_);
    tokens_ = std::move(other.tokens_);
    forgotten_ = other.forgotten_;
    stops_ = other.stops_;
    undoable_ = other.undoable_;
    depth_ = other.depth_;
    return *this;
  }
  ~Trail() = default;

  [[nodiscard]] const MatcherSetup& setup() const { return *setup_; }
  [[nodiscard]] bool is_complete() const { return parser_->is_complete(); }
  [[nodiscard]] bool has_stopped() const { return stops_ > 0; }
  [[nodiscard]] Count undoable() const { return undoable_; }

  /// The parser, with the whole of a step's work before it.
  [[nodiscard]] Parser& parser() const {
    parser_->step_work().restart();
    return *parser_;
  }

  /// `words` has the vocabulary's size. Stop ids are left out.
  Status fill_text_mask(std::span<std::uint32_t> words) const {
    if (!has_stopped()) return parser().fill_mask(words);
    std::fill(words.begin(), words.end(), 0);
    return {};
  }

  /// A step that `step_back` can undo, whatever the depth.
  Result<bool> step(Token token) {
    const Vocabulary& vocabulary = setup_->vocabulary;
    if (vocabulary.is_stop(token)) {
      const bool may_stop = parser_->is_complete();
      stops_ += may_stop ? 1 : 0;
      return may_stop;
    }
    if (has_stopped() || !vocabulary.contains(token)) return false;
    tokens_.push_back(token);
    bool is_taken = false;
    const OnExit drop{[&] {
      if (!is_taken) tokens_.pop_back();
    }};
    Result<bool> taken = parser().push(token, vocabulary.bytes(token));
    is_taken = taken && *taken;
    return taken;
  }

  void step_back(Count steps) {
    const Count stops = std::min(steps, stops_);
    stops_ -= stops;
    parser_->pop(steps - stops);
    tokens_.resize(tokens_.size() - static_cast<std::size_t>(steps - stops));
  }

  /// Makes the last steps count, and lets go of those that can no longer be undone.
  void commit(Count steps) {
    undoable_ = std::min(undoable_ + steps, depth_);
    const Count stale = std::ssize(tokens_) - undoable_;
    if (stale < std::max(min_forgotten, undoable_)) return;
    parser_->forget(stale);
    tokens_.erase(tokens_.begin(), tokens_.begin() + static_cast<std::ptrdiff_t>(stale));
    forgotten_ += stale;
  }

  void undo(Count steps) {
    step_back(steps);
    undoable_ -= steps;
  }

  void set_depth(Count depth) {
    depth_ = depth;
    commit(0);
  }

  void reserve(Count tokens) {
    if (depth_ < tokens / 2) tokens = std::min(tokens, 2 * depth_ + min_forgotten);
    tokens_.reserve(static_cast<std::size_t>(tokens) + 1);
    parser_->reserve(tokens + 2);
  }

  /// The tokens are replayed on restoring. Only once some are forgotten is a state written down.
  Status save(StateWriter& out) const {
    out.write_bits(setup_->fingerprint());
    out.write_count(forgotten_);
    if (forgotten_ > 0) {
      const Result<std::string> place = parser_->oldest_place();
      if (!place) return place.error();
      write_text(out, *place);
    }
    out.write_tokens(tokens_);
    out.write_count(stops_);
    out.write_count(undoable_);
    return {};
  }

  /// Only for a trail at its start. False if the bytes do not fit it.
  bool restore(StateReader& in) {
    in.require(in.read_bits() == setup_->fingerprint());
    forgotten_ = in.read_count();
    if (forgotten_ > 0) {
      const std::string place = text_of(in.read_bytes());
      if (!in.ok() || !parser().resume(place)) return false;
    }
    for (const Token token : in.read_tokens()) {
      const Result<bool> taken = step(token);
      if (!taken || !*taken || has_stopped()) return false;
    }
    stops_ = in.read_count(parser_->is_complete() ? Count{1} << 60 : 0);
    undoable_ = std::min(in.read_count(std::ssize(tokens_) + stops_), depth_);
    return in.ok();
  }

 private:
  static constexpr Count min_forgotten = 256;

  Trail(std::shared_ptr<const MatcherSetup> setup, std::unique_ptr<Parser> parser)
      : setup_{std::move(setup)}, parser_{std::move(parser)} {}

  std::shared_ptr<const MatcherSetup> setup_;
  ParserBox parser_;
  std::vector<Token> tokens_;  // those that the parser remembers; no stop ids
  Count forgotten_ = 0;
  Count stops_ = 0;
  Count undoable_ = 0;
  Count depth_ = std::numeric_limits<Count>::max();
};

}  // namespace tokendraw::detail
