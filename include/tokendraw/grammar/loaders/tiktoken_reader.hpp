#pragma once

// Reads a line of a `.tiktoken` file: a token in base64, and its id.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "tokendraw/grammar/loaders/builder.hpp"

namespace tokendraw::detail {

inline int base64_digit(char digit) {
  if (digit >= 'A' && digit <= 'Z') return digit - 'A';
  if (digit >= 'a' && digit <= 'z') return digit - 'a' + 26;
  if (digit >= '0' && digit <= '9') return digit - '0' + 52;
  if (digit == '+') return 62;
  return digit == '/' ? 63 : -1;
}

inline std::optional<std::string> decode_base64(std::string_view text) {
  if (text == "=") return "";  // How Whisper's file writes its empty token.
  if (text.empty() || text.size() % 4 != 0) return std::nullopt;
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  std::string bytes;
  unsigned bits = 0;
  int held = 0;
  for (const char digit : text) {
    const int value = base64_digit(digit);
    if (value < 0) return std::nullopt;
    bits = bits << 6 | static_cast<unsigned>(value);
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes += static_cast<char>(bits >> held);
  }
  return bytes;
}

/// Takes the next run of bytes between blanks off the line.
inline std::string_view take_field(std::string_view& line) {
  const auto is_blank = [](char byte) { return byte == ' ' || byte == '\t'; };
  const auto start = std::find_if_not(line.begin(), line.end(), is_blank);
  const auto end = std::find_if(start, line.end(), is_blank);
  const std::string_view field{start, end};
  line = {end, line.end()};
  return field;
}

/// What is wrong with the line, if anything.
inline std::string read_tiktoken_line(std::string_view line, VocabularyBuilder& builder) {
  const std::string_view encoded = take_field(line);
  if (encoded.empty()) return {};
  std::optional<std::string> bytes = decode_base64(encoded);
  if (!bytes) return "expected a token in base64";
  const std::string_view digits = take_field(line);
  Count id = -1;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), id);
  if (error != std::errc{} || end != digits.data() + digits.size() || !builder.make_room(id)) {
    return concat("expected an id from 0 to ", Vocabulary::max_size - 1);
  }
  if (!take_field(line).empty()) return "expected the end of the line";
  std::string& token = builder.tokens[static_cast<std::size_t>(id)];
  if (!token.empty()) return concat("the id ", id, " is given twice");
  token = std::move(*bytes);
  return {};
}

}  // namespace tokendraw::detail
