#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/core/state_frame.hpp"
#include "tokendraw/grammar/matcher.hpp"
#include "tokendraw/grammar/matcher/forced_text.hpp"
#include "tokendraw/grammar/matcher/trail.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Matcher> Matcher::try_make(const Grammar& grammar,
                                                        const Vocabulary& vocabulary,
                                                        const MatcherOptions& options) {
  auto setup = detail::MatcherSetup::make(grammar, vocabulary, options);
  if (!setup) return setup.error();
  Result<std::unique_ptr<detail::Trail>> trail = detail::Trail::start(std::move(*setup));
  if (!trail) return trail.error();
  return Matcher{std::move(*trail)};
}

TOKENDRAW_ENTRY_POINT Matcher::Matcher(std::unique_ptr<detail::Trail> trail)
    : trail_{std::move(trail)} {}
TOKENDRAW_ENTRY_POINT Matcher::Matcher(const Matcher& other)
    : trail_{std::make_unique<detail::Trail>(*other.trail_)} {}
TOKENDRAW_ENTRY_POINT Matcher::Matcher(Matcher&& other) noexcept = default;
TOKENDRAW_ENTRY_POINT Matcher& Matcher::operator=(Matcher&& other) noexcept = default;
TOKENDRAW_ENTRY_POINT Matcher::~Matcher() = default;

TOKENDRAW_ENTRY_POINT const Vocabulary& Matcher::vocabulary() const {
  return trail_->setup().vocabulary;
}
TOKENDRAW_ENTRY_POINT bool Matcher::is_complete() const { return trail_->is_complete(); }
TOKENDRAW_ENTRY_POINT bool Matcher::has_stopped() const { return trail_->has_stopped(); }
TOKENDRAW_ENTRY_POINT void Matcher::reset() { trail_ = trail_->restarted().value(); }

TOKENDRAW_ENTRY_POINT Status Matcher::try_fill_mask(std::span<std::uint32_t> words) const {
  const auto size = static_cast<std::size_t>(vocabulary().mask_words());
  if (words.size() < size) {
    return detail::make_error(ErrorCode::bad_input, "the mask has ", words.size(),
                              " words, but the vocabulary needs ", size);
  }
  std::fill(words.begin() + static_cast<std::ptrdiff_t>(size), words.end(), 0);
  if (Status status = trail_->fill_text_mask(words.first(size)); !status) return status;
  const bool may_stop = is_complete();
  if (may_stop) detail::allow_tokens(words, vocabulary().stop_ids());
  if ((may_stop && !vocabulary().stop_ids().empty()) || !detail::is_empty_mask(words)) return {};
  return detail::make_error(ErrorCode::no_candidates,
                            may_stop ? "the text has ended, but the vocabulary has no stop id"
                                     : "the vocabulary has no token that the grammar allows here");
}

TOKENDRAW_ENTRY_POINT Status Matcher::try_advance(Token token) {
  const Result<bool> taken = try_accept(token);
  if (!taken) return taken.error();
  if (*taken) return {};
  return detail::make_error(ErrorCode::forbidden_token, "the grammar forbids token ", token);
}

TOKENDRAW_ENTRY_POINT Result<bool> Matcher::try_accept(Token token) {
  Result<bool> taken = trail_->step(token);
  if (taken && *taken) trail_->commit(1);
  return taken;
}

TOKENDRAW_ENTRY_POINT Result<bool> Matcher::try_accept_text(std::string_view bytes) {
  Result<bool> taken = trail_->step_over(bytes);
  if (taken && *taken) trail_->commit(1);
  return taken;
}

TOKENDRAW_ENTRY_POINT Result<std::vector<Capture>> Matcher::try_captures() const {
  return trail_->parser().captures(has_stopped());
}

TOKENDRAW_ENTRY_POINT Result<Count> Matcher::try_accept_draft(std::span<const Token> draft) {
  Result<Count> taken = trail_->step_along(draft);
  if (taken) trail_->commit(*taken);
  return taken;
}

TOKENDRAW_ENTRY_POINT Result<Count> Matcher::try_count_legal(std::span<const Token> draft) const {
  Result<Count> taken = trail_->step_along(draft);
  if (taken) trail_->step_back(*taken);
  return taken;
}

TOKENDRAW_ENTRY_POINT Status Matcher::try_rollback(Count count) {
  if (count < 0 || count > trail_->undoable()) {
    return detail::make_error(ErrorCode::bad_rollback, "cannot undo ", count, " tokens; ",
                              trail_->undoable(), " can be undone");
  }
  trail_->undo(count);
  return {};
}

TOKENDRAW_ENTRY_POINT Status Matcher::try_limit_rollback(Count depth) {
  if (depth < 0) {
    return detail::make_error(ErrorCode::bad_parameter, "the rollback depth is ", depth,
                              "; it must be at least 0");
  }
  trail_->set_depth(depth);
  return {};
}

TOKENDRAW_ENTRY_POINT Result<std::vector<std::byte>> Matcher::try_save() const {
  StateWriter out = detail::begin_state();
  if (const Status saved = trail_->save(out); !saved) return saved.error();
  return detail::seal_state(out);
}

TOKENDRAW_ENTRY_POINT Status Matcher::try_restore(std::span<const std::byte> bytes) {
  Result<StateReader> in = detail::open_state(bytes, "matcher");
  if (!in) return in.error();
  Result<std::unique_ptr<detail::Trail>> restored = trail_->restored(*in);
  if (!restored) return restored.error();
  if (!in->at_end()) return detail::damaged_matcher();
  trail_ = std::move(*restored);
  return {};
}

TOKENDRAW_ENTRY_POINT Result<std::string> Matcher::try_forced_bytes() const {
  Result<detail::ForcedText> forced = detail::ForcedText::of(trail_->parser());
  if (!forced) return forced.error();
  return std::move(forced->bytes);
}

TOKENDRAW_ENTRY_POINT Result<std::vector<Token>> Matcher::try_forced_tokens() const {
  const Result<detail::ForcedText> forced = detail::ForcedText::of(trail_->parser());
  if (!forced) return forced.error();
  std::vector<Token> tokens = forced->tokens(detail::TokenIndex::of(vocabulary()).trie());
  const Result<Count> legal = try_count_legal(tokens);
  if (!legal) return legal.error();
  tokens.resize(static_cast<std::size_t>(*legal));
  return tokens;
}

TOKENDRAW_ENTRY_POINT Result<Count> Matcher::try_min_tokens() const {
  const Result<detail::FinishPlan> plan = detail::shortest_plan(trail_->parser(), vocabulary());
  if (!plan) return plan.error();
  return std::ssize(plan->tokens());
}

}  // namespace tokendraw
