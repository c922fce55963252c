#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/compose/tool_calls.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/schema/tool_call_compiler.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_tool_calls(const std::vector<Tool>& tools,
                                                              const ToolCallOptions& options) {
  const auto language = detail::schema::compile_tool_calls(tools, options);
  if (!language) return language.error();
  return Grammar{std::make_shared<detail::compose::ToolCallLanguage>(*language, options)};
}

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_tool_calls(std::string_view tools,
                                                              const ToolCallOptions& options) {
  const auto language = detail::schema::ToolCallCompiler::compile(tools, options);
  if (!language) return language.error();
  return Grammar{std::make_shared<detail::compose::ToolCallLanguage>(*language, options)};
}

}  // namespace tokendraw
