#pragma once

// Anthropic's tools that the client runs. A request names only their type, since the model knows
// their arguments. Each schema here takes what any version of its tool does.

#include <array>
#include <string_view>

namespace tokendraw::detail::configs {

struct ClientTool {
  std::string_view type;  ///< Before the date of a version.
  std::string_view schema;
};

inline constexpr auto client_tools = std::to_array<ClientTool>({
    {"bash_2", R"({"type":"object","minProperties":1,"properties":{)"
               R"("command":{"type":"string"},"restart":{"type":"boolean"}}})"},
    {"text_editor_2",
     R"({"type":"object","required":["command","path"],"properties":{)"
     R"("command":{"enum":["view","create","str_replace","insert","undo_edit"]},)"
     R"("path":{"type":"string"},"file_text":{"type":"string"},"old_str":{"type":"string"},)"
     R"("new_str":{"type":"string"},"insert_line":{"type":"integer"},)"
     R"("insert_text":{"type":"string"},"view_range":{"type":"array","items":{"type":"integer"}}}})"},
    {"memory_2",
     R"({"type":"object","required":["command"],"properties":{)"
     R"("command":{"enum":["view","create","str_replace","insert","delete","rename"]},)"
     R"("path":{"type":"string"},"file_text":{"type":"string"},"old_str":{"type":"string"},)"
     R"("new_str":{"type":"string"},"insert_line":{"type":"integer"},)"
     R"("insert_text":{"type":"string"},"view_range":{"type":"array","items":{"type":"integer"}},)"
     R"("old_path":{"type":"string"},"new_path":{"type":"string"}}})"},
    // Each version brings new actions, with arguments of their own.
    {"computer_2",
     R"({"type":"object","required":["action"],"additionalProperties":true,"properties":{)"
     R"("action":{"type":"string"},"text":{"type":"string"},)"
     R"("coordinate":{"type":"array","items":{"type":"integer"}}}})"},
});

/// Empty for a tool of another type.
inline std::string_view client_tool_schema(std::string_view type) {
  for (const ClientTool& tool : client_tools) {
    if (type.starts_with(tool.type)) return tool.schema;
  }
  return {};
}

}  // namespace tokendraw::detail::configs
