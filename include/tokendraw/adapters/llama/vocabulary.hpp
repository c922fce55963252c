#pragma once

#include <llama.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {
namespace detail {

/// A token's bytes, or a control token's name.
inline std::string llama_piece(const llama_vocab* vocab, Token id) {
  // Asked with no room, it answers with minus the size.
  const std::int32_t size = -llama_token_to_piece(vocab, id, nullptr, 0, 0, true);
  std::string piece(static_cast<std::size_t>(size), '\0');
  if (size > 0) llama_token_to_piece(vocab, id, piece.data(), size, 0, true);
  return piece;
}

/// llama.h has no call that tells, so a word that begins with a space is decoded by itself.
inline bool llama_drops_first_space(const llama_vocab* vocab, const Vocabulary& tokens) {
  for (Token id = 0; id < tokens.size(); ++id) {
    const std::string_view piece = tokens.bytes(id);
    if (piece.size() < 2 || piece[0] != ' ' || piece[1] < 'a' || piece[1] > 'z') continue;
    std::string text(piece.size(), '\0');
    const auto room = static_cast<std::int32_t>(text.size());
    return llama_detokenize(vocab, &id, 1, text.data(), room, false, false) == room - 1;
  }
  return false;
}

}  // namespace detail

/// A model's vocabulary. Its end-of-generation tokens are the stop ids; its control, unknown and
/// unused tokens are special, under their names.
inline Result<Vocabulary> try_to_vocabulary(const llama_vocab* vocab) {
  if (vocab == nullptr || llama_vocab_type(vocab) == LLAMA_VOCAB_TYPE_NONE)
    return Error{ErrorCode::bad_vocabulary, "the model has no vocabulary"};
  constexpr int no_text =
      LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN | LLAMA_TOKEN_ATTR_UNUSED;
  std::vector<std::string> tokens;
  std::vector<Token> stop_ids;
  std::vector<SpecialToken> named;
  for (Token id = 0; id < llama_vocab_n_tokens(vocab); ++id) {
    const std::string& piece = tokens.emplace_back(detail::llama_piece(vocab, id));
    if (llama_vocab_is_eog(vocab, id)) stop_ids.push_back(id);
    if ((llama_vocab_get_attr(vocab, id) & no_text) != 0 && !piece.empty())
      named.push_back({id, piece});
  }
  const Result<Vocabulary> made =
      Vocabulary::try_make(tokens, std::move(stop_ids), std::move(named));
  if (!made) return made.error();
  return made->with_first_space_dropped(detail::llama_drops_first_space(vocab, *made));
}

/// `try_to_vocabulary`, throwing its error.
inline Vocabulary to_vocabulary(const llama_vocab* vocab) {
  return try_to_vocabulary(vocab).value();
}

/// The tokens that the model's file says never to draw: for `BannedTokens` or
/// `Config::suppress_tokens`. None under a llama.cpp that cannot tell. It is a template because
/// llama.h states no version, and only a template can look for a declaration.
template <std::same_as<llama_vocab> Vocab>
std::vector<Token> suppressed_tokens([[maybe_unused]] const Vocab* vocab) {
  if constexpr (requires { llama_vocab_get_suppress_tokens(vocab, nullptr); }) {
    std::int32_t count = 0;
    const Token* ids = vocab != nullptr ? llama_vocab_get_suppress_tokens(vocab, &count) : nullptr;
    return {ids, ids + count};
  } else {
    return {};
  }
}

}  // namespace tokendraw
