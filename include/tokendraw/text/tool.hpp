#pragma once

// What a config and a grammar both say of tool calls.

#include <string>

namespace tokendraw {

/// How a tool's schema is read. `loose` and `strict` both close an object that declares properties
/// and is silent about others.
enum class ToolRules {
  inherited,  ///< As the options or the config around it say.
  loose,      ///< Keys come in any order, and what cannot be enforced is noted.
  strict,     ///< Keys keep the order that is asked for, and what cannot be enforced is refused.
};

/// A function that the model may call.
struct Tool {
  std::string name;                        ///< As a call spells it.
  std::string schema;                      ///< The JSON Schema of its arguments.
  ToolRules rules = ToolRules::inherited;  ///< For that schema.
  /// If not empty, a Lark grammar for the tool's one argument, the string `input`.
  std::string input_grammar{};
};

/// Whether the model has to call a tool.
enum class ToolChoice {
  automatic,  ///< Free text, which may end or go over to calls.
  required,   ///< Calls and nothing else.
  none,       ///< No call. It is for a `Config`: there is no grammar to build.
};

}  // namespace tokendraw
