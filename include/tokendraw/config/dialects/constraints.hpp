#pragma once

// The fields that ask for structured output or tool calls, as OpenAI and its followers write them.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline constexpr std::string_view any_object = R"({"type":"object"})";
inline constexpr std::string_view no_arguments =
    R"({"type":"object","additionalProperties":false})";

/// Two fields may give the same constraint, but not two different ones.
template <std::regular Constraint>
void constrain(const Field& field, std::type_identity_t<Constraint> given, Constraint& member) {
  if (given.empty()) return;
  if (!member.empty() && member != given)
    field.fail(ErrorCode::bad_config, "gives a second constraint on the output; choose one");
  member = std::move(given);
}

inline void read_schema(const Field& field, const AllowedRange& /*range*/, Config& config) {
  constrain(field, schema_in(field), config.json_schema);
}

inline void read_regex(const Field& field, const AllowedRange& /*range*/, Config& config) {
  // An empty member means no constraint, so the pattern of the empty text is spelled out.
  constrain(field, field.is("") ? "(?:)" : text_in(field), config.regex);
}

inline void constrain_by_grammar(const Field& field, std::string text, GrammarSyntax syntax,
                                 Config& config) {
  if (!text.empty()) config.grammar_syntax = syntax;
  constrain(field, std::move(text), config.grammar);
}

/// vLLM takes a grammar for Lark unless it has a `::=` outside its comments.
inline void read_vllm_grammar(const Field& field, const AllowedRange& /*range*/, Config& config) {
  std::string text = text_in(field);
  GrammarSyntax syntax = GrammarSyntax::lark;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (line.find("::=") < (std::min)(line.find('#'), line.find("//")))
      syntax = GrammarSyntax::ebnf;
    rest.remove_prefix((std::min)(line.size() + 1, rest.size()));
  }
  constrain_by_grammar(field, std::move(text), syntax, config);
}

inline void read_grammar(const Field& field, const AllowedRange& range, Config& config) {
  if (config.dialect == Dialect::vllm) return read_vllm_grammar(field, range, config);
  constrain_by_grammar(field, text_in(field), GrammarSyntax::gbnf, config);
}

/// A tag comes as JSON, or as a string that holds it.
inline void read_structural_tag(const Field& field, const AllowedRange& /*range*/, Config& config) {
  const Json& json = field.json();
  if (!json.is_string() && !json.is_object()) field.refuse("a structural tag");
  constrain_by_grammar(field, json.is_string() ? json.text() : write_json(json),
                       GrammarSyntax::structural_tag, config);
}

inline void read_choice(const Field& field, const AllowedRange& range, Config& config) {
  if (field.size() == 0) field.refuse("a list of at least one text");
  std::vector<std::string> labels;
  read(field, range, labels);
  constrain(field, std::move(labels), config.choice);
}

inline void read_json_object(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (flag_in(field)) constrain(field, std::string{any_object}, config.json_schema);
}

/// OpenAI's `response_format`, and the flat form of its Responses API, Anthropic and llama.cpp.
inline void read_format(const Field& format, const AllowedRange& range, Config& config) {
  static constexpr auto types =
      std::to_array<std::string_view>({"text", "json_object", "json_schema"});
  const Field type = format["type"];
  if (type.is("structural_tag")) return read_structural_tag(format, range, config);
  if (type.is("grammar")) return type.unsupported();
  if (!format || format.json().members().empty()) return;
  // Even plain text is a choice, which sets aside a constraint of the defaults.
  mark_given(config, "json_schema");
  if (one_of(type, types) == 0) return;
  const Field wrapper = format["json_schema"];
  const Field schema = wrapper ? wrapper["schema"] : format["schema"];
  if (schema || type.is("json_schema")) return read_schema(schema, range, config);
  if (config.json_schema.empty()) config.json_schema = any_object;
}

/// An object that holds a `format`.
inline void read_nested_format(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().is_object()) read_format(field["format"], range, config);
}

/// vLLM's `structured_outputs`.
inline void read_structured(const Field& field, const AllowedRange& /*range*/, Config& config) {
  static constexpr auto rules = std::to_array<Rule>({
      {"json", "", {}, read_schema},
      {"regex", "", {}, read_regex},
      {"grammar", "", {}, read_vllm_grammar},
      {"structural_tag", "", {}, read_structural_tag},
      {"choice", "", {}, read_choice},
      {"json_object", "", {}, read_json_object},
      {"disable_any_whitespace", "fixed_whitespace"},
      unsupported("whitespace_pattern"),
      unsupported("disable_additional_properties"),
  });
  RuleReader{field, config}.apply(rules);
  for (const JsonMember& member : field.json().members()) {
    bool known =
        member.key.find("backend") != std::string::npos || member.key == "disable_fallback";
    for (const Rule& rule : rules) known = known || rule.key == member.key;
    if (!known && !member.value.is_null()) return field[member.key].unsupported();
  }
}

inline void note_builtin_tool(const Field& tool, Config& config) {
  config.notes.push_back(concat(tool.path(), " has no effect: it is no function with a schema"));
}

/// Functions as OpenAI's chat, its Responses API or Anthropic lists them.
inline void read_tools(const Field& field, const AllowedRange& /*range*/, Config& config) {
  for (std::size_t at = 0; at < field.size(); ++at) {
    const Field tool = field.item(at);
    const Field type = tool["type"];
    if (type && !type.is("function") && !tool["input_schema"]) {
      note_builtin_tool(tool, config);
      continue;
    }
    const Field function = tool["function"] ? tool["function"] : tool;
    const Field schema = tool["input_schema"] ? tool["input_schema"] : function["parameters"];
    config.tools.push_back(
        {text_in(function["name"]), schema ? schema_in(schema) : std::string{no_arguments}});
  }
}

/// Drops the tools that `names` leaves out.
inline void keep_tools(const Field& field, const std::vector<std::string>& names, Config& config) {
  std::vector<Tool> kept;
  if (names.size() > max_names)
    return field.fail(ErrorCode::limit_exceeded, concat("names over ", max_names, " tools"));
  std::map<std::string_view, const Tool*> unkept;
  for (const Tool& tool : config.tools) unkept.emplace(tool.name, &tool);
  for (const std::string& name : names) {
    const auto found = unkept.find(name);
    if (found == unkept.end()) {
      return field.fail(ErrorCode::bad_config,
                        concat("names \"", shortened(name), "\", which is not among the tools"));
    }
    if (const Tool* tool = std::exchange(found->second, nullptr)) kept.push_back(*tool);
  }
  config.tools = std::move(kept);
}

inline std::string tool_name_in(const Field& choice) {
  return text_in(choice["function"] ? choice["function"]["name"] : choice["name"]);
}

inline void allow_one_call(Config& config) {
  config.parallel_tool_calls = false;
  mark_given(config, "parallel_tool_calls");
}

/// A mode, one function or a subset, in OpenAI's words or Anthropic's. The tools have been read.
inline void read_tool_choice(const Field& field, const AllowedRange& range, Config& config) {
  if (!field.json().is_object()) return read(field, range, config.tool_choice);
  if (flag_in(field["disable_parallel_tool_use"])) allow_one_call(config);
  const Field type = field["type"];
  if (type.is("allowed_tools")) {
    const Field subset = field["allowed_tools"] ? field["allowed_tools"] : field;
    const Field tools = subset["tools"];
    std::vector<std::string> names;
    for (std::size_t at = 0; at < tools.size(); ++at) names.push_back(tool_name_in(tools.item(at)));
    keep_tools(tools, names, config);
    read(subset["mode"], range, config.tool_choice);
  } else if (!type || type.is("function") || type.is("tool")) {
    keep_tools(field, {tool_name_in(field)}, config);
    config.tool_choice = ToolChoice::required;
    if (!type.is("tool")) allow_one_call(config);
  } else if (type.is("any")) {
    config.tool_choice = ToolChoice::required;
  } else if (type.is("auto") || type.is("none")) {
    read(type, range, config.tool_choice);
  } else {
    type.unsupported();
  }
}

inline constexpr auto constraint_rules = std::to_array<Rule>({
    {"json_schema", "", {}, read_schema},
    {"grammar", "", {}, read_grammar},
    {"regex", "", {}, read_regex},
    {"structured_outputs", "", {}, read_structured},
    {"guided_decoding", "", {}, read_structured},
    {"guided_json", "", {}, read_schema},
    {"guided_regex", "", {}, read_regex},
    {"guided_grammar", "", {}, read_vllm_grammar},
    {"structural_tag", "", {}, read_structural_tag},
    {"guided_choice", "", {}, read_choice},
    {"response_format", "", {}, read_format},
    {"output_format", "", {}, read_format},
    {"output_config", "", {}, read_nested_format},
    {"text", "", {}, read_nested_format},
    {"tools", "tools", {}, read_tools},
    {"functions", "tools", {}, read_tools},
    {"parallel_tool_calls"},
    {"tool_choice", "tool_choice", {}, read_tool_choice},
    {"function_call", "tool_choice", {}, read_tool_choice},
    unsupported("grammar_lazy"),
    unsupported("guided_whitespace_pattern"),
});

}  // namespace tokendraw::detail::configs
