#pragma once

// Gemini's own schema type, a part of OpenAPI, and its reading of JSON Schema, as JSON Schema.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/config/settings.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/text/ascii.hpp"

namespace tokendraw::detail::configs {

using SchemaTranslation = Json (*)(const Field& schema, Config& config);

inline Json from_gemini_schema(const Field& schema, Config& config);

/// The properties, with those that `propertyOrdering` names first.
inline Json gemini_properties(const Field& schema, const Field& properties,
                              SchemaTranslation translate, Config& config) {
  if (!properties.json().is_object()) properties.refuse("an object");
  std::vector<std::string> first;
  if (const Field ordering = schema.in_either_case("property_ordering")) {
    if (ordering.size() > max_names)
      ordering.fail(ErrorCode::limit_exceeded, concat("has over ", max_names, " names"));
    read(ordering, {}, first);
    config.schema_key_order = true;
    mark_given(config, "schema_key_order");
  }
  Json result = Json::object();
  const auto add = [&](const std::string& key, const Json* value) {
    result.add(key, translate(properties.child(value, key), config));
  };
  std::map<std::string_view, const Json*> named;
  for (const std::string& key : first) named[key] = nullptr;
  std::vector<const JsonMember*> others;
  for (const JsonMember& member : properties.json().members()) {
    if (const auto found = named.find(member.key); found != named.end()) {
      found->second = &member.value;
    } else {
      others.push_back(&member);
    }
  }
  for (const std::string& key : first) {
    if (const Json* value = std::exchange(named[key], nullptr)) add(key, value);
  }
  for (const JsonMember* member : others) add(member->key, &member->value);
  return result;
}

/// Protocol buffers write 64-bit counts as strings, and so does Gemini the values of any enum.
inline Json unquoted_number(const Json& value) {
  if (!value.is_string()) return value;
  const Result<Json> inner = parse_json(value.text(), {.values = 1});
  return inner && inner->is_number() ? *inner : value;
}

inline Json each_member(const Field& schemas, SchemaTranslation translate, Config& config) {
  Json result = Json::object();
  for (const JsonMember& member : schemas.json().members())
    result.add(member.key, translate(schemas.child(&member.value, member.key), config));
  return result;
}

inline Json gemini_keyword(const Field& schema, std::string_view key, const Field& value,
                           Config& config) {
  const Json& json = value.json();
  if (key == "type" && json.is_string()) return Json::string(lower_case(json.text()));
  if (key == "properties") return gemini_properties(schema, value, from_gemini_schema, config);
  if (key == "items" || key == "additionalProperties") return from_gemini_schema(value, config);
  if (key.starts_with("min") || key.starts_with("max")) return unquoted_number(json);
  if (key == "$defs") return each_member(value, from_gemini_schema, config);
  if (key == "$ref" && json.text().starts_with("#/defs/"))
    return Json::string(concat("#/$", json.text().substr(2)));
  const std::string type = key == "enum" ? lower_case(schema["type"].json().text()) : "";
  if (key != "anyOf" && type != "integer" && type != "number") return json;
  Json list = Json::array();
  for (std::size_t at = 0; at < value.size(); ++at) {
    const Field item = value.item(at);
    list.push(key == "enum" ? unquoted_number(item.json()) : from_gemini_schema(item, config));
  }
  return list;
}

inline Json from_gemini_schema(const Field& schema, Config& config) {
  if (!schema || !schema.json().is_object()) return schema.json();
  Json result = Json::object();
  for (const JsonMember& member : schema.json().members()) {
    std::string key = camel_case(member.key);
    if (key == "defs" || key == "ref") key.insert(0, 1, '$');
    const Field value = schema.child(&member.value, member.key);
    if (!value || key == "nullable" || key == "propertyOrdering") continue;
    if (key == "format" && value.is("enum")) continue;
    if (key == "type" && lower_case(value.json().text()) == "type_unspecified") continue;
    Json converted = gemini_keyword(schema, key, value, config);
    result.add(std::move(key), std::move(converted));
  }
  if (!flag_in(schema["nullable"])) return result;
  Json either = Json::object();
  Json& branches = either.add("anyOf", Json::array());
  branches.push(std::move(result));
  branches.push(Json::object()).add("type", Json::string("null"));
  return either;
}

inline Json from_gemini_json_schema(const Field& schema, Config& config);

/// A keyword's value, with the subschemas in it translated.
inline Json gemini_json_keyword(const Field& schema, std::string_view key, const Field& value,
                                Config& config) {
  const Json& json = value.json();
  if (key == "properties" && json.is_object())
    return gemini_properties(schema, value, from_gemini_json_schema, config);
  if ((key == "$defs" || key == "definitions") && json.is_object())
    return each_member(value, from_gemini_json_schema, config);
  const bool holds_schemas = key == "items" || key == "prefixItems" || key == "anyOf" ||
                             key == "oneOf" || key == "allOf" || key == "additionalProperties";
  if (!holds_schemas) return json;
  if (!json.is_array()) return from_gemini_json_schema(value, config);
  Json list = Json::array();
  for (std::size_t at = 0; at < value.size(); ++at)
    list.push(from_gemini_json_schema(value.item(at), config));
  return list;
}

/// In a JSON Schema, Gemini keeps to `propertyOrdering` and takes `oneOf` for `anyOf`.
inline Json from_gemini_json_schema(const Field& schema, Config& config) {
  if (!schema || !schema.json().is_object()) return schema.json();
  Json result = Json::object();
  for (const JsonMember& member : schema.json().members()) {
    const Field value = schema.child(&member.value, member.key);
    const bool is_any_of = member.key == "oneOf" && !schema["anyOf"] && !schema["anyOf"].is_null();
    result.add(is_any_of ? "anyOf" : member.key,
               gemini_json_keyword(schema, member.key, value, config));
  }
  return result;
}

/// As `schema_in`, for a JSON Schema that Gemini would read.
inline std::string gemini_json_schema_in(const Field& field, Config& config) {
  if (!field.json().is_object()) return schema_in(field);
  return write_json(from_gemini_json_schema(field, config));
}

}  // namespace tokendraw::detail::configs
