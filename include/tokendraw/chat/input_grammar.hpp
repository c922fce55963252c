#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tokendraw/chat/quoted_language.hpp"
#include "tokendraw/grammar/argument_style.hpp"
#include "tokendraw/grammar/compose.hpp"

namespace tokendraw::detail::chat {

/// The arguments of a tool that takes one string, `input`, which is a text of the grammar. The
/// padding around a raw string must be there, so that none of the string is taken for it.
inline Result<Grammar> input_arguments(const Grammar& input, const ArgumentStyle& style) {
  const auto between = [](std::string_view before, const Grammar& text,
                          std::string_view after) -> Result<Grammar> {
    Result<Grammar> first = Grammar::try_literal(before);
    Result<Grammar> last = Grammar::try_literal(after);
    if (!first || !last) return first ? last : first;
    return Grammar::try_sequence({*first, text, *last});
  };
  const Grammar quoted =
      GrammarAccess::make(std::make_shared<QuotedLanguage>(GrammarAccess::language(input)));
  switch (style.syntax) {
    case ArgumentSyntax::json: return between(R"({"input": ")", quoted, R"("})");
    case ArgumentSyntax::python: return between(R"(input=")", quoted, R"(")");
    case ArgumentSyntax::gemma: return between(R"({input:<|"|>)", input, R"(<|"|>})");
    case ArgumentSyntax::elements: break;
  }
  const std::string& after_key =
      style.after_string_key.empty() ? style.after_key : style.after_string_key;
  return between(style.before_key + "input" + after_key, input, style.after_value);
}

}  // namespace tokendraw::detail::chat
