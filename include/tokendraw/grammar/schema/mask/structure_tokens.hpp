#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/mask/string_tokens.hpp"
#include "tokendraw/grammar/schema/mask/token_reach.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"

namespace tokendraw::detail::schema {

/// The tokens that can begin in a gap or a number, such as `":`, ` [{"` and `123`. They are a small
/// part of a vocabulary, so a mask there walks only these. Built once, and shared by all schemas.
class StructureTokens {
 public:
  /// Skips the tokens of `mixed` that end inside the first string that they open, such as `,"name`.
  static constexpr TrieSkip stay_in_string{.groups = 1};

  explicit StructureTokens(const Vocabulary& vocabulary) {
    std::vector<TrieEntry> mixed_entries;
    std::vector<TrieEntry> digit_entries;
    for_each_bit(TokenIndex::of(vocabulary).text_tokens(), [&](Token token) {
      const std::string_view bytes = vocabulary.bytes(token);
      most_brackets = (std::max)(most_brackets, brackets_in(bytes));
      reach.add(bytes);
      if (consists_of(bytes, " \n\t\r")) {
        spaces.resize((std::max)(spaces.size(), bytes.size() + 1));
        spaces[bytes.size()].push_back(token);
      } else if (consists_of(bytes, "0123456789")) {
        digit_entries.push_back({bytes, token});
        most_digits = std::max<Count>(most_digits, std::ssize(bytes));
      } else if (could_be_json(bytes)) {
        mixed_entries.push_back({bytes, token, group_of(bytes)});
      }
    });
    mixed = TokenTrie{std::move(mixed_entries)};
    digits = TokenTrie{std::move(digit_entries)};
  }

  std::vector<std::vector<Token>> spaces;  ///< Whitespace alone, by size.
  TokenTrie digits;                        ///< Digits alone.
  TokenTrie mixed;                         ///< The others.
  Count most_digits = 0;                   ///< In one token of `digits`.
  Count most_brackets = 0;                 ///< Bounds the containers that any one token can open.
  TokenReach reach;

 private:
  static bool consists_of(std::string_view bytes, std::string_view allowed) {
    return bytes.find_first_not_of(allowed) == std::string_view::npos;
  }

  /// `{{` is never JSON, so a run of braces counts once.
  static Count brackets_in(std::string_view bytes) {
    Count count = 0;
    for (; !bytes.empty(); bytes.remove_prefix(1)) {
      if (bytes[0] == '[' || (bytes[0] == '{' && !bytes.starts_with("{{"))) ++count;
    }
    return count;
  }

  static std::uint8_t group_of(std::string_view bytes) {
    constexpr std::uint8_t others = 2;
    const std::size_t quote = bytes.find('"');
    if (quote == std::string_view::npos) return others;
    return StringToken{bytes.substr(quote + 1)}.stays_inside() ? stay_in_string.groups : others;
  }

  /// Whether it is made of strings, literals, punctuation and parts of numbers, in any order.
  static bool could_be_json(std::string_view bytes) {
    while (!bytes.empty()) {
      std::size_t size = 1;
      if (bytes[0] == '"') {
        const StringToken string{bytes.substr(1)};
        if (string.outcome != StringDecoder::closed) return string.stays_inside();
        size = string.size + 2;
      } else if (!consists_of(bytes.substr(0, 1), " \n\t\r{}[],:+-.eE0123456789")) {
        size = literal_size(bytes);
        if (size == 0) return false;
      }
      bytes.remove_prefix(size);
    }
    return true;
  }

  /// Of the literal that the bytes begin with, or end in the middle of. 0 if there is none.
  static std::size_t literal_size(std::string_view bytes) {
    for (const std::string_view word : literal_words) {
      const std::string_view start = bytes.substr(0, word.size());
      if (word.starts_with(start)) return start.size();
    }
    return 0;
  }
};

}  // namespace tokendraw::detail::schema
