#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/json/write.hpp"
#include "tokendraw/reply/openai.hpp"
#include "tokendraw/text/spelling.hpp"
#include "tokendraw/text/stop_scanner.hpp"

namespace tokendraw {
namespace detail::openai {

/// Bytes that are not UTF-8 become U+FFFD.
inline Json text_value(std::string_view bytes) {
  StopScanner characters;
  const std::string whole = characters.push(bytes);
  return Json::string(whole + characters.flush());
}

inline Json response(const ResponseHead& head, std::string object, Json choices) {
  Json out = Json::object();
  out.add("id", text_value(head.id));
  out.add("object", Json::string(std::move(object)));
  out.add("created", Json::number(head.created));
  out.add("model", text_value(head.model));
  out.add("choices", std::move(choices));
  return out;
}

inline Json finish_value(std::optional<StopReason> reason, const Message& message) {
  if (!reason) return {};
  if (reason == StopReason::length) return Json::string("length");
  const bool stopped_by_itself = reason == StopReason::stop_id || reason == StopReason::grammar;
  return Json::string(stopped_by_itself && !message.tool_calls.empty() ? "tool_calls" : "stop");
}

inline Json token_value(const Vocabulary& vocabulary, Token token, double logprob) {
  // JSON has no infinity, and this is the number that OpenAI gives for it.
  constexpr double least_logprob = -9999;
  const std::string_view spelling = spelling_of(vocabulary, token);
  Json out = Json::object();
  out.add("token", text_value(spelling));
  out.add("logprob", Json::number(logprob > least_logprob ? logprob : least_logprob));
  Json& bytes = out.add("bytes", Json::array());
  for (const char byte : spelling) bytes.push(Json::number(+static_cast<unsigned char>(byte)));
  return out;
}

/// Null if no token has any. A stop id is no part of the text, and is left out.
inline Json logprobs_value(const Vocabulary& vocabulary, std::span<const Token> tokens,
                           std::span<const std::optional<Logprobs>> logprobs,
                           std::optional<StopReason> reason) {
  if (logprobs.empty()) return {};
  if (reason == StopReason::stop_id) logprobs = logprobs.first(logprobs.size() - 1);
  Json out = Json::object();
  Json& content = out.add("content", Json::array());
  for (std::size_t at = 0; at < logprobs.size(); ++at) {
    const std::optional<Logprobs>& found = logprobs[at];
    if (!found) continue;
    Json& entry = content.push(token_value(vocabulary, tokens[at], found->chosen));
    Json& top = entry.add("top_logprobs", Json::array());
    for (const TokenLogprob& other : found->alternatives)
      top.push(token_value(vocabulary, other.id, other.logprob));
  }
  return out;
}

/// A call, or a later piece of one, which has no name.
inline void add_call(Json& out, const std::string& id, const std::string& name,
                     const std::string& arguments) {
  Json function = Json::object();
  if (!name.empty()) {
    out.add("id", text_value(id));
    out.add("type", Json::string("function"));
    function.add("name", text_value(name));
  }
  function.add("arguments", text_value(arguments));
  out.add("function", std::move(function));
}

inline Json delta_value(const Delta& delta) {
  Json out = Json::object();
  if (delta.position == 0) out.add("role", Json::string("assistant"));
  if (!delta.content.empty()) out.add("content", text_value(delta.content));
  if (!delta.reasoning.empty()) out.add("reasoning_content", text_value(delta.reasoning));
  if (delta.tool_calls.empty()) return out;
  Json& calls = out.add("tool_calls", Json::array());
  for (const ToolCallDelta& piece : delta.tool_calls) {
    Json& call = calls.push(Json::object());
    call.add("index", Json::number(piece.index));
    add_call(call, piece.id, piece.name, piece.arguments);
  }
  return out;
}

inline Json message_value(const Message& message) {
  Json out = Json::object();
  out.add("role", Json::string("assistant"));
  const bool has_only_calls = message.content.empty() && !message.tool_calls.empty();
  out.add("content", has_only_calls ? Json{} : text_value(message.content));
  if (!message.reasoning.empty()) out.add("reasoning_content", text_value(message.reasoning));
  if (message.tool_calls.empty()) return out;
  Json& calls = out.add("tool_calls", Json::array());
  for (const ToolCall& call : message.tool_calls)
    add_call(calls.push(Json::object()), call.id, call.name, call.arguments);
  return out;
}

inline Json usage_value(std::span<const Reply> choices) {
  const Count prompt = choices.empty() ? 0 : choices[0].prompt_size();
  Count completion = 0;
  for (const Reply& reply : choices) completion += std::ssize(reply.message().tokens);
  Json out = Json::object();
  out.add("prompt_tokens", Json::number(prompt));
  out.add("completion_tokens", Json::number(completion));
  out.add("total_tokens", Json::number(prompt + completion));
  return out;
}

}  // namespace detail::openai

TOKENDRAW_ENTRY_POINT std::string openai_chunk(const ResponseHead& head, const Reply& reply,
                                               const Delta& delta, Count choice) {
  using namespace detail;
  Json choices = Json::array();
  Json& out = choices.push(Json::object());
  out.add("index", Json::number(choice));
  out.add("delta", openai::delta_value(delta));
  out.add("logprobs",
          openai::logprobs_value(reply.vocabulary(), {&delta.token, 1},
                                 {&delta.logprobs, delta.logprobs ? 1U : 0U}, delta.finish_reason));
  out.add("finish_reason", openai::finish_value(delta.finish_reason, reply.message()));
  return write_json(openai::response(head, "chat.completion.chunk", std::move(choices)));
}

TOKENDRAW_ENTRY_POINT std::string openai_usage_chunk(const ResponseHead& head,
                                                     std::span<const Reply> choices) {
  using namespace detail;
  Json out = openai::response(head, "chat.completion.chunk", Json::array());
  out.add("usage", openai::usage_value(choices));
  return write_json(out);
}

TOKENDRAW_ENTRY_POINT std::string openai_completion(const ResponseHead& head,
                                                    std::span<const Reply> choices) {
  using namespace detail;
  Json list = Json::array();
  for (const Reply& reply : choices) {
    const Message& message = reply.message();
    Json& out = list.push(Json::object());
    out.add("index", Json::number(list.size() - 1));
    out.add("message", openai::message_value(message));
    out.add("logprobs", openai::logprobs_value(reply.vocabulary(), message.tokens, message.logprobs,
                                               reply.finish_reason()));
    // A reply that its host has cut short ends by length.
    out.add("finish_reason",
            openai::finish_value(reply.finish_reason().value_or(StopReason::length), message));
  }
  Json out = openai::response(head, "chat.completion", std::move(list));
  out.add("usage", openai::usage_value(choices));
  return write_json(out);
}

TOKENDRAW_ENTRY_POINT std::string openai_error(const Error& error) {
  using namespace detail;
  Json out = Json::object();
  Json& fields = out.add("error", Json::object());
  fields.add("message", openai::text_value(error.what()));
  fields.add("type", Json::string("invalid_request_error"));
  fields.add("param", {});
  fields.add("code", {});
  return write_json(out);
}

}  // namespace tokendraw
