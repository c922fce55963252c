#pragma once

#include <string_view>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/syntax/lark_reader.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_lark(std::string_view text,
                                                        const GrammarLimits& limits,
                                                        const JsonOptions& json) {
  Result<detail::PartMaker> maker = detail::PartMaker::make("lark", text, limits);
  if (!maker) return maker.error();
  detail::SchemaParts schemas{*maker, json};
  const Result<detail::compose::Expr> expression = detail::LarkReader::read(text, *maker, schemas);
  if (!expression) return expression.error();
  return maker->finish(*expression);
}

}  // namespace tokendraw
