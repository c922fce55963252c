#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tokendraw/core/parameters.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

namespace detail {

inline constexpr Count max_breaker_texts = 256;
inline constexpr Count max_breaker_bytes = 64;
/// Each text can give a breaker for thousands of tokens, so the result has a bound of its own.
inline constexpr Count max_breaker_tokens = 1 << 22;

/// A tokenizer: a function from a text to its tokens.
template <class Function>
concept TextEncoder = std::convertible_to<std::invoke_result_t<const Function&, std::string_view>,
                                          std::vector<Token>>;

/// Every token's bytes, with a special token's name in place of them.
inline std::vector<std::string_view> spellings(const Vocabulary& vocabulary) {
  std::vector<std::string_view> words;
  words.reserve(static_cast<std::size_t>(vocabulary.size()));
  for (Token id = 0; id < vocabulary.size(); ++id) words.push_back(vocabulary.bytes(id));
  for (const SpecialToken& special : vocabulary.special_tokens())
    words.begin()[special.id] = special.name;
  return words;
}

/// Takes the longest token that fits, again and again. Empty if the text cannot be spelled so.
inline std::vector<Token> encode_greedily(const std::vector<Token>& pieces,
                                          const Vocabulary& vocabulary, std::string_view text) {
  std::vector<Token> tokens;
  while (!text.empty()) {
    Token best = -1;
    for (const Token id : pieces) {
      const std::string_view word = vocabulary.bytes(id);
      if (word.size() > vocabulary.bytes(best).size() && text.starts_with(word)) best = id;
    }
    if (best < 0) return {};
    tokens.push_back(best);
    text.remove_prefix(vocabulary.bytes(best).size());
  }
  return tokens;
}

/// Adds each token that contains `text`, and each that ends in its start, followed by the rest.
/// The tokens come out of `room`, and it stops once that is negative.
template <TextEncoder Encode>
void add_breakers(const std::vector<std::string_view>& words, std::string_view text,
                  const Encode& encode, std::vector<std::vector<Token>>& breakers, Count& room) {
  std::vector<std::vector<Token>> tails(text.size());
  for (std::size_t split = 1; split < text.size(); ++split)
    tails[split] = encode(text.substr(split));
  for (std::size_t id = 0; id < words.size() && room >= 0; ++id) {
    const std::string_view word = words[id];
    if (word.find(text) != std::string_view::npos) {
      breakers.push_back({static_cast<Token>(id)});
      --room;
      continue;
    }
    for (std::size_t split = 1; split < text.size() && split <= word.size(); ++split) {
      if (tails[split].empty() || !word.ends_with(text.substr(0, split))) continue;
      std::vector<Token>& breaker =
          breakers.emplace_back(tails[split].size() + 1, static_cast<Token>(id));
      std::copy(tails[split].begin(), tails[split].end(), breaker.begin() + 1);
      room -= std::ssize(breaker);
    }
  }
}

template <std::invocable<std::string_view> EncoderFor>
Result<std::vector<std::vector<Token>>> find_breakers(const Vocabulary& vocabulary,
                                                      const std::vector<std::string>& texts,
                                                      const EncoderFor& encoder_for) {
  if (std::ssize(texts) > max_breaker_texts) {
    return bad_parameter("the number of dry breakers", texts.size(),
                         concat("at most ", max_breaker_texts));
  }
  const std::vector<std::string_view> words = spellings(vocabulary);
  std::vector<std::vector<Token>> breakers;
  Count room = max_breaker_tokens;
  for (const std::string& text : texts) {
    const Status valid = check_range("the length of a dry breaker",
                                     static_cast<double>(text.size()), 1, max_breaker_bytes);
    if (!valid) return valid.error();
    add_breakers(words, text, encoder_for(text), breakers, room);
    if (room < 0) {
      return make_error(ErrorCode::limit_exceeded, "the dry breakers come to more than ",
                        max_breaker_tokens,
                        " tokens in this vocabulary; give fewer or shorter texts");
    }
  }
  std::sort(breakers.begin(), breakers.end());
  breakers.erase(std::unique(breakers.begin(), breakers.end()), breakers.end());
  return breakers;
}

}  // namespace detail

/// `DryOptions::breakers` from texts: each token that contains one, and each token that ends in the
/// start of one, followed by the tokens that `encode` gives for the rest.
template <detail::TextEncoder Encode>
Result<std::vector<std::vector<Token>>> try_dry_breakers(const Vocabulary& vocabulary,
                                                         const std::vector<std::string>& texts,
                                                         const Encode& encode) {
  return detail::find_breakers(vocabulary, texts,
                               [&](std::string_view) -> const Encode& { return encode; });
}

/// Without a tokenizer, the rest of a text is spelled with the longest tokens that fit.
inline Result<std::vector<std::vector<Token>>> try_dry_breakers(
    const Vocabulary& vocabulary, const std::vector<std::string>& texts = {"\n", ":", "\"", "*"}) {
  return detail::find_breakers(vocabulary, texts, [&](std::string_view text) {
    std::vector<Token> pieces;
    for (Token id = 0; text.size() > 1 && id < vocabulary.size(); ++id) {
      if (text.find(vocabulary.bytes(id)) != std::string_view::npos) pieces.push_back(id);
    }
    return [&vocabulary, pieces](std::string_view rest) {
      return detail::encode_greedily(pieces, vocabulary, rest);
    };
  });
}

/// `try_dry_breakers`, throwing its error.
template <detail::TextEncoder Encode>
std::vector<std::vector<Token>> dry_breakers(const Vocabulary& vocabulary,
                                             const std::vector<std::string>& texts,
                                             const Encode& encode) {
  return try_dry_breakers(vocabulary, texts, encode).value();
}

/// `try_dry_breakers`, throwing its error.
inline std::vector<std::vector<Token>> dry_breakers(const Vocabulary& vocabulary,
                                                    const std::vector<std::string>& texts = {
                                                        "\n", ":", "\"", "*"}) {
  return try_dry_breakers(vocabulary, texts).value();
}

}  // namespace tokendraw
