#pragma once

#include <string_view>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/arguments/compiler.hpp"
#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_arguments(std::string_view schema,
                                                             const ArgumentStyle& style,
                                                             const JsonOptions& options) {
  const auto language =
      detail::schema::compile_with(detail::arguments::options_for(style, options),
                                   [&](detail::schema::SchemaCompiler& compiler) {
                                     return detail::arguments::compile(compiler, schema, style);
                                   });
  if (!language) return language.error();
  return Grammar{*language};
}

}  // namespace tokendraw
