#pragma once

// What a config and a grammar both say of tool calls.

#include <string>

namespace tokendraw {

/// A function that the model may call.
struct Tool {
  std::string name;    ///< As a call spells it.
  std::string schema;  ///< The JSON Schema of its arguments.
};

/// Whether the model has to call a tool.
enum class ToolChoice {
  automatic,  ///< Free text, which may end or go over to calls.
  required,   ///< Calls and nothing else.
  none,       ///< No call. It is for a `Config`: there is no grammar to build.
};

}  // namespace tokendraw
