#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/loaders/other_formats.hpp"
#include "tokendraw/grammar/loaders/tiktoken.hpp"
#include "tokendraw/grammar/loaders/tiktoken_reader.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Vocabulary> try_parse_tiktoken(std::string_view text,
                                                            VocabularyOptions options) {
  detail::VocabularyBuilder builder;
  builder.may_add_stop_ids = true;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (const auto other = detail::refuse_binary_format(text)) return *other;
  if (text.starts_with('{')) {
    return Error{ErrorCode::bad_vocabulary,
                 "tiktoken: this is JSON; give a tokenizer.json or tekken.json to "
                 "parse_tokenizer_json"};
  }
  for (Count line = 1; !text.empty(); ++line) {
    const auto end = std::find_if(text.begin(), text.end(),
                                  [](char byte) { return byte == '\n' || byte == '\r'; });
    const std::string fault = detail::read_tiktoken_line({text.begin(), end}, builder);
    if (!fault.empty()) {
      return detail::make_error(ErrorCode::bad_vocabulary, "tiktoken, line ", line, ": ", fault);
    }
    text = {end, text.end()};
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
  if (builder.tokens.empty()) {
    return detail::make_error(ErrorCode::bad_vocabulary, "tiktoken: there are no tokens");
  }
  return std::move(builder).finish(std::move(options));
}

}  // namespace tokendraw
