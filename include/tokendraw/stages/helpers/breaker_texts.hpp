#pragma once

// Turns the texts that end a repeat into DRY's breakers, which are runs of tokens.
//
// For the text "\n\n", a token that contains it is a breaker alone, and a token that ends in "\n"
// is one together with the tokens of the other "\n". It looks at each token of the vocabulary once.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/core/parameters.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

inline constexpr Count max_breaker_texts = 256;
inline constexpr Count max_breaker_bytes = 64;
/// Each text can give a breaker for thousands of tokens, so the result has a bound of its own.
inline constexpr Count max_breaker_tokens = 1 << 22;

/// A tokenizer: a function from a text to its tokens.
template <class Function>
concept TextEncoder = std::convertible_to<std::invoke_result_t<const Function&, std::string_view>,
                                          std::vector<Token>>;

/// Which bytes a text has, folded into 64 bits. A text holds another only if it has all its bits.
inline std::uint64_t byte_signature(std::string_view text) {
  std::uint64_t bits = 0;
  for (const char byte : text) bits |= std::uint64_t{1} << (static_cast<unsigned char>(byte) % 64U);
  return bits;
}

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

/// The texts of breakers, filed so that one look at a token finds all the breakers that it begins.
class BreakerTexts {
 public:
  template <TextEncoder Encode>
  void add(std::string_view text, const Encode& encode) {
    texts_.push_back({text, byte_signature(text)});
    for (std::size_t size = 1; size < text.size(); ++size) {
      std::vector<Token> tail = encode(text.substr(size));
      if (tail.empty()) continue;
      std::vector<SplitText>& splits = splits_[static_cast<unsigned char>(text[size - 1])];
      const auto longer = std::partition_point(
          splits.begin(), splits.end(), [&](const SplitText& split) { return split.size <= size; });
      splits.insert(longer, {text, size, std::move(tail)});
    }
  }

  /// Appends, in order and once each: the token alone if it contains a text, and the token with the
  /// rest of each other text in whose start it ends. Gives their tokens' number, repeats included.
  Count append_breakers(Token id, std::string_view word,
                        std::vector<std::vector<Token>>& breakers) const {
    if (word.empty()) return 0;
    const std::uint64_t signature = byte_signature(word);
    Count tokens = 0;
    for (const SignedText& text : texts_) {
      if ((text.signature & ~signature) == 0 && contains(word, text.bytes)) ++tokens;
    }
    if (tokens > 0) breakers.push_back({id});
    const bool contains_any = tokens > 0;
    const auto first_with_tail = std::ssize(breakers);
    for (const SplitText& split : splits_[static_cast<unsigned char>(word.back())]) {
      if (split.size > word.size()) break;
      if (!word.ends_with(split.text.substr(0, split.size))) continue;
      if (contains_any && contains(word, split.text)) continue;
      std::vector<Token>& breaker = breakers.emplace_back(split.tail.size() + 1, id);
      std::copy(split.tail.begin(), split.tail.end(), breaker.begin() + 1);
      tokens += std::ssize(split.tail) + 1;
    }
    std::sort(breakers.begin() + first_with_tail, breakers.end());
    breakers.erase(std::unique(breakers.begin() + first_with_tail, breakers.end()), breakers.end());
    return tokens;
  }

 private:
  struct SignedText {
    std::string_view bytes;
    std::uint64_t signature;
  };

  /// A text cut in two.
  struct SplitText {
    std::string_view text;
    std::size_t size;         ///< Of its start.
    std::vector<Token> tail;  ///< The rest.
  };

  static bool contains(std::string_view word, std::string_view text) {
    return word.find(text) != std::string_view::npos;
  }

  std::vector<SignedText> texts_;
  std::array<std::vector<SplitText>, 256> splits_;  ///< By the start's last byte, shortest first.
};

template <std::invocable<std::string_view> EncoderFor>
Result<std::vector<std::vector<Token>>> find_breakers(const Vocabulary& vocabulary,
                                                      const std::vector<std::string>& texts,
                                                      const EncoderFor& encoder_for) {
  if (std::ssize(texts) > max_breaker_texts) {
    return bad_parameter("the number of dry breakers", texts.size(),
                         concat("at most ", max_breaker_texts));
  }
  BreakerTexts filed;
  for (const std::string& text : texts) {
    const Status valid = check_range("the length of a dry breaker",
                                     static_cast<double>(text.size()), 1, max_breaker_bytes);
    if (!valid) return valid.error();
    filed.add(text, encoder_for(text));
  }
  std::vector<std::vector<Token>> breakers;
  Count tokens = 0;
  Token id = 0;
  for (const std::string_view word : spellings(vocabulary)) {
    tokens += filed.append_breakers(id++, word, breakers);
    if (tokens <= max_breaker_tokens) continue;
    return make_error(ErrorCode::limit_exceeded, "the dry breakers come to more than ",
                      max_breaker_tokens,
                      " tokens in this vocabulary; give fewer or shorter texts");
  }
  return breakers;
}

}  // namespace tokendraw::detail
