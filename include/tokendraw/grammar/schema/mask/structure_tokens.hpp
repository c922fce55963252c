#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/schema/mask/string_tokens.hpp"
#include "tokendraw/grammar/schema/run/machine.hpp"

namespace tokendraw::detail::schema {

/// The few tokens that can begin outside a string or a literal. Built once for a vocabulary.
class StructureTokens {
 public:
  /// Skips the tokens that end inside the first string that they open.
  static constexpr TrieSkip opens_string{.groups = 1};

  explicit StructureTokens(const Vocabulary& vocabulary) {
    std::vector<TrieEntry> mixed_entries;
    std::vector<TrieEntry> digit_entries;
    for_each_bit(TokenIndex::of(vocabulary).text_tokens(), [&](Token token) {
      const std::string_view bytes = vocabulary.bytes(token);
      most_brackets = std::max(most_brackets, brackets_in(bytes));
      if (bytes.find_first_not_of(" \n\t\r") == std::string_view::npos) {
        spaces.push_back({std::ssize(bytes), token});
      } else if (bytes.find_first_not_of("0123456789") == std::string_view::npos) {
        digit_entries.push_back({bytes, token});
        most_digits = std::max<Count>(most_digits, std::ssize(bytes));
      } else if (could_be_json(bytes)) {
        const std::size_t quote = bytes.find_first_of("\"}");
        const bool ends_inside = quote != std::string_view::npos && bytes[quote] == '"' &&
                                 StringToken{bytes.substr(quote + 1)}.stays_inside();
        mixed_entries.push_back(
            {bytes, token, ends_inside ? opens_string.groups : std::uint8_t{2}});
      }
    });
    std::sort(spaces.begin(), spaces.end(),
              [](const auto& a, const auto& b) { return a.size < b.size; });
    mixed = TokenTrie{std::move(mixed_entries)};
    digits = TokenTrie{std::move(digit_entries)};
  }

  std::vector<SizedToken> spaces;  ///< Whitespace alone, by length.
  TokenTrie digits;                ///< Digits alone.
  TokenTrie mixed;                 ///< The others.
  Count most_digits = 0;
  Count most_brackets = 0;  ///< That one token can open.

 private:
  static Count brackets_in(std::string_view bytes) {
    Count count = 0;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      count += Count{bytes[at] == '[' || (bytes[at] == '{' && !bytes.substr(at).starts_with("{{"))};
    }
    return count;
  }

  /// By its words alone. After a brace any text may follow, as it does around a tool call.
  static bool could_be_json(std::string_view bytes) {
    while (!bytes.empty() && bytes[0] != '}') {
      std::size_t size = 1;
      if (bytes[0] == '"') {
        const StringToken string{bytes.substr(1)};
        if (string.outcome != StringDecoder::closed) return string.stays_inside();
        size = string.size + 2;
      } else if (std::string_view{" \n\t\r{[],:+-.eE0123456789"}.find(bytes[0]) ==
                 std::string_view::npos) {
        size = 0;
        for (const std::string_view word : literal_words) {
          if (word.starts_with(bytes.substr(0, word.size())))
            size = std::min(word.size(), bytes.size());
        }
        if (size == 0) return false;
      }
      bytes.remove_prefix(size);
    }
    return true;
  }
};

}  // namespace tokendraw::detail::schema
