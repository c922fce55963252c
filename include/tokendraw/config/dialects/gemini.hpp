#pragma once

// The body of a Gemini generateContent or Interactions request, or its generationConfig alone.

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/dialects/constraints.hpp"
#include "tokendraw/config/dialects/gemini_schema.hpp"
#include "tokendraw/config/dialects/reasoning.hpp"
#include "tokendraw/config/dialects/tools.hpp"
#include "tokendraw/config/rules.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/text/ascii.hpp"

namespace tokendraw::detail::configs {

inline void read_gemini_schema(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (!field.json().is_object()) field.refuse("an object");
  constrain(field, write_json(from_gemini_schema(field, config)), config.json_schema);
}

inline void read_mime_type(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (field.is("application/json") || field.is("APPLICATION_JSON")) {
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
  } else if (field.is("text/plain") || field.is("TEXT_PLAIN")) {
    mark_given(config, "json_schema");  // It sets aside a constraint of the defaults.
  } else if (!text_in(field).empty()) {
    field.unsupported();
  }
}

inline void read_gemini_json_schema(const Field& field, const AllowedRange& /*range*/,
                                    Config& config) {
  constrain(field, gemini_json_schema_in(field, config), config.json_schema);
}

inline void read_text_format(const Field& text, const AllowedRange& range, Config& config) {
  mark_given(config, "json_schema");
  if (const Field schema = text["schema"]) read_gemini_json_schema(schema, range, config);
  if (const Field type = text.in_either_case("mime_type")) read_mime_type(type, range, config);
}

/// One medium's format: under the medium's name, or in an Interactions body with it as the `type`.
/// Older Interactions bodies have a bare schema here.
inline void read_medium_format(const Field& format, const AllowedRange& range, Config& config) {
  const Field type = format["type"];
  for (const std::string_view openai : {"json_object", "json_schema", "structural_tag"}) {
    if (type.is(openai)) return read_format(format, range, config);
  }
  bool names_medium = false;
  for (const std::string_view medium : {"text", "audio", "image", "video"}) {
    const Field own = type.is(medium) ? format : format[medium];
    if (!own) continue;
    names_medium = true;
    (medium == "text" ? read_text_format : note_for_engine)(own, range, config);
  }
  if (names_medium || format.json().size() == 0) return;
  const bool is_text = format["schema"] || format.in_either_case("mime_type");
  (is_text ? read_text_format : read_gemini_json_schema)(format, range, config);
}

/// The API takes one item in place of a list.
template <void (*read_item)(const Field&, const AllowedRange&, Config&)>
void read_one_or_list(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().is_object()) return read_item(field, range, config);
  for (std::size_t at = 0; at < field.size(); ++at) read_item(field.item(at), range, config);
}

inline void add_declaration(const Field& function, Config& config) {
  const bool was_ordered = std::exchange(config.schema_key_order, false);
  std::string schema{no_arguments};
  if (const Field own = function["parameters"])
    schema = write_json(from_gemini_schema(own, config));
  if (const Field plain = function.in_either_case("parameters_json_schema"))
    schema = gemini_json_schema_in(plain, config);
  // A `propertyOrdering` has set the flag again, and only a strict tool keeps an order.
  const ToolRules rules = config.schema_key_order ? ToolRules::strict : ToolRules::loose;
  config.schema_key_order = config.schema_key_order || was_ordered;
  config.tools.push_back({text_in(function["name"]), schema, rules});
}

inline void read_gemini_tool(const Field& tool, const AllowedRange& /*range*/, Config& config) {
  if (tool["type"]) return add_tool(tool, config);
  const Field functions = tool.in_either_case("function_declarations");
  if (!functions) note_hosted_tool(tool, config);
  for (std::size_t at = 0; at < functions.size(); ++at) add_declaration(functions.item(at), config);
}

inline void read_calling_mode(const Field& mode, const Field& allowed, Config& config) {
  std::vector<std::string> names;
  if (allowed) read(allowed, {}, names);
  if (!names.empty()) keep_tools(allowed, names, config);

  const std::string name = mode ? lower_case(text_in(mode)) : "auto";
  if (name == "any" || name == "required") {
    config.tool_choice = ToolChoice::required;
  } else if (name == "none") {
    config.tool_choice = ToolChoice::none;
  } else if (name != "auto" && name != "validated" && name != "mode_unspecified") {
    mode.refuse("one of AUTO, ANY, NONE, VALIDATED");
  }
}

inline void read_tool_config(const Field& field, const AllowedRange& /*range*/, Config& config) {
  const Field calling = field.in_either_case("function_calling_config");
  read_calling_mode(calling["mode"], calling.in_either_case("allowed_function_names"), config);
}

/// That of an Interactions body, or else OpenAI's.
inline void read_gemini_tool_choice(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().is_string()) return read_calling_mode(field, field.child(nullptr, ""), config);
  const Field subset = field.in_either_case("allowed_tools");
  if (!subset || field["type"]) return read_tool_choice(field, range, config);
  read_calling_mode(subset["mode"], subset["tools"], config);
}

inline void read_thinking_config(const Field& field, const AllowedRange& range, Config& config) {
  read_budget<BudgetKind::advice>(field.in_either_case("thinking_budget"), range, config);
  read_effort(field.in_either_case("thinking_level"), range, config);
}

inline void read_modalities(const Field& field, const AllowedRange& range, Config& config) {
  for (const Json& medium : field.json().items()) {
    if (lower_case(medium.text()) != "text") return note_for_engine(field, range, config);
  }
}

/// Read before all else, since an Interactions body chooses among them in its generation config.
inline constexpr auto gemini_tool_rules =
    std::to_array<Rule>({{"tools", "tools", {}, read_one_or_list<read_gemini_tool>}});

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
    {"response_json_schema", "", {}, read_gemini_json_schema},
    {"response_format", "", {}, read_one_or_list<read_medium_format>},
    {"response_mime_type", "", {}, read_mime_type},
    gemini_tool_rules[0],
    {"tool_config", "tool_choice", {}, read_tool_config},
    {"tool_choice", "tool_choice", {}, read_gemini_tool_choice},
    {"thinking_config", "", {}, read_thinking_config},
    {"thinking_level", "", {}, read_effort},
    {"response_modalities", "", {}, read_modalities},
});

inline void set_gemini_defaults(Config& config) {
  move_stage(config, StageKind::temperature, StageKind::mirostat);
  config.parallel_tool_calls = true;
}

}  // namespace tokendraw::detail::configs
