#pragma once

#include <string_view>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/schema/language.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_json_schema(std::string_view schema,
                                                               const JsonOptions& options) {
  detail::schema::Compiler compiler{options};
  const auto json = compiler.read(schema, "JSON Schema");
  if (!json) return json.error();
  const auto root = compiler.open(**json, "");
  if (!root) return root.error();
  return compiler.finish(compiler.expander.terms.of_subschema(*root));
}

}  // namespace tokendraw
