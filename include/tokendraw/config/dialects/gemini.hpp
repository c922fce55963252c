#pragma once

// The body of a Gemini generateContent request, or its generationConfig alone.

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/dialects/constraints.hpp"
#include "tokendraw/config/dialects/gemini_schema.hpp"
#include "tokendraw/config/rules.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/text/ascii.hpp"

namespace tokendraw::detail::configs {

inline void read_gemini_schema(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (!field.json().is_object()) field.refuse("an object");
  constrain(field, write_json(from_gemini_schema(field, config)), config.json_schema);
}

inline void read_mime_type(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (field.is("application/json")) {
    if (config.json_schema.empty()) config.json_schema = "{}";
  } else if (field.is("text/x.enum")) {
    const Result<Json> schema = parse_json(
        config.json_schema, config.limits ? json_limits_of(config.limits) : JsonLimits{});
    if (!schema && schema.error().code() == ErrorCode::limit_exceeded)
      return field.fail(ErrorCode::limit_exceeded,
                        concat("has too large a schema: ", schema.error().what()));
    const Json* labels = schema ? schema->find("enum") : nullptr;
    if (labels == nullptr || labels->items().empty())
      return field.fail(ErrorCode::bad_config, "is text/x.enum, but no schema gives an enum");
    for (const Json& label : labels->items()) config.choice.push_back(label.text());
    config.json_schema.clear();
  } else if (field.is("text/plain")) {
    mark_given(config, "json_schema");  // It sets aside a constraint of the defaults.
  } else if (!text_in(field).empty()) {
    field.unsupported();
  }
}

inline void read_gemini_tools(const Field& field, const AllowedRange& /*range*/, Config& config) {
  // The API takes one tool in place of a list.
  const bool lone = field.json().is_object();
  for (std::size_t at = 0; at < (lone ? 1 : field.size()); ++at) {
    const Field tool = lone ? field : field.item(at);
    const Field functions = tool.in_either_case("function_declarations");
    if (!functions) note_builtin_tool(tool, config);
    for (std::size_t index = 0; index < functions.size(); ++index) {
      const Field function = functions.item(index);
      std::string schema{no_arguments};
      if (const Field own = function["parameters"])
        schema = write_json(from_gemini_schema(own, config));
      if (const Field plain = function.in_either_case("parameters_json_schema"))
        schema = schema_in(plain);
      config.tools.push_back({text_in(function["name"]), schema});
    }
  }
}

inline void read_tool_config(const Field& field, const AllowedRange& range, Config& config) {
  const Field calling = field.in_either_case("function_calling_config");
  std::vector<std::string> names;
  const Field allowed = calling.in_either_case("allowed_function_names");
  if (allowed) read(allowed, range, names);
  if (!names.empty()) keep_tools(allowed, names, config);

  const Field mode = calling["mode"];
  const std::string name = mode ? lower_case(text_in(mode)) : "auto";
  if (name == "any") {
    config.tool_choice = ToolChoice::required;
  } else if (name == "none") {
    config.tool_choice = ToolChoice::none;
  } else if (name != "auto" && name != "validated" && name != "mode_unspecified") {
    mode.refuse("one of AUTO, ANY, NONE, VALIDATED");
  }
}

inline void read_thinking_config(const Field& field, const AllowedRange& range, Config& config) {
  note_for_engine(field.in_either_case("thinking_budget"), range, config);
}

/// Each key may also be in camelCase.
inline constexpr auto gemini_rules = std::to_array<Rule>({
    {"temperature", "temperature", AllowedRange{0, 2}},
    {"top_k"},
    {"top_p"},
    {"frequency_penalty", "frequency_penalty", two_either_way},
    {"presence_penalty", "presence_penalty", two_either_way},
    {"seed", "seed", {}, read_signed_seed},
    {"stop_sequences", "stop", AllowedRange{.high = 5}, read_few_stops},
    {"candidate_count", "n"},
    {"max_output_tokens", "max_tokens"},
    {"response_logprobs", "logprobs"},
    {"logprobs", "top_logprobs", AllowedRange{0, 20}, read_top_logprobs},
    {"response_schema", "", {}, read_gemini_schema},
    {"response_json_schema", "", {}, read_schema},
    {"response_mime_type", "", {}, read_mime_type},
    {"tools", "tools", {}, read_gemini_tools},
    {"tool_config", "tool_choice", {}, read_tool_config},
    {"thinking_config", "", {}, read_thinking_config},
});

inline void set_gemini_defaults(Config& config) {
  move_stage(config, StageKind::temperature, StageKind::mirostat);
  config.parallel_tool_calls = true;
}

}  // namespace tokendraw::detail::configs
