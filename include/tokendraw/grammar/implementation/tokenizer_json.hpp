#pragma once

#include <string_view>
#include <utility>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/loaders/other_formats.hpp"
#include "tokendraw/grammar/loaders/tekken_reader.hpp"
#include "tokendraw/grammar/loaders/tokenizer_json.hpp"
#include "tokendraw/grammar/loaders/tokenizer_reader.hpp"
#include "tokendraw/json/parse.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Vocabulary> try_parse_tokenizer_json(std::string_view text,
                                                                  VocabularyOptions options) {
  const Result<detail::Json> file = detail::parse_json(text);
  if (!file) {
    if (const auto other = detail::refuse_binary_format(text)) return *other;
    return detail::make_error(file.error().code(), "tokenizer.json: ", file.error().what());
  }
  if (detail::TekkenReader::recognises(*file))
    return detail::TekkenReader{}.read(*file, std::move(options));
  return detail::TokenizerReader{}.read(*file, std::move(options));
}

}  // namespace tokendraw
