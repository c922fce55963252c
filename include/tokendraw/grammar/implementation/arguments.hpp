#pragma once

#include <string_view>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/arguments/compiler.hpp"
#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_arguments(std::string_view schema,
                                                             const ArgumentStyle& style,
                                                             const JsonOptions& options) {
  const auto language = detail::arguments::ArgumentCompiler{style, options}.compile(schema);
  if (!language) return language.error();
  return Grammar{*language};
}

}  // namespace tokendraw
