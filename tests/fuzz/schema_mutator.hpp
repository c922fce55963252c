#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/keywords.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace fuzz {

/// Changes one value of a schema and keeps it JSON, which a change of bytes seldom does.
class SchemaMutator {
 public:
  using Json = tokendraw::detail::Json;

  explicit SchemaMutator(unsigned seed) : random_{seed} {}

  Json mutated(const Json& root) {
    list(root);
    target_ = values_[below(values_.size())];
    return copy(root);
  }

 private:
  using Keyword = tokendraw::detail::schema::Keyword;

  std::size_t below(std::size_t count) { return random_() % count; }

  /// One of the JSON values in `choices`.
  Json one_of(std::string_view choices) {
    const Json all = tokendraw::detail::parse_json(choices).value();
    return all.items()[below(all.items().size())];
  }

  void list(const Json& value) {
    values_.push_back(&value);
    for (const Json& item : value.items()) list(item);
    for (const auto& member : value.members()) list(member.value);
  }

  Json copy(const Json& value) {
    if (&value == target_) return changed(value);
    if (!value.is_array() && !value.is_object()) return value;
    Json same = value.is_array() ? Json::array() : Json::object();
    for (const Json& item : value.items()) same.push(copy(item));
    for (const auto& [key, inner] : value.members()) same.add(key, copy(inner));
    return same;
  }

  Json changed(Json value) {
    if (below(8) == 0) return *values_[below(values_.size())];
    if (value.is_number()) return below(2) == 0 ? count() : number();
    if (value.is_string()) return below(2) == 0 ? name() : pattern();
    if (value.is_array()) {
      value.push(value.items().empty() || value.items()[0].is_object() ? schema(1) : constant());
      return value;
    }
    if (!value.is_object()) return schema(1);
    Json other = Json::object();
    const std::size_t dropped = below(3 * value.members().size() + 1);
    for (std::size_t at = 0; at < value.members().size(); ++at) {
      if (at != dropped) other.add(value.members()[at].key, value.members()[at].value);
    }
    if (dropped >= value.members().size()) add_keyword(other, 2);
    return other;
  }

  Json count() { return one_of("[0, 1, 1, 2, 2, 3, 4, 17, 33, 70]"); }
  Json name() { return one_of(R"(["a", "b", "ab", "", "é", "\n", "\"", "🦀"])"); }

  Json number() {
    return one_of("[0, 1, -1, 2, 7, 12, 0.5, -2.5, 0.03, 1e3, 1e63, 1e-64, 9e999, 1e-999, 1e5000]");
  }

  Json pattern() {
    return one_of(R"json(["^a", "b$", "^[ab]$", "^.?$", "^(ab)*$", "^[^a]+$", "\\d", "^\\S{2,40}$",
                          "^(?!a)", "^[é\\n]{0,2}$", "^(a|bb|12)$", "\\bab"])json");
  }

  Json constant() {
    if (below(3) != 0) return below(2) == 0 ? name() : number();
    return one_of(R"([null, true, false, [], {}, [1, "a"], {"a": 1}, {"b": [], "a": null}])");
  }

  Json schema(int depth) {
    if (below(10) == 0) return Json::boolean(below(3) != 0);
    Json made = Json::object();
    for (std::size_t left = depth > 0 ? 1 + below(3) : 0; left > 0; --left)
      add_keyword(made, depth - 1);
    return made;
  }

  void add_keyword(Json& object, int depth) {
    const auto& table = tokendraw::detail::schema::keyword_table;
    const std::size_t at = below(table.size());
    if (object.find(table[at].name) == nullptr)
      object.add(std::string{table[at].name}, value_for(static_cast<Keyword>(at), depth));
  }

  static Json pair(Json first, Json second) {
    Json both = Json::array();
    both.push(std::move(first));
    both.push(std::move(second));
    return both;
  }

  static Json member(const Json& key, Json value) {
    Json object = Json::object();
    object.add(key.text(), std::move(value));
    return object;
  }

  Json value_for(Keyword key, int depth) {
    switch (key) {
      case Keyword::type:
        return one_of(R"(["integer", "number", "string", "array", "object", ["null", "boolean"]])");
      case Keyword::enumeration: return pair(constant(), constant());
      case Keyword::constant: return constant();
      case Keyword::pattern: return pattern();
      case Keyword::format:
        return one_of(R"(["date", "uri", "hostname", "ipv4", "regex", "other"])");
      case Keyword::unique_items: return Json::boolean(true);
      case Keyword::required: return pair(name(), name());
      case Keyword::ref:
        return one_of(R"(["#", "#/properties/a", "#/items", "#/anyOf/0", "#/not"])");
      case Keyword::properties:
      case Keyword::dependencies:
      case Keyword::dependent_schemas: return member(name(), schema(depth));
      case Keyword::dependent_required: return member(name(), pair(name(), name()));
      case Keyword::pattern_properties: return member(pattern(), schema(depth));
      case Keyword::any_of:
      case Keyword::one_of:
      case Keyword::all_of:
      case Keyword::prefix_items: return pair(schema(depth), schema(depth));
      default:
        return key <= Keyword::multiple_of ? number()
               : key < Keyword::properties ? count()
                                           : schema(depth);
    }
  }

  std::minstd_rand random_;
  std::vector<const Json*> values_;
  const Json* target_ = nullptr;
};

}  // namespace fuzz
