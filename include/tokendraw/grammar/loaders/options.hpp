#pragma once

#include <string>
#include <vector>

#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

/// What a tokenizer's file does not say.
struct VocabularyOptions {
  /// The tokens that end a text, as the model's `generation_config.json` lists them.
  std::vector<Token> stop_ids = {};
  /// More of them, by the name of a special token or the text of an ordinary one.
  std::vector<std::string> stop_tokens = {};
  /// Special tokens beside those of the file. A `.tiktoken` file has none.
  std::vector<SpecialToken> special_tokens = {};
};

}  // namespace tokendraw
