#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/grammar_mask.hpp"
#include "tokendraw/grammar/matcher/trail.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT bool GrammarMask::is_finished() const {
  if (!matcher_.is_complete()) return false;
  return matcher_.trail_->fill_text_mask(words()) && detail::is_empty_mask(words());
}

TOKENDRAW_ENTRY_POINT Result<bool> GrammarMask::step_ahead(Token token) {
  Result<bool> taken = matcher_.trail_->step(token);
  has_offer_ = taken && *taken;
  return taken;
}

TOKENDRAW_ENTRY_POINT void GrammarMask::step_back() {
  if (std::exchange(has_offer_, false)) matcher_.trail_->step_back(1);
}

TOKENDRAW_ENTRY_POINT void GrammarMask::accept(Token token) {
  if (std::exchange(has_offer_, false)) return matcher_.trail_->commit(1);
  matcher_.advance(token);
}

TOKENDRAW_ENTRY_POINT void GrammarMask::make_room(Count tokens) {
  words();
  matcher_.trail_->reserve(tokens);
  reserved_ = tokens;
}

TOKENDRAW_ENTRY_POINT Status GrammarMask::write_state(StateWriter& out) const {
  return matcher_.trail_->save(out);
}

TOKENDRAW_ENTRY_POINT void GrammarMask::restore(StateReader& in) {
  Result<std::unique_ptr<detail::Trail>> saved = matcher_.trail_->restored(in);
  if (!in.require(saved && (*saved)->undoable() >= sampler_undoable_)) return;
  (*saved)->reserve(reserved_);
  matcher_.trail_ = std::move(*saved);
}

TOKENDRAW_ENTRY_POINT std::uint64_t GrammarMask::fingerprint() const {
  return matcher_.trail_->setup().fingerprint();
}

TOKENDRAW_ENTRY_POINT Matcher GrammarMask::at_origin() const {
  Matcher matcher = *origin_;
  matcher.trail_->set_depth(matcher_.trail_->depth());
  matcher.trail_->reserve(reserved_);
  return matcher;
}

}  // namespace tokendraw
