#pragma once

#include <string_view>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/syntax/ebnf_reader.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_ebnf(std::string_view text,
                                                        const GrammarLimits& limits) {
  Result<detail::PartMaker> maker = detail::PartMaker::make("ebnf", text, limits);
  if (!maker) return maker.error();
  const Result<detail::compose::Expr> expression = detail::EbnfReader{text, *maker}.read();
  if (!expression) return expression.error();
  return maker->finish(*expression);
}

}  // namespace tokendraw
