#pragma once

#include <string_view>
#include <utility>

#include "tokendraw/core/error.hpp"
#include "tokendraw/grammar/loaders/options.hpp"

namespace tokendraw {

/// `parse_tiktoken`, without exceptions.
Result<Vocabulary> try_parse_tiktoken(std::string_view text, VocabularyOptions options);

/// Reads the text of a `.tiktoken` file: lines of a token in base64 and its id. Stop ids and
/// special tokens come from the options, and may lie past the file's last id.
inline Vocabulary parse_tiktoken(std::string_view text, VocabularyOptions options) {
  return try_parse_tiktoken(text, std::move(options)).value();
}

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/tiktoken.hpp"
#endif
