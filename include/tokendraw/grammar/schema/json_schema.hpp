#pragma once

#include <string_view>

#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/schema/language.hpp"

namespace tokendraw {

template <class>
Result<Grammar> Grammar::try_json_schema(std::string_view schema, const JsonOptions& options) {
  detail::schema::Compiler<> compiler{options};
  const auto json = compiler.read(schema, "JSON Schema");
  if (!json) return json.error();
  const auto root = compiler.open(**json, "");
  if (!root) return root.error();
  return compiler.finish(compiler.expander.terms.of_subschema(*root));
}

template <class>
Grammar Grammar::json_schema(std::string_view schema, const JsonOptions& options) {
  return try_json_schema(schema, options).value();
}

template <class>
Result<Grammar> Grammar::try_json(const JsonOptions& options) {
  return try_json_schema("true", options);
}

template <class>
Grammar Grammar::json(const JsonOptions& options) {
  return try_json(options).value();
}

}  // namespace tokendraw
