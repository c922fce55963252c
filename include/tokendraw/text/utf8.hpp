#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tokendraw::detail {

inline constexpr char32_t max_code_point = 0x10FFFF;
inline constexpr char32_t first_surrogate = 0xD800;
inline constexpr char32_t first_low_surrogate = 0xDC00;
inline constexpr char32_t last_surrogate = 0xDFFF;

constexpr bool is_surrogate(char32_t code) {
  return code >= first_surrogate && code <= last_surrogate;
}

constexpr char32_t join_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - first_surrogate) << 10) + (low - first_low_surrogate);
}

constexpr bool is_continuation(std::uint8_t byte) { return (byte & 0xC0) == 0x80; }

/// How many bytes encode `code`.
constexpr int utf8_size(char32_t code) {
  return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

/// How many bytes the character that begins with `lead` has; 0 if no character begins so.
constexpr int utf8_size_from_lead(std::uint8_t lead) {
  if (lead < 0x80) return 1;
  if (lead < 0xC2) return 0;
  return lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
}

inline void append_utf8(std::string& text, char32_t code) {
  const int size = utf8_size(code);
  const char32_t marker = size == 1 ? 0 : (0xFF00U >> size) & 0xFF;
  text += static_cast<char>(marker | (code >> (6 * (size - 1))));
  for (int left = size - 2; left >= 0; --left) {
    text += static_cast<char>(0x80 | ((code >> (6 * left)) & 0x3F));
  }
}

/// The front of a text, read as one character.
struct Utf8Char {
  enum Wholeness : std::uint8_t { whole, unfinished, invalid };
  Wholeness kind = invalid;
  int size = 1;       ///< Bytes read. If invalid: the longest part that could begin a character.
  char32_t low = 0;   ///< The character. If unfinished: the least that these bytes may become.
  char32_t high = 0;  ///< The character. If unfinished: the greatest that they may become.
};

/// `read_utf8` for a text that does not begin with ASCII.
constexpr Utf8Char read_multibyte(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const int size = utf8_size_from_lead(lead);
  if (size == 0) return {};
  const char32_t least = size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000;
  const char32_t greatest = lead == 0xED ? first_surrogate - 1 : max_code_point;
  char32_t bits = lead & (0x7FU >> size);
  for (int read = 1;; ++read) {
    const int missing = 6 * (size - read);
    const char32_t low = bits << missing;
    const char32_t high = low | ((1U << missing) - 1);
    if (high < least || low > greatest) return {Utf8Char::invalid, read - 1};
    if (read == size) return {Utf8Char::whole, size, low, low};
    if (static_cast<std::size_t>(read) == text.size()) {
      return {Utf8Char::unfinished, read, low < least ? least : low,
              high > greatest ? greatest : high};
    }
    const auto byte = static_cast<std::uint8_t>(text[static_cast<std::size_t>(read)]);
    if (!is_continuation(byte)) return {Utf8Char::invalid, read};
    bits = (bits << 6) | (byte & 0x3FU);
  }
}

/// Reads the first character of a non-empty text. Overlong forms and surrogates are invalid.
/// It is kept this small so that ASCII costs no call.
constexpr Utf8Char read_utf8(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  return lead < 0x80 ? Utf8Char{Utf8Char::whole, 1, lead, lead} : read_multibyte(text);
}

/// The length of the longest prefix that is made of whole, valid characters.
constexpr std::size_t valid_utf8_prefix(std::string_view text) {
  std::size_t size = 0;
  while (size < text.size()) {
    const Utf8Char next = read_utf8(text.substr(size));
    if (next.kind != Utf8Char::whole) break;
    size += static_cast<std::size_t>(next.size);
  }
  return size;
}

constexpr bool is_valid_utf8(std::string_view text) {
  return valid_utf8_prefix(text) == text.size();
}

}  // namespace tokendraw::detail
