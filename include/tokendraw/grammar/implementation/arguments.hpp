#pragma once

#include <string_view>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/arguments/compiler.hpp"
#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_arguments(std::string_view schema,
                                                             const ArgumentStyle& style,
                                                             const JsonOptions& options) {
  detail::schema::SchemaCompiler compiler{detail::arguments::options_for(style, options)};
  const auto language = detail::arguments::compile(compiler, schema, style);
  if (!language) return language.error();
  return Grammar{*language};
}

}  // namespace tokendraw
