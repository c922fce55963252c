#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/chat/format.hpp"

namespace tokendraw {

/// The built-in formats. One whose template holds another's signs too stands before that other.
std::span<const ChatFormat> chat_formats();

/// The name of the first format whose signs are all in a model's Jinja template, or nothing.
inline std::optional<std::string> detect_chat_format(
    std::string_view chat_template, std::span<const ChatFormat> formats = chat_formats()) {
  // Templates spell a quote or a newline with a backslash or without.
  std::string text;
  for (std::size_t at = 0; at < chat_template.size(); ++at) {
    const std::string_view pair = chat_template.substr(at, 2);
    if (pair == "\\n") {
      text += '\n';
      ++at;
    } else if (pair != "\\\"" && pair != "\r\n") {
      text += pair[0] == '\r' ? '\n' : pair[0];
    }
  }
  const auto is_held = [&](const std::string& sign) { return text.find(sign) != text.npos; };
  for (const ChatFormat& format : formats) {
    const std::vector<std::string>& signs = format.template_signs;
    if (!signs.empty() && std::all_of(signs.begin(), signs.end(), is_held)) return format.name;
  }
  return std::nullopt;
}

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/chat/implementation/formats.hpp"
#endif
