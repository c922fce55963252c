#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/loaders/builder.hpp"
#include "tokendraw/grammar/loaders/tiktoken.hpp"

namespace tokendraw {

namespace detail {

inline int base64_digit(char digit) {
  if (digit >= 'A' && digit <= 'Z') return digit - 'A';
  if (digit >= 'a' && digit <= 'z') return digit - 'a' + 26;
  if (digit >= '0' && digit <= '9') return digit - '0' + 52;
  return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

inline std::optional<std::string> decode_base64(std::string_view text) {
  if (text == "=") return "";  // How Whisper's file writes its empty token.
  if (text.empty() || text.size() % 4 != 0) return std::nullopt;
  text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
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

}  // namespace detail

TOKENDRAW_ENTRY_POINT Result<Vocabulary> try_parse_tiktoken(std::string_view text,
                                                            VocabularyOptions options) {
  detail::VocabularyBuilder builder;
  builder.may_add_stop_ids = true;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (Count line = 1; !text.empty(); ++line) {
    const auto end = std::find_if(text.begin(), text.end(),
                                  [](char byte) { return byte == '\n' || byte == '\r'; });
    const std::string fault = detail::read_tiktoken_line({text.begin(), end}, builder);
    if (!fault.empty()) {
      return detail::make_error(ErrorCode::bad_vocabulary, "tiktoken, line ", line, ": ", fault);
    }
    text = {end, text.end()};
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
  if (builder.tokens.empty()) {
    return detail::make_error(ErrorCode::bad_vocabulary, "tiktoken: there are no tokens");
  }
  return std::move(builder).finish(std::move(options));
}

}  // namespace tokendraw
