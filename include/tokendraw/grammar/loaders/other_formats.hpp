#pragma once

// Names the format of a file that a loader has failed on, where it is another well-known one.

#include <cstddef>
#include <optional>
#include <string_view>

#include "tokendraw/core/error.hpp"

namespace tokendraw::detail {

/// Such a file is a protocol buffer that opens with its first piece: a tag and a size, then the tag
/// and size of the piece's text, that text, and the tag of its score.
inline bool is_sentencepiece_model(std::string_view file) {
  if (file.size() < 4 || file[0] != '\x0A' || file[2] != '\x0A') return false;
  const std::size_t score_at = std::size_t{4} + static_cast<unsigned char>(file[3]);
  return score_at < file.size() && file[score_at] == '\x15';
}

inline std::optional<Error> refuse_binary_format(std::string_view file) {
  if (is_sentencepiece_model(file)) {
    return Error{ErrorCode::unsupported,
                 "vocabulary: this is a SentencePiece .model file, which is not read; give the "
                 "model's tokenizer.json to parse_tokenizer_json"};
  }
  if (!file.starts_with("GGUF\x03") && !file.starts_with("GGUF\x02")) return std::nullopt;
  return Error{ErrorCode::unsupported,
               "vocabulary: this is a GGUF file; load it with llama.cpp, and call to_vocabulary"};
}

}  // namespace tokendraw::detail
