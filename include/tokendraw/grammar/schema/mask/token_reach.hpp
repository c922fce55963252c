#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "tokendraw/grammar/schema/base/limits.hpp"

namespace tokendraw::detail::schema {

inline bool has_ascii_letter(std::string_view bytes) {
  const auto is_letter = [](char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; };
  return std::any_of(bytes.begin(), bytes.end(), is_letter);
}

/// Bounds on how far into a JSON text any one token of a vocabulary can lead.
struct TokenReach {
  /// The bytes that finish a surrogate pair after its first backslash and `u`.
  static constexpr Count longest_escape_rest = 10;

  void add(std::string_view bytes) {
    constexpr std::size_t npos = std::string_view::npos;
    if (const std::size_t last = bytes.rfind('"'); last != npos) {
      longest_quoting = (std::max)(longest_quoting, static_cast<Count>(last));
      closes_words = closes_words || has_ascii_letter(bytes.substr(0, last));
      const std::size_t second = bytes.find('"', bytes.find('"') + 1);
      if (second != npos) {
        const auto is_bracket = [](char byte) { return byte == '[' || byte == '{'; };
        const std::string_view rest = bytes.substr(second);
        brackets_after_key = std::max<Count>(brackets_after_key,
                                             std::count_if(rest.begin(), rest.end(), is_bracket));
      }
    }
    if (bytes.find("\\ud") != npos || bytes.find("\\uD") != npos) escape_rest = longest_escape_rest;
    // `,,` is never JSON, so a run of commas counts once.
    Count commas = 0;
    Count exits = 0;
    for (; !bytes.empty(); bytes.remove_prefix(1)) {
      if (bytes[0] == ']' || bytes[0] == '}') ++exits;
      if (bytes[0] != ',' || bytes.starts_with(",,")) continue;
      most_commas = (std::max)(most_commas, ++commas);
      most_exits = (std::max)(most_exits, exits);
    }
  }

  /// Whether one token may write the rest of a key and its quote.
  [[nodiscard]] bool can_close(std::string_view key_rest) const {
    return std::ssize(key_rest) <= longest_quoting && (closes_words || !has_ascii_letter(key_rest));
  }

  Count most_commas = 0;
  Count most_exits = 0;          ///< Containers closed before a comma.
  Count brackets_after_key = 0;  ///< Opened after a key that lies wholly in the token.
  Count longest_quoting = 0;     ///< Bytes before the last quote.
  Count escape_rest = 4;         ///< The bytes that finish a character that the token begins.
  /// Some token has an ASCII letter before a quote. Most tokenizers split there.
  bool closes_words = false;
};

}  // namespace tokendraw::detail::schema
