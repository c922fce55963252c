#pragma once

// Gemini's own schema type, a part of OpenAPI, as JSON Schema.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/config/settings.hpp"
#include "tokendraw/text/ascii.hpp"

namespace tokendraw::detail::configs {

inline Json from_gemini_schema(const Field& schema, Config& config);

/// The properties, with those that `propertyOrdering` names first.
inline Json gemini_properties(const Field& schema, const Field& properties, Config& config) {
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
    result.add(key, from_gemini_schema(properties.child(value, key), config));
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
inline Json unquoted_integer(const Json& value) {
  const std::string& text = value.text();
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const bool whole = value.is_string() && text.size() > sign &&
                     text.find_first_not_of("0123456789", sign) == std::string::npos &&
                     (text[sign] != '0' || text.size() == sign + 1);
  return whole ? Json::number_from_text(text) : value;
}

inline Json gemini_keyword(const Field& schema, std::string_view key, const Field& value,
                           Config& config) {
  const Json& json = value.json();
  if (key == "type" && json.is_string()) return Json::string(lower_case(json.text()));
  if (key == "properties") return gemini_properties(schema, value, config);
  if (key == "items" || key == "additionalProperties") return from_gemini_schema(value, config);
  if (key.starts_with("min") || key.starts_with("max")) return unquoted_integer(json);
  if (key == "$defs") {
    Json definitions = Json::object();
    for (const JsonMember& member : json.members())
      definitions.add(member.key,
                      from_gemini_schema(value.child(&member.value, member.key), config));
    return definitions;
  }
  if (key == "$ref" && json.text().starts_with("#/defs/"))
    return Json::string(concat("#/$", json.text().substr(2)));
  const std::string type = key == "enum" ? lower_case(schema["type"].json().text()) : "";
  if (key != "anyOf" && type != "integer" && type != "number") return json;
  Json list = Json::array();
  for (std::size_t at = 0; at < value.size(); ++at) {
    const Field item = value.item(at);
    list.push(key == "enum" ? unquoted_integer(item.json()) : from_gemini_schema(item, config));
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

}  // namespace tokendraw::detail::configs
