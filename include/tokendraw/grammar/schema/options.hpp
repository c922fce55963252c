#pragma once

#include <string>

#include "tokendraw/core/token.hpp"
#include "tokendraw/text/tool.hpp"

namespace tokendraw {

/// A version of JSON Schema.
enum class SchemaDraft {
  detect,  ///< As `$schema` says. Without it, 2020-12, and draft 4's forms are read too.
  draft4,
  draft6,
  draft7,
  draft2019_09,
  draft2020_12,
};

/// The order of an object's keys. No key may come twice in either.
enum class KeyOrder {
  any,
  schema,  ///< Declared keys as the schema lists them, then the others.
};

/// What may stand between the parts of a JSON text. Nothing may stand before or after it.
enum class JsonWhitespace {
  compact,   ///< Nothing.
  fixed,     ///< Exactly one space after each `,` and `:`.
  flexible,  ///< Up to `JsonOptions::max_whitespace` bytes in each gap.
};

/// How a schema is read, and how its instances are written.
struct JsonOptions {
  SchemaDraft draft = SchemaDraft::detect;  ///< A named draft overrides `$schema`.
  KeyOrder key_order = KeyOrder::any;
  JsonWhitespace whitespace = JsonWhitespace::flexible;
  Count max_whitespace = 40;  ///< From 1 to 1,000.
  bool formats = true;        ///< False makes `format` an annotation.
  /// Goes on past a keyword that cannot be enforced, and lists it in `Grammar::notes()`.
  bool lenient = false;
};

/// How tool calls are written: `before`, `{"name": ..., "arguments": ...}`, `after`.
struct ToolCallOptions {
  ToolChoice choice = ToolChoice::required;
  std::string only{};   ///< If not empty, the one tool that must be called.
  Count max_calls = 1;  ///< At least 1.
  std::string before{};
  std::string after{};
  std::string separator = "\n";  ///< Between one call's `after` and the next one's `before`.
  std::string name_key = "name";
  std::string arguments_key = "arguments";
  JsonOptions json{};
};

}  // namespace tokendraw
