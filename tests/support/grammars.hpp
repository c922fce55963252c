#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/random_grammar.hpp"
#include "tokendraw/grammar.hpp"

namespace td = tokendraw;

namespace grammar_test {

using Tokens = std::vector<td::Token>;

/// `usual` rounds, times `$TOKENDRAW_ROUNDS` for a long run.
inline unsigned rounds(unsigned usual) {
  const char* factor = std::getenv("TOKENDRAW_ROUNDS");
  return usual * (factor != nullptr ? static_cast<unsigned>(std::stoul(factor)) : 1);
}

inline constexpr td::Token stop_id = 256;

/// Each byte under its own value, the stop id, then `more`, then the special tokens.
inline td::Vocabulary byte_vocabulary(const std::vector<std::string>& more = {},
                                      const std::vector<std::string>& special = {}) {
  std::vector<std::string> tokens(stop_id + 1);
  for (std::size_t byte = 0; byte < stop_id; ++byte) tokens[byte] = {static_cast<char>(byte)};
  tokens.insert(tokens.end(), more.begin(), more.end());
  std::vector<td::SpecialToken> named;
  for (const std::string& name : special) {
    named.push_back({static_cast<td::Token>(tokens.size()), name});
    tokens.emplace_back();
  }
  return {tokens, {stop_id}, named};
}

/// Bytes, and pieces of texts made of `words`, cut anywhere: inside characters too.
inline td::Vocabulary random_vocabulary(Dice& dice, int pieces,
                                        const std::vector<std::string>& words,
                                        const std::vector<std::string>& special = {"<pad>"}) {
  std::vector<std::string> more;
  while (std::ssize(more) < pieces) {
    std::string text;
    for (int count = dice.below(5); count >= 0; --count) text += dice.pick(words);
    if (dice.one_in(5)) text.erase(0, static_cast<std::size_t>(dice.below(text.size())));
    if (dice.one_in(5)) text.resize(1 + static_cast<std::size_t>(dice.below(text.size())));
    more.push_back(text);
  }
  return byte_vocabulary(more, special);
}

inline td::Vocabulary random_vocabulary(Dice& dice, int pieces) {
  std::vector<std::string> words;
  for (const char32_t letter : letters) words.push_back(encode(letter));
  return random_vocabulary(dice, pieces, words);
}

inline Tokens allowed(const td::Matcher& matcher) {
  std::vector<std::uint32_t> words(static_cast<std::size_t>(matcher.vocabulary().mask_words()),
                                   ~0U);
  matcher.fill_mask(words);
  Tokens tokens;
  for (std::size_t id = 0; id < words.size() * 32; ++id) {
    if ((words[id / 32] >> id % 32 & 1) != 0) tokens.push_back(static_cast<td::Token>(id));
  }
  return tokens;
}

inline bool allows(const td::Matcher& matcher, td::Token token) {
  const Tokens tokens = allowed(matcher);
  return std::binary_search(tokens.begin(), tokens.end(), token);
}

/// The tokens that `accept` would take, asked one by one.
inline Tokens acceptable(const td::Matcher& matcher) {
  Tokens tokens;
  for (td::Token token = 0; token < matcher.vocabulary().size(); ++token) {
    if (matcher.count_legal({&token, 1}) == 1) tokens.push_back(token);
  }
  return tokens;
}

inline std::string text_of(const td::Vocabulary& vocabulary, std::span<const td::Token> tokens) {
  std::string text;
  for (const td::Token token : tokens) text += vocabulary.bytes(token);
  return text;
}

inline Tokens longest_match(const td::Vocabulary& vocabulary, std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    td::Token best = -1;
    for (td::Token token = 0; token < vocabulary.size(); ++token) {
      const std::string_view bytes = vocabulary.bytes(token);
      if (bytes.size() > vocabulary.bytes(best).size() && text.starts_with(bytes)) best = token;
    }
    tokens.push_back(best);
    text.remove_prefix(best < 0 ? text.size() : vocabulary.bytes(best).size());
  }
  return tokens;
}

/// Byte by byte, for a `byte_vocabulary`.
inline bool feed(td::Matcher& matcher, std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [&](char byte) { return matcher.accept(static_cast<unsigned char>(byte)); });
}

inline bool matches(const td::Grammar& grammar, std::string_view text) {
  static const td::Vocabulary vocabulary = byte_vocabulary();
  td::Matcher matcher{grammar, vocabulary};
  return feed(matcher, text) && matcher.is_complete();
}

inline std::string times(std::string_view text, td::Count count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

/// Whether the call failed with this code, and a message that holds `words`.
template <class T>
bool fails(const td::Result<T>& result, td::ErrorCode code, std::string_view words = {}) {
  return !result && result.error().code() == code &&
         std::string_view{result.error().what()}.find(words) != std::string_view::npos;
}

inline constexpr std::string_view json_gbnf = R"gbnf(
root   ::= object
value  ::= object | array | string | number | "true" | "false" | "null"
object ::= "{" ws (member ("," ws member)*)? "}"
member ::= string ws ":" ws value ws
array  ::= "[" ws (value ws ("," ws value ws)*)? "]"
string ::= "\"" ([^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
number ::= "-"? ("0" | [1-9] [0-9]{0,15}) ("." [0-9]+)? ([eE] [-+]? [0-9]+)?
ws     ::= [ \t\n]{0,20}
)gbnf";

}  // namespace grammar_test
