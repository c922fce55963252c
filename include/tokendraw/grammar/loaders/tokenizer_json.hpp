#pragma once

#include <string_view>
#include <utility>

#include "tokendraw/core/error.hpp"
#include "tokendraw/grammar/loaders/options.hpp"

namespace tokendraw {

/// `parse_tokenizer_json`, without exceptions.
Result<Vocabulary> try_parse_tokenizer_json(std::string_view text, VocabularyOptions options);

/// Reads the text of a Hugging Face `tokenizer.json`: byte-level BPE, SentencePiece-style BPE or
/// Unigram. Each token gets the bytes that it has in the middle of a text, so `▁` is a space.
/// It reads Mistral's `tekken.json` too.
inline Vocabulary parse_tokenizer_json(std::string_view text, VocabularyOptions options) {
  return try_parse_tokenizer_json(text, std::move(options)).value();
}

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/tokenizer_json.hpp"
#endif
