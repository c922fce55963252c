#pragma once

// The fields that offer tools and choose among them, as OpenAI and Anthropic write them.

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/config/dialects/client_tools.hpp"
#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline constexpr std::string_view no_arguments =
    R"({"type":"object","additionalProperties":false})";

/// Chat requests wrap in a member what Responses requests write flat.
inline Field unwrapped(const Field& field, std::string_view wrapper) {
  return field[wrapper] ? field[wrapper] : field;
}

inline Tool function_in(const Field& tool) {
  const Field function = unwrapped(tool, "function");
  const Field schema = tool["input_schema"] ? tool["input_schema"] : function["parameters"];
  const bool is_strict = flag_in(function["strict"]) || flag_in(tool["strict"]);
  return {text_in(function["name"]), schema ? schema_in(schema) : std::string{no_arguments},
          is_strict ? ToolRules::strict : ToolRules::loose};
}

/// A schema's pattern that must match the whole string. Flags such as `(?i)` become its group's.
inline std::string anchored(std::string_view regex) {
  const std::size_t end = regex.find_first_not_of("imsux", 2);
  const bool has_flags = regex.starts_with("(?") && end < regex.size() && regex[end] == ')';
  if (!has_flags) return concat("^(?:", regex, ")$");
  return concat("^", regex.substr(0, end), ":", regex.substr(end + 1), ")$");
}

/// A custom tool takes one text, which becomes the argument `input`.
inline Tool custom_tool_in(const Field& tool) {
  static constexpr auto types = std::to_array<std::string_view>({"text", "grammar"});
  static constexpr auto syntaxes = std::to_array<std::string_view>({"regex", "lark"});
  const Field custom = unwrapped(tool, "custom");
  Tool result{text_in(custom["name"]), "", ToolRules::strict};
  Json input = Json::object();
  input.add("type", Json::string("string"));
  if (const Field format = custom["format"]; format && one_of(format["type"], types) == 1) {
    const Field grammar = unwrapped(format, "grammar");
    std::string definition = text_in(grammar["definition"]);
    if (one_of(grammar["syntax"], syntaxes) == 0) {
      input.add("pattern", Json::string(anchored(definition)));
    } else {
      if (definition.empty()) grammar["definition"].refuse("a Lark grammar");
      result.input_grammar = std::move(definition);
    }
  }
  result.schema = concat(R"({"type":"object","properties":{"input":)", write_json(input),
                         R"(},"required":["input"],"additionalProperties":false})");
  return result;
}

inline void note_hosted_tool(const Field& tool, Config& config) {
  config.notes.push_back(concat(tool.path(), " has no effect: it is no function with a schema"));
}

/// Adds any tool but a namespace, or notes that the model cannot call it here.
inline void add_tool(const Field& tool, Config& config) {
  const Field type = tool["type"];
  const std::string_view known = client_tool_schema(type.json().text());
  if (!type || type.is("function") || tool["input_schema"]) {
    config.tools.push_back(function_in(tool));
  } else if (type.is("custom")) {
    config.tools.push_back(custom_tool_in(tool));
  } else if (!known.empty()) {
    config.tools.push_back({text_in(tool["name"]), std::string{known}, ToolRules::loose});
  } else {
    note_hosted_tool(tool, config);
  }
}

/// A namespace's tool keeps its own name, unless another has it too: then it is `space.name`.
inline void read_tools(const Field& field, const AllowedRange& /*range*/, Config& config) {
  constexpr std::size_t longest_space = 256;  // It may be copied for each of its tools.
  std::vector<std::pair<std::size_t, std::string_view>> spaces;  // by the number of a tool
  for (std::size_t at = 0; at < field.size(); ++at) {
    const Field tool = field.item(at);
    if (!tool["type"].is("namespace")) {
      add_tool(tool, config);
      continue;
    }
    if (text_in(tool["name"]).size() > longest_space)
      tool["name"].refuse(concat("at most ", longest_space, " bytes long"));
    const Field members = tool["tools"];
    const std::size_t first = config.tools.size();
    for (std::size_t inner = 0; inner < members.size(); ++inner)
      add_tool(members.item(inner), config);
    for (std::size_t number = first; number < config.tools.size(); ++number)
      spaces.emplace_back(number, tool["name"].json().text());
  }
  if (spaces.empty()) return;
  std::map<std::string, Count> times_named;
  for (const Tool& tool : config.tools) ++times_named[tool.name];
  for (const auto& [number, space] : spaces) {
    std::string& name = config.tools[number].name;
    if (times_named[name] > 1) name = concat(space, ".", name);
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
  return text_in(unwrapped(unwrapped(choice, "function"), "custom")["name"]);
}

/// Whether an entry of `tool_choice` is a tool's name.
inline bool names_own_tool(const Field& choice) {
  const Field type = choice["type"];
  return !type || type.is("function") || type.is("custom") || type.is("tool");
}

inline void allow_one_call(Config& config) {
  set_flag(config, &Config::parallel_tool_calls, "parallel_tool_calls", false);
}

/// Hosted tools were left out of the list, and so they are of the subset.
inline void read_allowed_tools(const Field& subset, const AllowedRange& range, Config& config) {
  const Field tools = subset["tools"];
  std::vector<std::string> names;
  for (std::size_t at = 0; at < tools.size(); ++at) {
    const Field tool = tools.item(at);
    if (tool["type"].is("namespace")) tool["type"].refuse("function or custom: list its tools");
    if (names_own_tool(tool)) names.push_back(tool_name_in(tool));
  }
  keep_tools(tools, names, config);
  read(subset["mode"], range, config.tool_choice);
}

/// A mode, one function or a subset, in OpenAI's words or Anthropic's. The tools have been read.
inline void read_tool_choice(const Field& field, const AllowedRange& range, Config& config) {
  if (!field.json().is_object()) return read(field, range, config.tool_choice);
  if (flag_in(field["disable_parallel_tool_use"])) allow_one_call(config);
  const Field type = field["type"];
  if (type.is("allowed_tools")) {
    read_allowed_tools(unwrapped(field, "allowed_tools"), range, config);
  } else if (names_own_tool(field)) {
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

inline constexpr auto tool_rules = std::to_array<Rule>({
    {"tools", "tools", {}, read_tools},
    {"functions", "tools", {}, read_tools},
    {"parallel_tool_calls"},
    {"tool_choice", "tool_choice", {}, read_tool_choice},
    {"function_call", "tool_choice", {}, read_tool_choice},
});

}  // namespace tokendraw::detail::configs
