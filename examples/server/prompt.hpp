#pragma once

// A request's messages as a prompt. llama.cpp's library runs no Jinja, so the tools are listed in
// the system message; a real server gives them to the model's own template.

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/gguf_model.hpp"

namespace server {

inline std::string text_of(const nlohmann::json& message) {
  const nlohmann::json content = message.value("content", nlohmann::json{});
  std::string text = content.is_string() ? content.get<std::string>() : "";
  if (!content.is_string()) {
    for (const nlohmann::json& part : content) text += part.at("text").get<std::string>();
  }
  for (const nlohmann::json& call : message.value("tool_calls", nlohmann::json{}))
    text += call.at("function").dump();
  return text;
}

inline std::vector<common::Message> messages_of(const nlohmann::json& request) {
  std::vector<common::Message> messages;
  try {
    for (const nlohmann::json& message : request.at("messages").get<nlohmann::json::array_t>())
      messages.push_back({message.at("role"), text_of(message)});
  } catch (const nlohmann::json::exception&) {
    messages.clear();
  }
  if (messages.empty())
    throw std::runtime_error{"messages must be a list of messages, each with a role and only text"};
  if (const nlohmann::json tools = request.value("tools", nlohmann::json{}); !tools.empty()) {
    if (messages[0].role != "system") messages.insert(messages.begin(), {"system", ""});
    messages[0].text += "\nYou may call these tools: " + tools.dump();
  }
  return messages;
}

}  // namespace server
