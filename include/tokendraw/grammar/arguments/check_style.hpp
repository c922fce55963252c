#pragma once

#include <cstddef>
#include <string_view>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/arguments/style_tokens.hpp"

namespace tokendraw::detail::arguments {

/// Why a closing tag could not be told from the value before it, or nothing.
inline std::string_view fault_of_closing_tag(std::string_view text) {
  const std::string_view tag = without_padding(text);
  if (text.starts_with("\n\n")) return "may have only one newline before its tag";
  if (tag.find_first_of("\n\"\\") != std::string_view::npos)
    return "may have no newline, quote or backslash inside its tag";
  const auto is_of_word = [](char byte) { return is_word_char(static_cast<std::uint8_t>(byte)); };
  if (is_of_word(tag[0]) || std::string_view{"{}[],:+-./ \t\r"}.find(tag[0]) != tag.npos)
    return "must begin with a character that JSON has only in strings, such as <";
  if (is_of_word(tag.back())) return "must not end in a letter or a digit";
  for (std::size_t size = 1; size < tag.size(); ++size) {
    if (tag.ends_with(tag.substr(0, size))) return "must not end as it begins";
  }
  return {};
}

/// Refuses a style whose texts might be read in two ways.
inline Status check_style(const ArgumentStyle& style) {
  constexpr std::size_t max_bytes = 256;
  const auto refuse = [](const auto&... parts) {
    return make_error(ErrorCode::bad_parameter, "arguments: ", parts...);
  };
  if (style.syntax < ArgumentSyntax::json || style.syntax > ArgumentSyntax::python)
    return refuse("the syntax ", static_cast<int>(style.syntax), " is not known");
  if (style.syntax != ArgumentSyntax::elements) return {};
  struct NamedText {
    std::string_view name;
    std::string_view text;
  };
  const std::string_view string_key =
      style.after_string_key.empty() ? style.after_key : style.after_string_key;
  for (const auto& [name, text] : {NamedText{"before_key", style.before_key},
                                   {"after_key", style.after_key},
                                   {"after_string_key", string_key},
                                   {"after_value", style.after_value}}) {
    if (without_padding(text).empty()) return refuse(name, " must hold more than newlines");
    if (text.size() > max_bytes || !is_valid_utf8(text))
      return refuse(name, " is not UTF-8, or has more than ", max_bytes, " bytes");
  }
  const auto solid = [](std::string_view text) {
    std::string bytes{text};
    std::erase(bytes, '\n');
    return bytes;
  };
  const std::string other = solid(style.after_key);
  const std::string string = solid(string_key);
  if (string_key != style.after_key && (other.starts_with(string) || string.starts_with(other)))
    return refuse("neither of after_key and after_string_key may begin with the other");
  const std::string_view fault = fault_of_closing_tag(style.after_value);
  return fault.empty() ? Status{} : refuse("after_value ", fault);
}

}  // namespace tokendraw::detail::arguments
