#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/grammar/argument_style.hpp"

namespace tokendraw::detail {

/// XGrammar's style of this name, if it is one of our syntaxes other than JSON. XGrammar allows any
/// whitespace around an element, and these have a newline of padding wherever its models write one.
inline std::optional<ArgumentStyle> tag_style(std::string_view name) {
  constexpr ArgumentSyntax elements = ArgumentSyntax::elements;
  if (name == "gemma") return ArgumentStyle{ArgumentSyntax::gemma};
  if (name == "qwen_xml")
    return ArgumentStyle{elements, "\n<parameter=", ">\n", "\n</parameter>\n"};
  if (name == "minimax_xml")
    return ArgumentStyle{elements, "\n<parameter name=\"", "\">", "</parameter>\n"};
  if (name == "glm_xml")
    return ArgumentStyle{elements, "\n<arg_key>", "</arg_key>\n<arg_value>", "</arg_value>\n"};
  if (name != "deepseek_xml" && name != "deepseek_v4_1_xml") return std::nullopt;
  const std::string bar = "\xEF\xBD\x9C";  // U+FF5C
  const std::string tag = bar + "DSML" + bar + (name == "deepseek_xml" ? "" : " ") + "parameter";
  return ArgumentStyle{elements, "\n<" + tag + " name=\"", R"(" string="false">)",
                       "</" + tag + ">\n", R"(" string="true">)"};
}

}  // namespace tokendraw::detail
