#pragma once

// The fields that ask for structured output, as OpenAI and its followers write them.

#include <algorithm>
#include <array>
#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline constexpr std::string_view any_object = R"({"type":"object"})";

/// Two fields may give the same constraint, but not two different ones.
template <std::regular Constraint>
void constrain(const Field& field, std::type_identity_t<Constraint> given, Constraint& member) {
  if (given.empty()) return;
  if (!member.empty() && member != given)
    field.fail(ErrorCode::bad_config, "gives a second constraint on the output; choose one");
  member = std::move(given);
}

inline void read_schema(const Field& field, const AllowedRange& /*range*/, Config& config) {
  std::string schema = schema_in(field);
  if (schema == "{}" && config.dialect == Dialect::llama_cpp) schema = any_object;
  constrain(field, std::move(schema), config.json_schema);
}

inline void read_regex(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (field.is("") && config.dialect == Dialect::sglang) return;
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

inline void read_ebnf(const Field& field, const AllowedRange& /*range*/, Config& config) {
  constrain_by_grammar(field, text_in(field), GrammarSyntax::ebnf, config);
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
  if (const Field strict = wrapper ? wrapper["strict"] : format["strict"]) {
    set_flag(config, &Config::lenient_schema, "lenient_schema", !flag_in(strict));
    if (flag_in(strict)) set_flag(config, &Config::close_objects, "close_objects", true);
  }
  if (schema) return read_schema(schema, range, config);
  if (config.json_schema.empty()) config.json_schema = any_object;
}

/// Ollama's `format`: a schema, or a word for any object.
inline void read_bare_format(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().is_object()) return read_schema(field, range, config);
  if (field.is("json")) return constrain(field, std::string{any_object}, config.json_schema);
  if (!field.is("")) field.refuse("\"json\" or a JSON Schema");
}

/// An object that holds a `format`, beside hints that only a prompt can pass on.
inline void read_nested_format(const Field& field, const AllowedRange& range, Config& config) {
  if (!field.json().is_object()) return;
  read_format(field["format"], range, config);
  for (const std::string_view hint : {"effort", "task_budget", "verbosity"})
    note_for_engine(field[hint], range, config);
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
      {"whitespace_pattern"},
      {"disable_additional_properties", "close_objects"},
  });
  RuleReader{field, config}.apply(rules);
  for (const JsonMember& member : field.json().members()) {
    bool known =
        member.key.find("backend") != std::string::npos || member.key == "disable_fallback";
    for (const Rule& rule : rules) known = known || rule.key == member.key;
    if (!known && !member.value.is_null()) return field[member.key].unsupported();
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
    {"ebnf", "", {}, read_ebnf},
    {"format", "", {}, read_bare_format},
    {"guided_whitespace_pattern", "whitespace_pattern"},
});

}  // namespace tokendraw::detail::configs
