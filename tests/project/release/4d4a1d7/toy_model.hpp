#pragma once

// A vocabulary, a tokenizer and a model that are the same on every machine.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tokendraw/text/vocabulary.hpp>
#include <vector>

namespace pinned {

namespace td = tokendraw;

using Tokens = std::vector<td::Token>;

inline constexpr td::Token end_of_text = 0;

/// Five special tokens, printable ASCII, and a few tokens that are longer or half a character.
inline const std::vector<std::string>& spellings() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> texts{"<eos>", "<muse>", "</muse>", "<call>", "</call>", "\n"};
    for (char letter = ' '; letter <= '~'; ++letter) texts.emplace_back(1, letter);
    texts.insert(texts.end(), {"\xC3", "\x80", "ab", "the", "{\"", "\":", "\",", "\"}", "true"});
    return texts;
  }();
  return all;
}

inline const td::Vocabulary& vocabulary() {
  static const td::Vocabulary shared{
      spellings(),
      {end_of_text},
      {{0, "<eos>"}, {1, "<muse>"}, {2, "</muse>"}, {3, "<call>"}, {4, "</call>"}}};
  return shared;
}

/// By longest match.
inline Tokens encode(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    std::size_t best = spellings().size();
    std::size_t longest = 0;
    for (std::size_t id = 0; id < spellings().size(); ++id) {
      if (spellings()[id].size() <= longest || !text.starts_with(spellings()[id])) continue;
      best = id;
      longest = spellings()[id].size();
    }
    text.remove_prefix(spellings().at(best).size());
    tokens.push_back(static_cast<td::Token>(best));
  }
  return tokens;
}

inline td::Token token_of(std::string_view spelling) { return encode(spelling).at(0); }

/// The logits after `last`: multiples of 1/1024 from 0 to 4, which a float holds exactly.
inline std::vector<float> row_after(td::Token last, td::Count width = vocabulary().size()) {
  std::vector<float> row;
  std::uint64_t state = static_cast<std::uint64_t>(last) + 1;
  for (td::Count id = 0; id < width; ++id) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    state ^= state >> 29U;
    row.push_back(static_cast<float>(state >> 52U) / 1024);
  }
  return row;
}

inline Tokens tokens_in(std::span<const td::Token> tokens) {
  return {tokens.begin(), tokens.end()};
}

}  // namespace pinned
