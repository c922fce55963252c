#pragma once

#include "tokendraw/grammar/schema/options.hpp"

namespace tokendraw::detail::schema {

/// The options for the schema of a tool that has these rules.
inline JsonOptions under_rules(JsonOptions options, ToolRules rules) {
  if (rules == ToolRules::inherited) return options;
  options.close_objects = true;
  options.lenient = rules == ToolRules::loose;
  if (rules == ToolRules::loose) options.key_order = KeyOrder::any;
  return options;
}

}  // namespace tokendraw::detail::schema
