#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/core/schema_limits.hpp"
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
  SchemaDraft draft = SchemaDraft::detect;               ///< A named draft overrides `$schema`.
  KeyOrder key_order = KeyOrder::any;                    ///< Of the keys of each object.
  JsonWhitespace whitespace = JsonWhitespace::flexible;  ///< Between the parts of the text.
  Count max_whitespace = 40;  ///< Bytes in one gap under `flexible`, from 1 to 1,000.
  bool formats = true;        ///< False makes `format` an annotation.
  /// Goes on past a keyword that cannot be enforced, and lists it in `Grammar::notes()`.
  bool lenient = false;
  SchemaLimits limits{};  ///< `RequestLimits::schema` suits a public server.
  /// Enforces Pydantic's formats `uuid1` to `uuid5`, which are otherwise only noted.
  bool uuid_versions = false;
  /// Lets OpenAPI's `"nullable": true` allow null, whatever the keywords beside it say.
  bool nullable = false;
  /// An object that declares properties, and is silent about others, may have no others.
  bool close_objects = false;
  /// A regex for each gap, such as `[ \n]{0,2}`, in place of `whitespace` and `max_whitespace`.
  /// It is borrowed until the grammar is built.
  std::optional<std::string_view> whitespace_pattern{};
};

/// How tool calls are written: `before`, `{"name": ..., "arguments": ...}`, `after`.
struct ToolCallOptions {
  ToolChoice choice = ToolChoice::required;  ///< Whether free text is allowed too.
  std::string only{};                        ///< If not empty, the one tool that must be called.
  Count max_calls = 1;                       ///< At least 1. The text may end after any call.
  std::string before{};  ///< The text before each call. Each text here has at most 4,096 bytes.
  std::string after{};   ///< The text after each call.
  std::string separator = "\n";   ///< Between one call's `after` and the next one's `before`.
  std::string name_key = "name";  ///< The key of the tool's name, which comes first.
  std::string arguments_key = "arguments";  ///< The key of its arguments.
  JsonOptions json{};                       ///< For the call and its arguments.
  bool trailing_separator = false;          ///< The last call may have a `separator` after it too.
};

}  // namespace tokendraw
