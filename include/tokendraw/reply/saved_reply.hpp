#pragma once

// A saved reply: a stored format, which every later release must read. It holds the sampler, whose
// tokens restoring reads again, and what the tokens do not tell.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/state_frame.hpp"
#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/reply/state.hpp"

namespace tokendraw::detail::replies {

inline std::string describe_request(const ReplyRules& rules) {
  return concat("reply ", rules.format_name, ' ', static_cast<int>(rules.start), ' ',
                rules.max_tokens, ' ', rules.logprobs.has_value());
}

inline void write_logprobs(StateWriter& out, const std::optional<Logprobs>& logprobs) {
  out.write_count(logprobs ? 1 : 0);
  if (!logprobs) return;
  out.write_real(logprobs->chosen);
  out.write_count(logprobs->rank);
  out.write_bits(logprobs->alternatives.size());
  for (const TokenLogprob& other : logprobs->alternatives) {
    out.write_count(other.id);
    out.write_real(other.logprob);
  }
}

inline std::optional<Logprobs> read_logprobs(StateReader& in, const ReplyRules& rules) {
  if (!rules.logprobs || in.read_count(1) == 0) return std::nullopt;
  Logprobs logprobs = *rules.logprobs;
  logprobs.chosen = in.read_real();
  logprobs.rank = in.read_count();
  logprobs.alternatives.resize(in.read_length(16));
  for (TokenLogprob& other : logprobs.alternatives)
    other = {static_cast<Token>(in.read_count(rules.vocabulary.size() - 1)), in.read_real()};
  return logprobs;
}

inline Result<std::vector<std::byte>> save_reply(const ReplyState& state) {
  const Result<std::vector<std::byte>> sampler = state.sampler.try_save();
  if (!sampler) return sampler.error();
  StateWriter out = begin_state();
  write_text(out, describe_request(*state.rules));
  out.write_bytes(*sampler);
  // One more than the place of the yield, or 0 for none.
  out.write_count(state.guide ? state.guide->yielded_at().value_or(-1) + 1 : 0);
  const Message& message = state.journal.message();
  for (const std::optional<Logprobs>& logprobs : message.logprobs) write_logprobs(out, logprobs);
  for (const ToolCall& call : message.tool_calls) write_text(out, call.id);
  return seal_state(out);
}

/// False if the tokens do not fit the request. `state` has none but in its sampler.
inline bool replay(ReplyState& state, StateReader& in) {
  const History& history = state.sampler.history();
  const std::span<const Token> tokens = history.last(history.output_size());
  const Count yield_place = in.read_count(std::ssize(tokens) + 1) - 1;
  const auto yields_in_turn = [&] {
    if (state.journal.size() != yield_place) return true;
    return state.guide && state.guide->can_yield() &&
           state.guide->yield(state.journal.message().tokens).has_value();
  };
  for (const Token token : tokens) {
    if (!state.may_take(token) || !yields_in_turn()) return false;
    if (!state.follow(token, read_logprobs(in, *state.rules))) return false;
  }
  for (std::size_t call = 0; call < state.journal.message().tool_calls.size(); ++call)
    state.journal.set_call_id(call, text_of(in.read_bytes()));
  state.forget_delta();
  return yields_in_turn() && in.ok() && in.at_end();
}

inline Result<std::unique_ptr<ReplyState>> restore_reply(const ReplyState& present,
                                                         std::span<const std::byte> bytes) {
  Result<StateReader> in = open_state(bytes, "reply");
  if (!in) return in.error();
  const Error misfit{ErrorCode::bad_state,
                     "the state was not saved from a reply to this request and prompt"};
  if (text_of(in->read_bytes()) != describe_request(*present.rules)) return misfit;
  auto state = std::make_unique<ReplyState>(present);
  if (const Status cleared = state->rollback(state->journal.size()); !cleared)
    return cleared.error();
  if (state->guide) state->guide->undo({}, 0, false);
  if (const Status read = state->sampler.try_restore(in->read_bytes()); !read) return read.error();
  const History& history = state->sampler.history();
  const bool can_undo_all = history.undoable() == history.output_size() &&
                            history.limits().rollback_depth == unlimited &&
                            history.limits().history == unlimited;
  if (!can_undo_all || !replay(*state, *in)) return misfit;
  return state;
}

}  // namespace tokendraw::detail::replies
