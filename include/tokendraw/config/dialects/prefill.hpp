#pragma once

// A last message that the model is to go on from.

#include <span>
#include <string>
#include <string_view>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline bool has_text(const Json& object, std::string_view key, std::string_view text) {
  const Json* member = object.find(key);
  return member != nullptr && member->text() == text;
}

/// A message's content is a string, or a list of parts.
inline std::string text_of_content(const Json& content) {
  std::string text = content.is_string() ? content.text() : "";
  for (const Json& part : content.items()) {
    const Json* own = part.find("text");
    if (own != nullptr && has_text(part, "type", "text")) text += own->text();
  }
  return text;
}

/// Messages are the engine's to check, so one of an unknown shape is no error here.
inline void read_prefill(const Field& body, Config& config) {
  const Field asked = body["continue_final_message"];
  if (asked.is("reasoning_content")) {
    config.reasoning_open = true;
    return mark_given(config, "reasoning_open");
  }
  const bool always = config.dialect == Dialect::anthropic ||
                      config.dialect == Dialect::llama_cpp || config.dialect == Dialect::ollama;
  if (!asked.is("content") && !flag_in(asked) && !always) return;
  const std::span<const Json> messages = body["messages"].json().items();
  if (messages.empty() || !has_text(messages.back(), "role", "assistant")) return;
  const Json* content = messages.back().find("content");
  const Json* calls = messages.back().find("tool_calls");
  if (content == nullptr || (calls != nullptr && calls->size() > 0)) return;
  config.text_so_far = text_of_content(*content);
  mark_given(config, "text_so_far");
}

}  // namespace tokendraw::detail::configs
