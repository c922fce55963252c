#pragma once

#include <string_view>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/syntax/tag_reader.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_structural_tag(std::string_view text,
                                                                  const GrammarLimits& limits,
                                                                  const JsonOptions& json) {
  Result<detail::PartMaker> maker = detail::PartMaker::make("structural_tag", text, limits);
  if (!maker) return maker.error();
  detail::SchemaParts schemas{*maker, json};
  const Result<detail::compose::Expr> expression = detail::TagReader{*maker, schemas}.read(text);
  if (!expression) return expression.error();
  return maker->finish(*expression);
}

}  // namespace tokendraw
