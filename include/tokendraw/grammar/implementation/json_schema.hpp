#pragma once

#include <string_view>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/schema/compiler.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_json_schema(std::string_view schema,
                                                               const JsonOptions& options) {
  const auto language = detail::schema::compile_schema(schema, options);
  if (!language) return language.error();
  return Grammar{*language};
}

}  // namespace tokendraw
