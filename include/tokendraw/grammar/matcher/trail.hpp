#pragma once

// A matcher's state: a parser, and the tokens that led it there. It adds stop ids, the rollback
// depth and saving to the parser, and is the one owner of each.
//
// Tokens that can no longer be undone are forgotten in batches of at least 256, so that this costs
// a constant a step. A saved trail is the tokens that it remembers, which restoring replays, and
// the parser's own state before them if any were forgotten.
//
// A step of bare text stands among the tokens as `text_step`. The parser takes it in pieces of
// about a token's size, for which its work limits are made.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/matcher/parser_box.hpp"
#include "tokendraw/grammar/matcher/setup.hpp"

namespace tokendraw::detail {

/// A token is taken in two parts: `step` can fail and be taken back, and `commit` makes it count.
/// `step_back`, `commit`, `undo` and `set_depth` never allocate.
class Trail {
 public:
  static Result<std::unique_ptr<Trail>> start(std::shared_ptr<const MatcherSetup> setup,
                                              Count depth = unlimited) {
    Result<std::unique_ptr<Parser>> parser = setup->start();
    if (!parser) return parser.error();
    return std::make_unique<Trail>(std::move(setup), std::move(*parser), depth);
  }

  Trail(std::shared_ptr<const MatcherSetup> setup, std::unique_ptr<Parser> parser, Count depth)
      : setup_{std::move(setup)}, parser_{std::move(parser)}, depth_{depth} {}

  [[nodiscard]] Result<std::unique_ptr<Trail>> restarted() const { return start(setup_, depth_); }

  /// A new trail, at the place that `save` wrote down.
  [[nodiscard]] Result<std::unique_ptr<Trail>> restored(StateReader& in) const {
    if (in.read_bits() != setup_->fingerprint()) {
      return Error{ErrorCode::bad_state,
                   "the state was not saved from a matcher with this grammar, vocabulary, phases, "
                   "budget and stop ids"};
    }
    Result<std::unique_ptr<Trail>> trail = restarted();
    if (trail && !(*trail)->replay(in)) return damaged_matcher();
    return trail;
  }

  [[nodiscard]] const MatcherSetup& setup() const { return *setup_; }
  [[nodiscard]] bool is_complete() const { return parser_->is_complete(); }
  [[nodiscard]] bool has_stopped() const { return stops_ > 0; }
  [[nodiscard]] Count undoable() const { return undoable_; }
  [[nodiscard]] Count depth() const { return depth_; }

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

  /// The same for bare text.
  Result<bool> step_over(std::string_view text) {
    if (has_stopped()) return false;
    Count pieces = 0;
    const std::size_t texts = texts_.size();
    OnExit back{[&] {
      parser_->pop(pieces);
      texts_.resize(texts);
    }};
    for (std::size_t at = 0; at < text.size(); at += piece_bytes, ++pieces) {
      Result<bool> taken = parser().push(no_token, text.substr(at, piece_bytes));
      if (!taken || !*taken) return taken;
    }
    if (Result<bool> stays = text.empty() ? true : parser().settle(); !stays || !*stays)
      return stays;
    texts_.emplace_back(text);
    tokens_.push_back(text_step);
    back.dismiss();
    return true;
  }

  void step_back(Count steps) {
    const Count stops = (std::min)(steps, stops_);
    stops_ -= stops;
    const std::span<const Token> undone =
        std::span{tokens_}.last(static_cast<std::size_t>(steps - stops));
    const std::size_t texts = texts_among(undone);
    parser_->pop(parser_steps(undone, std::span{texts_}.last(texts)));
    tokens_.resize(tokens_.size() - undone.size());
    texts_.resize(texts_.size() - texts);
  }

  /// Steps up to the first illegal token, and gives how many steps that was.
  Result<Count> step_along(std::span<const Token> draft) {
    Count count = 0;
    const OnExit back{[&] { step_back(count); }};
    for (const Token token : draft) {
      const Result<bool> taken = step(token);
      if (!taken) return taken.error();
      if (!*taken) break;
      ++count;
    }
    return std::exchange(count, 0);
  }

  /// Makes the last steps count, and lets go of those that can no longer be undone.
  void commit(Count steps) {
    undoable_ = (std::min)(undoable_ + steps, depth_);
    const Count stale = std::ssize(tokens_) - undoable_;
    if (stale < (std::max)(min_forgotten, undoable_)) return;
    const std::span<const Token> dropped =
        std::span{tokens_}.first(static_cast<std::size_t>(stale));
    const std::size_t texts = texts_among(dropped);
    parser_->forget(parser_steps(dropped, std::span{texts_}.first(texts)));
    texts_.erase(texts_.begin(), texts_.begin() + static_cast<std::ptrdiff_t>(texts));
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
    if (depth_ < tokens / 2) tokens = (std::min)(tokens, 2 * depth_ + min_forgotten);
    tokens_.reserve(static_cast<std::size_t>(tokens) + 1);
    parser_->reserve(tokens + 2);
  }

  Status save(StateWriter& out) const {
    out.write_bits(setup_->fingerprint());
    out.write_count(forgotten_);
    if (forgotten_ > 0) {
      const Result<std::string> place = parser_->oldest_place();
      if (!place) return place.error();
      write_text(out, *place);
    }
    out.write_tokens(tokens_);
    for (const std::string& text : texts_) write_text(out, text);
    out.write_count(stops_);
    out.write_count(undoable_);
    return {};
  }

 private:
  static constexpr Count min_forgotten = 256;
  static constexpr Token text_step = (std::numeric_limits<Token>::max)();
  static constexpr std::size_t piece_bytes = 32;

  static std::size_t texts_among(std::span<const Token> steps) {
    return static_cast<std::size_t>(std::count(steps.begin(), steps.end(), text_step));
  }

  /// `texts` are those among the steps.
  static Count parser_steps(std::span<const Token> steps, std::span<const std::string> texts) {
    std::size_t count = steps.size() - texts.size();
    for (const std::string& text : texts) count += (text.size() + piece_bytes - 1) / piece_bytes;
    return static_cast<Count>(count);
  }

  /// False if the bytes do not fit the grammar.
  bool replay(StateReader& in) {
    forgotten_ = in.read_count();
    if (forgotten_ > 0) {
      const std::string place = text_of(in.read_bytes());
      if (!in.ok() || !parser().resume(place)) return false;
    }
    for (const Token token : in.read_tokens()) {
      const Result<bool> taken =
          token == text_step ? step_over(text_of(in.read_bytes())) : step(token);
      if (!taken || !*taken || has_stopped()) return false;
    }
    stops_ = parser_->is_complete() ? in.read_count() : in.read_count(0);
    undoable_ = (std::min)(in.read_count(std::ssize(tokens_) + stops_), depth_);
    return in.ok();
  }

  std::shared_ptr<const MatcherSetup> setup_;  // outlives the parser, which points into it
  ParserBox parser_;
  std::vector<Token> tokens_;       // those that the parser remembers; no stop ids
  std::vector<std::string> texts_;  // one for each `text_step` among them
  Count forgotten_ = 0;             // the steps before those
  Count stops_ = 0;                 // the stop ids after them
  Count undoable_ = 0;              // stop ids included
  Count depth_;                     // the most that may be undoable
};

}  // namespace tokendraw::detail
