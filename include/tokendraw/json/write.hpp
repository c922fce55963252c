#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tokendraw/json/value.hpp"

namespace tokendraw::detail {

/// Appends `text` in quotes, escaping only what JSON demands.
inline void write_json_string(std::string& out, std::string_view text) {
  constexpr std::string_view with_short_escape = "\"\\\b\f\n\r\t";
  constexpr std::string_view short_escapes = "\"\\bfnrt";
  constexpr std::string_view hex = "0123456789abcdef";
  out += '"';
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x20 && c != '"' && c != '\\') {
      out += c;
    } else if (const std::size_t at = with_short_escape.find(c); at != std::string_view::npos) {
      out += {'\\', short_escapes[at]};
    } else {
      out += {'\\', 'u', '0', '0', hex[byte / 16U], hex[byte % 16U]};
    }
  }
  out += '"';
}

inline void write_json(std::string& out, const Json& value, std::size_t indent, std::size_t depth) {
  if (value.is_string()) return write_json_string(out, value.text());
  if (!value.is_array() && !value.is_object()) {
    out += value.is_null() ? std::string_view{"null"} : value.text();
    return;
  }
  const auto new_line = [&](std::size_t level) {
    if (indent > 0) out.append(1, '\n').append(indent * level, ' ');
  };

  out += value.is_array() ? '[' : '{';
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (i > 0) out += ',';
    new_line(depth + 1);
    if (value.is_object()) {
      write_json_string(out, value.members()[i].key);
      out += indent > 0 ? ": " : ":";
    }
    write_json(out, value.child(i), indent, depth + 1);
  }
  if (value.size() > 0) new_line(depth);
  out += value.is_array() ? ']' : '}';
}

/// Compact text, or with `indent` spaces a level and one value a line.
inline std::string write_json(const Json& value, std::size_t indent = 0) {
  std::string out;
  write_json(out, value, indent, 0);
  return out;
}

}  // namespace tokendraw::detail
