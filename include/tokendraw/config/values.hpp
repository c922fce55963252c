#pragma once

// Each type of a Config's members, read from JSON and written to it.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tokendraw/config/config.hpp"
#include "tokendraw/config/field.hpp"
#include "tokendraw/config/range.hpp"
#include "tokendraw/json/write.hpp"

namespace tokendraw::detail::configs {

using Names = std::span<const std::string_view>;

inline Names names_of(StageKind /*type*/) {
  static constexpr auto names = std::to_array<std::string_view>({"guidance",
                                                                 "logit_bias",
                                                                 "sequence_bias",
                                                                 "repetition_penalty",
                                                                 "frequency_penalty",
                                                                 "presence_penalty",
                                                                 "dry",
                                                                 "stop_boost",
                                                                 "temperature",
                                                                 "top_n_sigma",
                                                                 "top_h",
                                                                 "top_k",
                                                                 "top_p",
                                                                 "min_p",
                                                                 "typical",
                                                                 "epsilon",
                                                                 "eta",
                                                                 "xtc",
                                                                 "mirostat",
                                                                 "adaptive_p"});
  return names;
}

inline Names names_of(LogprobKind /*type*/) {
  static constexpr auto names = std::to_array<std::string_view>({"raw", "tempered", "final"});
  return names;
}

inline Names names_of(ToolChoice /*type*/) {
  static constexpr auto names = std::to_array<std::string_view>({"auto", "required", "none"});
  return names;
}

inline Names names_of(EarlyStopping /*type*/) {
  static constexpr auto names =
      std::to_array<std::string_view>({"heuristic", "when_full", "never"});
  return names;
}

inline Names names_of(DrawRule /*type*/) {
  static constexpr auto names = std::to_array<std::string_view>({"cumulative", "race"});
  return names;
}

inline Names names_of(GrammarSyntax /*type*/) {
  static constexpr auto names =
      std::to_array<std::string_view>({"gbnf", "ebnf", "lark", "structural_tag"});
  return names;
}

inline Names names_of(ToolRules /*type*/) {
  static constexpr auto names = std::to_array<std::string_view>({"inherited", "loose", "strict"});
  return names;
}

inline Names names_of(TriggerKind /*type*/) {
  static constexpr auto names =
      std::to_array<std::string_view>({"word", "token", "pattern", "pattern_full"});
  return names;
}

template <class T>
concept Named = std::is_enum_v<T>;

template <Named T>
std::string_view name_of(T value) {
  const auto index = static_cast<std::size_t>(value);
  return index < names_of(value).size() ? names_of(value)[index] : "unknown";
}

/// The place of the field's text among `names`; 0, with an error, if it has none.
inline std::size_t one_of(const Field& field, Names names) {
  std::string all;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (field.is(names[at])) return at;
    all += concat(at == 0 ? "" : ", ", names[at]);
  }
  field.refuse(concat("one of ", all));
  return 0;
}

/// True if the field holds a number that means "off".
inline bool means_off(const Field& field, const AllowedRange& range) {
  const std::optional<double> number = field.json().to_double();
  if (!number) return false;
  if (*number > range.high) return range.above == Beyond::off;
  return *number < range.low &&
         (range.below == Beyond::off || (range.below == Beyond::minus_one && *number == -1));
}

inline double number_in(const Field& field, const AllowedRange& range,
                        std::string_view noun = "a number") {
  if (const std::optional<double> number = field.json().to_double()) {
    if (*number >= range.low && *number <= range.high) return *number;
    if (*number < range.low && range.below == Beyond::clamp) return range.low;
    if (*number > range.high && range.above == Beyond::clamp) return range.high;
  }
  field.refuse(range.text(noun));
  return 0;
}

inline void read(const Field& field, const AllowedRange& range, double& value) {
  value = number_in(field, range);
}

inline void read(const Field& field, const AllowedRange& range, Count& value) {
  const std::optional<Count> whole =
      field.is("unlimited") && range.high == no_bound ? unlimited : field.json().to_int64();
  if (!whole) return field.refuse(range.text("a whole number"));
  value = *whole;
  if (field.json().is_number()) number_in(field, range, "a whole number");
}

inline void read(const Field& field, const AllowedRange& /*range*/, std::uint64_t& value) {
  const std::optional<std::uint64_t> whole = field.json().to_uint64();
  if (!whole) return field.refuse("a whole number from 0 to 2^64 - 1");
  value = *whole;
}

inline void read(const Field& field, const AllowedRange& /*range*/, Token& value) {
  const std::optional<Count> id = field.json().to_int64();
  if (!id || *id < 0 || *id > max_token_id)
    return field.refuse(concat("a token id from 0 to ", max_token_id));
  value = static_cast<Token>(*id);
}

inline void read(const Field& field, const AllowedRange& /*range*/, bool& value) {
  if (!field.json().is_bool()) field.refuse("true or false");
  value = field.json().is_true();
}

inline void read(const Field& field, const AllowedRange& /*range*/, std::string& value) {
  if (!field.json().is_string()) field.refuse("a string");
  value = field.json().text();
}

template <Named T>
void read(const Field& field, const AllowedRange& /*range*/, T& value) {
  value = static_cast<T>(one_of(field, names_of(value)));
}

/// False if the field is absent.
inline bool flag_in(const Field& field) {
  bool value = false;
  if (field) read(field, {}, value);
  return value;
}

inline std::string text_in(const Field& field) {
  std::string text;
  read(field, {}, text);
  return text;
}

/// A schema comes as JSON, or as a string that holds it.
inline std::string schema_in(const Field& field) {
  const Json& json = field.json();
  if (json.is_string()) return json.text();
  if (!json.is_object() && !json.is_bool()) field.refuse("a JSON Schema");
  return write_json(json);
}

/// JSON has no infinity, so a ban is `false`.
inline double bias_in(const Field& field, const AllowedRange& range) {
  return field.json().is_false() ? -infinity : number_in(field, range, "false or a number");
}

inline bool is_pair(const Field& field, std::string_view shape) {
  if (field.json().items().size() != 2) field.refuse(shape);
  return static_cast<bool>(field);
}

inline void read(const Field& field, const AllowedRange& range, TokenBias& value) {
  if (!is_pair(field, "a pair, [id, bias]")) return;
  read(field.item(0), range, value.id);
  value.bias = bias_in(field.item(1), range);
}

inline void read(const Field& field, const AllowedRange& range, TextBias& value) {
  if (is_pair(field, "a pair, [text, bias]"))
    value = {text_in(field.item(0)), bias_in(field.item(1), range)};
}

inline void read(const Field& field, const AllowedRange& range, Tool& value) {
  value = {text_in(field["name"]), schema_in(field["schema"])};
  if (const Field rules = field["rules"]) read(rules, range, value.rules);
  if (const Field grammar = field["input_grammar"]) value.input_grammar = text_in(grammar);
}

inline void read(const Field& field, const AllowedRange& range, GrammarTrigger& value) {
  read(field["kind"], range, value.kind);
  if (value.kind == TriggerKind::token) return read(field["token"], range, value.token);
  value.text = text_in(field["text"]);
  if (value.text.empty()) field["text"].refuse("a text of at least one byte");
}

inline void read(const Field& field, const AllowedRange& range, BiasedSequence& value);

/// A lone id or text stands for a list of one.
template <std::semiregular T>
void read(const Field& field, const AllowedRange& range, std::vector<T>& values) {
  const bool lone = (std::same_as<T, Token> && field.json().is_number()) ||
                    (std::same_as<T, std::string> && field.json().is_string());
  if (field.is_null()) field.refuse("an array");
  values = std::vector<T>(lone ? 1 : field.size());
  for (std::size_t at = 0; at < values.size() && field; ++at) {
    read(lone ? field : field.item(at), range, values[at]);
    if constexpr (std::same_as<T, std::vector<Token>>) {
      if (values[at].empty()) field.item(at).refuse("a list of at least one id");
    }
  }
}

inline void read(const Field& field, const AllowedRange& range, BiasedSequence& value) {
  if (!is_pair(field, "a pair, [[ids], bias]")) return;
  read(field.item(0), range, value.tokens);
  if (value.tokens.empty()) field.item(0).refuse("a list of at least one id");
  value.bias = bias_in(field.item(1), range);
}

template <std::regular T>
void read(const Field& field, const AllowedRange& range, std::optional<T>& value) {
  value.reset();
  if (field) read(field, range, value.emplace());
}

inline Json write(bool value) { return Json::boolean(value); }
inline Json write(double value) { return Json::number(value); }
inline Json write(Token value) { return Json::number(value); }
inline Json write(std::uint64_t value) { return Json::number(value); }
inline Json write(const std::string& value) { return Json::string(value); }
inline Json write(Named auto value) { return Json::string(std::string{name_of(value)}); }

inline Json write(Count value) {
  return value == unlimited ? Json::string("unlimited") : Json::number(value);
}

inline Json biased(Json subject, double bias) {
  Json pair = Json::array();
  pair.push(std::move(subject));
  pair.push(bias == -infinity ? Json::boolean(false) : Json::number(bias));
  return pair;
}

inline Json write(const TokenBias& value) { return biased(write(value.id), value.bias); }
inline Json write(const TextBias& value) { return biased(write(value.text), value.bias); }
inline Json write(const BiasedSequence& value);

inline Json write(const Tool& value) {
  Json tool = Json::object();
  tool.add("name", write(value.name));
  tool.add("schema", write(value.schema));
  if (value.rules != ToolRules::inherited) tool.add("rules", write(value.rules));
  if (!value.input_grammar.empty()) tool.add("input_grammar", write(value.input_grammar));
  return tool;
}

inline Json write(const GrammarTrigger& value) {
  Json trigger = Json::object();
  trigger.add("kind", write(value.kind));
  if (value.kind == TriggerKind::token) {
    trigger.add("token", write(value.token));
  } else {
    trigger.add("text", write(value.text));
  }
  return trigger;
}

template <std::semiregular T>
Json write(const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) list.push(write(value));
  return list;
}

inline Json write(const BiasedSequence& value) { return biased(write(value.tokens), value.bias); }

template <std::regular T>
Json write(const std::optional<T>& value) {
  return value ? write(*value) : Json{};
}

}  // namespace tokendraw::detail::configs
