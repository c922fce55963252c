#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "objects.hpp"
#include "options.hpp"

namespace tokendraw::python {
namespace {

/// The arguments have been read by now, so other threads may run.
template <std::copy_constructible... Parameters, std::copyable... Arguments>
Grammar build(Result<Grammar> (*factory)(Parameters...), const Arguments&... arguments) {
  return without_gil([&] { return factory(arguments...).value(); });
}

Grammar make_grammar_of(nb::handle kind_name, nb::handle source, nb::handle given) {
  const auto kind = take<std::string_view>(kind_name, "kind");
  Options options{{given, "the options"}};
  const auto limits = options.get<GrammarLimits>("limits");
  const auto json = options.get<JsonOptions>("json");
  const std::string name = concat("Grammar.", kind);
  const auto text = [&] { return take<std::string_view>(source, name); };
  const auto texts = [&] { return take<std::vector<std::string>>(source, name); };
  const auto part = [&] { return take<Grammar>(source, name); };
  const auto parts = [&] { return take<std::vector<Grammar>>(source, name); };

  if (kind == "regex") return build(Grammar::try_regex, text(), limits);
  if (kind == "choice") return build(Grammar::try_choice, texts(), limits);
  if (kind == "gbnf") return build(Grammar::try_gbnf, text(), limits);
  if (kind == "ebnf") return build(Grammar::try_ebnf, text(), limits);
  if (kind == "lark") return build(Grammar::try_lark, text(), limits, json);
  if (kind == "structural_tag") return build(Grammar::try_structural_tag, text(), limits, json);
  if (kind == "json_schema") return build(Grammar::try_json_schema, text(), json);
  if (kind == "arguments")
    return build(Grammar::try_arguments, text(), options.need<ArgumentStyle>("style"), json);
  if (kind == "tool_calls") {
    return build<std::string_view, const ToolCallOptions&>(
        Grammar::try_tool_calls, text(), options.get<ToolCallOptions>("tool_calls"));
  }
  if (kind == "literal") return build(Grammar::try_literal, text());
  if (kind == "token") return build(Grammar::try_token, take<Token>(source, name));
  if (kind == "text") {
    return build(Grammar::try_text,
                 TextOptions{texts(), options.get<std::optional<Count>>("max_tokens")});
  }
  if (kind == "sequence") return build(Grammar::try_sequence, parts());
  if (kind == "one_of") return build(Grammar::try_one_of, parts());
  if (kind == "repeat") {
    return build(Grammar::try_repeat, part(), options.get<Count>("min"),
                 options.get("max", unlimited));
  }
  if (kind == "capture")
    return build(Grammar::try_capture, options.need<std::string_view>("name"), part());
  Argument{kind_name, "kind"}.refuse("a factory of Grammar");
}

}  // namespace

void bind_grammars(nb::module_& module) {
  nb::class_<Grammar> type{module, "Grammar"};
  define(type, "notes", [](Grammar& self) { return to_python(self.notes()); });
  define(module, "make_grammar", make_grammar_of);
}

}  // namespace tokendraw::python
