#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/reply/reply.hpp"
#include "tokendraw/reply/saved_reply.hpp"
#include "tokendraw/reply/state.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Reply::Reply(std::unique_ptr<detail::replies::ReplyState> state)
    : state_{std::move(state)} {}
TOKENDRAW_ENTRY_POINT Reply::Reply(const Reply& other)
    : state_{std::make_unique<detail::replies::ReplyState>(*other.state_)} {}
TOKENDRAW_ENTRY_POINT Reply::Reply(Reply&& other) noexcept = default;
TOKENDRAW_ENTRY_POINT Reply& Reply::operator=(Reply&& other) noexcept = default;
TOKENDRAW_ENTRY_POINT Reply::~Reply() = default;

TOKENDRAW_ENTRY_POINT std::optional<StopReason> Reply::finish_reason() const {
  return state_->reason();
}
TOKENDRAW_ENTRY_POINT const Message& Reply::message() const { return state_->journal.message(); }
TOKENDRAW_ENTRY_POINT const Delta& Reply::delta() const { return state_->delta(); }
TOKENDRAW_ENTRY_POINT std::span<const std::string> Reply::notes() const { return state_->notes(); }
TOKENDRAW_ENTRY_POINT Count Reply::prompt_size() const {
  return state_->sampler.history().prompt_size();
}
TOKENDRAW_ENTRY_POINT const Vocabulary& Reply::vocabulary() const {
  return state_->rules->vocabulary;
}
TOKENDRAW_ENTRY_POINT std::uint64_t Reply::stream() const {
  return state_->sampler.generator().stream();
}
TOKENDRAW_ENTRY_POINT Status Reply::try_rollback(Count count) { return state_->rollback(count); }

TOKENDRAW_ENTRY_POINT Result<const Delta*> Reply::try_step(const Logits& logits,
                                                           const StepInputs& inputs) {
  if (const Status taken = state_->step(logits, inputs); !taken) return taken.error();
  return &delta();
}

TOKENDRAW_ENTRY_POINT Result<const Delta*> Reply::try_accept(Token token) {
  if (const Status taken = state_->accept(token); !taken) return taken.error();
  return &delta();
}

TOKENDRAW_ENTRY_POINT Status Reply::try_fill_mask(std::span<std::uint32_t> words) const {
  const auto size = static_cast<std::size_t>(vocabulary().mask_words());
  if (words.size() < size) {
    return detail::make_error(ErrorCode::bad_input, "the mask has ", words.size(),
                              " words, but the vocabulary needs ", size);
  }
  std::fill(words.begin() + static_cast<std::ptrdiff_t>(size), words.end(), 0);
  return state_->fill_mask(words.first(size));
}

TOKENDRAW_ENTRY_POINT Result<std::vector<Delta>> Reply::judge(
    std::span<const detail::Proposal> proposals, std::span<const Logits> rows,
    Acceptance acceptance) {
  std::vector<Token> draft;
  draft.reserve(proposals.size());
  for (const detail::Proposal& proposal : proposals) draft.push_back(proposal.token());
  if (const Status valid = detail::check_draft(draft, rows.size(), {}, {}); !valid)
    return valid.error();
  return state_->verify(proposals, rows, acceptance);
}

TOKENDRAW_ENTRY_POINT std::vector<Token> Reply::forced_tokens() const {
  const std::optional<detail::replies::Guide>& guide = state_->guide;
  if (!guide || finish_reason()) return {};
  Result<std::vector<Token>> forced = guide->matcher().try_forced_tokens();
  return forced ? std::move(*forced) : std::vector<Token>{};
}

TOKENDRAW_ENTRY_POINT Reply Reply::fork(std::uint64_t stream) const {
  Reply sibling = *this;
  auto& source = parts_of(sibling.state_->sampler).source;
  source = {Philox{source.generator.seed(), stream}, source.rule};
  return sibling;
}

TOKENDRAW_ENTRY_POINT Result<std::vector<std::byte>> Reply::try_save() const {
  return detail::replies::save_reply(*state_);
}

TOKENDRAW_ENTRY_POINT Status Reply::try_restore(std::span<const std::byte> bytes) {
  auto restored = detail::replies::restore_reply(*state_, bytes);
  if (!restored) return restored.error();
  state_ = std::move(*restored);
  return {};
}

}  // namespace tokendraw
