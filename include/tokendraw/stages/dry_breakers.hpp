#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/stages/helpers/breaker_texts.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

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
  std::vector<std::uint64_t> signatures;
  signatures.reserve(static_cast<std::size_t>(vocabulary.size()));
  for (Token id = 0; id < vocabulary.size(); ++id)
    signatures.push_back(detail::byte_signature(vocabulary.bytes(id)));
  return detail::find_breakers(vocabulary, texts, [&](std::string_view text) {
    const std::uint64_t absent = ~detail::byte_signature(text);
    std::vector<Token> pieces;
    for (Token id = 0; text.size() > 1 && id < vocabulary.size(); ++id) {
      if ((signatures.begin()[id] & absent) != 0 || vocabulary.bytes(id).empty()) continue;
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
