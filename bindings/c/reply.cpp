// Responders and replies. A step and the look at its delta are separate calls: the look may run out
// of memory, and a call that fails must not have moved the reply.

#include "objects.hpp"

namespace tokendraw::detail::c {
namespace {

tokendraw_finish finish_of(std::optional<StopReason> reason) {
  if (!reason) return TOKENDRAW_UNFINISHED;
  switch (*reason) {
    case StopReason::stop_id: return TOKENDRAW_FINISH_STOP_ID;
    case StopReason::stop_string: return TOKENDRAW_FINISH_STOP_STRING;
    case StopReason::length: return TOKENDRAW_FINISH_LENGTH;
    case StopReason::grammar: return TOKENDRAW_FINISH_GRAMMAR;
    case StopReason::loop:
    case StopReason::cancelled: break;  // Only `generate` ends so.
  }
  throw Refusal{TOKENDRAW_UNEXPECTED, "a reply ended by ", to_string(*reason)};
}

tokendraw_tool_call lend_call(Count index, const auto& call) {
  return {static_cast<std::size_t>(index), lend(call.id), lend(call.name), lend(call.arguments)};
}

}  // namespace
}  // namespace tokendraw::detail::c

using namespace tokendraw;
using namespace tokendraw::detail::c;

tokendraw_status tokendraw_responder_new(const tokendraw_vocabulary* vocabulary,
                                         const tokendraw_responder_options* options,
                                         tokendraw_responder** out) {
  return guarded([&] {
    const tokendraw_responder_options given = options_of(options);
    ResponderOptions known{.encode = encode_of(given.encode, given.encode_context)};
    if (given.cache_bytes != 0) known.cache_bytes = given.cache_bytes;
    make_handle<ResponderObject>(out, unwrap(Responder::try_make(get(vocabulary), known)));
  });
}

tokendraw_status tokendraw_responder_free(tokendraw_responder* responder) {
  return free_handle<ResponderObject>(responder);
}

tokendraw_status tokendraw_responder_start(const tokendraw_responder* responder,
                                           const tokendraw_config* config,
                                           const tokendraw_token* prompt, size_t count,
                                           tokendraw_reply** out) {
  return guarded([&] {
    const Responder& model = object_of<ResponderObject>(responder).responder;
    const std::span<const Token> tokens = array_of(prompt, count, "prompt");
    make_handle<ReplyObject>(out, unwrap(model.try_start(get(config), tokens)));
  });
}

tokendraw_status tokendraw_reply_copy(const tokendraw_reply* reply, tokendraw_reply** out) {
  return guarded([&] { make_handle<ReplyObject>(out, get(reply)); });
}

tokendraw_status tokendraw_reply_fork(const tokendraw_reply* reply, uint64_t stream,
                                      tokendraw_reply** out) {
  return guarded([&] { make_handle<ReplyObject>(out, get(reply).fork(stream)); });
}

tokendraw_status tokendraw_reply_free(tokendraw_reply* reply) {
  return free_handle<ReplyObject>(reply);
}

tokendraw_status tokendraw_reply_step(tokendraw_reply* reply, const tokendraw_row* row) {
  return guarded([&] {
    const RowArguments step = row_of(row);
    unwrap(get(reply).try_step(step.logits, step.inputs));
  });
}

tokendraw_status tokendraw_reply_fill_mask(tokendraw_reply* reply, uint32_t* words, size_t count) {
  return guarded([&] { unwrap(get(reply).try_fill_mask(array_of(words, count, "words"))); });
}

tokendraw_status tokendraw_reply_accept(tokendraw_reply* reply, tokendraw_token token) {
  return guarded([&] { unwrap(get(reply).try_accept(token)); });
}

tokendraw_status tokendraw_reply_forced_tokens(tokendraw_reply* reply,
                                               const tokendraw_token** tokens, size_t* count) {
  return guarded([&] {
    auto& object = object_of<ReplyObject>(reply);
    object.forced_tokens = object.reply.forced_tokens();
    lend_array(object.forced_tokens, tokens, count);
  });
}

tokendraw_status tokendraw_reply_delta(tokendraw_reply* reply, const tokendraw_delta** out) {
  return guarded([&] {
    auto& object = object_of<ReplyObject>(reply);
    const tokendraw_delta*& lent = required(out, "out");
    const Delta& delta = object.last_delta();
    show(object.delta_calls, delta.tool_calls,
         [](const ToolCallDelta& piece) { return lend_call(piece.index, piece); });
    object.delta = {.token = delta.token,
                    .finish = finish_of(delta.finish_reason),
                    .position = static_cast<std::size_t>(delta.position),
                    .content = lend(delta.content),
                    .reasoning = lend(delta.reasoning),
                    .tool_calls = object.delta_calls.data(),
                    .tool_call_count = object.delta_calls.size()};
    lent = &object.delta;
  });
}

tokendraw_status tokendraw_reply_message(tokendraw_reply* reply, const tokendraw_message** out) {
  return guarded([&] {
    auto& object = object_of<ReplyObject>(reply);
    const Message& message = object.reply.message();
    show(object.message_calls, message.tool_calls,
         [&](const ToolCall& call) { return lend_call(&call - message.tool_calls.data(), call); });
    show(object.notes, object.reply.notes(), lend);
    object.message = {.finish = finish_of(object.reply.finish_reason()),
                      .content = lend(message.content),
                      .reasoning = lend(message.reasoning),
                      .tool_calls = object.message_calls.data(),
                      .tool_call_count = object.message_calls.size(),
                      .tokens = message.tokens.data(),
                      .token_count = message.tokens.size(),
                      .notes = object.notes.data(),
                      .note_count = object.notes.size()};
    required(out, "out") = &object.message;
  });
}

tokendraw_status tokendraw_reply_logprobs(tokendraw_reply* reply, size_t position,
                                          const tokendraw_logprobs** out) {
  return guarded([&] {
    auto& object = object_of<ReplyObject>(reply);
    const tokendraw_logprobs*& lent = required(out, "out");
    const Message& message = object.reply.message();
    if (position >= message.tokens.size()) {
      throw Refusal{TOKENDRAW_NO_STEP,      "position is ",        position,
                    ", but the reply has ", message.tokens.size(), " tokens"};
    }
    const bool has_any = position < message.logprobs.size() && message.logprobs[position];
    lent = has_any ? object.lent_logprobs.of(*message.logprobs[position]) : nullptr;
  });
}

tokendraw_status tokendraw_reply_rollback(tokendraw_reply* reply, int64_t count) {
  return guarded([&] { unwrap(get(reply).try_rollback(count)); });
}

tokendraw_status tokendraw_reply_save(tokendraw_reply* reply, tokendraw_buffer* out) {
  return guarded([&] { fill_buffer(out, unwrap(get(reply).try_save())); });
}

tokendraw_status tokendraw_reply_restore(tokendraw_reply* reply, const void* bytes, size_t size) {
  return guarded([&] { unwrap(get(reply).try_restore(saved_bytes(bytes, size))); });
}
