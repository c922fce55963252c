#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/compile/uri.hpp"
#include "tokendraw/grammar/schema/options.hpp"
#include "tokendraw/json/value.hpp"

namespace tokendraw::detail::schema {

class Document;

/// All tables by a value's address have this one type, which is then compiled once.
using NumbersByJson = std::unordered_map<const Json*, std::uint32_t>;

/// What a subschema inherits from the resources around it.
struct Scope {
  Document* document = nullptr;
  SchemaDraft draft = SchemaDraft::detect;
  std::string base;
  const Json* root = nullptr;  ///< Of the innermost resource.
  /// If only draft 4's `id` opened this scope and no draft is named: where 2020-12 would look.
  const Scope* modern = nullptr;
};

struct SchemaNode {
  const Json* json = nullptr;
  const Scope* scope = nullptr;
};

/// Whether `$ref` hides the keywords beside it.
constexpr bool ref_stands_alone(SchemaDraft draft) {
  return draft != SchemaDraft::detect && draft <= SchemaDraft::draft7;
}

/// The draft that a schema's `$schema` names, if it is one of ours.
inline std::optional<SchemaDraft> declared_draft(const Json& schema) {
  const Json* name = schema.find("$schema");
  if (name == nullptr) return std::nullopt;
  const auto names = [&](const char* part) { return name->text().find(part) != std::string::npos; };
  if (!names("json-schema.org/")) return std::nullopt;
  if (names("/draft-04/")) return SchemaDraft::draft4;
  if (names("/draft-06/")) return SchemaDraft::draft6;
  if (names("/draft-07/")) return SchemaDraft::draft7;
  if (names("/2019-09/")) return SchemaDraft::draft2019_09;
  if (names("/2020-12/")) return SchemaDraft::draft2020_12;
  return names("/draft") ? std::nullopt : std::optional{SchemaDraft::detect};
}

/// One schema's text, and the references within it.
class Document {
 public:
  /// `title` comes before each pointer in a message.
  Document(const Json& root, std::string title, SchemaDraft draft, Work& shared)
      : work{shared}, title_{std::move(title)}, may_switch_{draft == SchemaDraft::detect} {
    if (may_switch_) draft = declared_draft(root).value_or(draft);
    top_ = {this, draft, {}, &root};
    top_.base = resolve_uri("", address_of(id_of(root, draft)));
  }

  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  [[nodiscard]] SchemaNode root() const { return {top_.root, &top_}; }

  /// A subschema that stands somewhere inside `outer`.
  SchemaNode enter(const Json& json, const Scope& outer) {
    work.spend(json.members().size() / 16);
    const std::string_view address = address_of(id_of(json, outer.draft));
    if (address.empty() || (ref_stands_alone(outer.draft) && json.find("$ref") != nullptr)) {
      return {&json, &outer};
    }
    Scope& scope = scopes_[&json];
    if (scope.root == nullptr) {
      scope = {this, outer.draft, resolve_uri(outer.base, address), &json};
      if (may_switch_) scope.draft = declared_draft(json).value_or(outer.draft);
      if (scope.draft == SchemaDraft::detect && json.find("$id") == nullptr) {
        scope.modern = outer.modern != nullptr ? outer.modern : &outer;
      }
      if (!work.spend(scope.base.size() / 16)) scope.base = {};
    }
    return {&json, &scope};
  }

  Result<SchemaNode> resolve(std::string_view reference, const Scope& scope) {
    work.spend(reference.size() / 16);
    const std::string_view address = address_of(reference);
    const std::string fragment =
        percent_decoded(reference.substr(std::min(address.size() + 1, reference.size())));
    if (scope.modern != nullptr) {
      if (auto found = resolve(reference, *scope.modern)) return found;
    }
    const bool is_pointer = fragment.empty() || fragment.starts_with('/');
    SchemaNode start{scope.root, &scope};
    if (!address.empty() || !is_pointer) {
      if (named_.empty()) name_all(root());
      work.spend(scope.base.size() / 16);
      const std::string uri = resolve_uri(scope.base, address);
      if (!named_.contains(uri)) {
        return make_error(ErrorCode::unsupported, "\"", reference,
                          "\" is in another document, which is never fetched");
      }
      const auto found = named_.find(is_pointer ? uri : concat(uri, '#', fragment));
      start = found == named_.end() ? SchemaNode{} : found->second;
    }
    const SchemaNode target = is_pointer ? follow(start, fragment) : start;
    if (target.json != nullptr) return target;
    return make_error(ErrorCode::syntax, "\"", reference, "\" names no single place in the schema");
  }

  /// The title and the JSON pointer of a value, for messages.
  std::string place_of(const Json& value) {
    if (parents_.empty()) note_parents(*top_.root);
    std::string pointer;
    for (const Json* at = &value; at != top_.root;) {
      const auto [parent, position] = parents_[parent_numbers_[at]];
      at = parent;
      pointer.insert(0, parent->is_array() ? concat('/', position)
                                           : pointer_step(parent->members()[position].key));
    }
    return concat(title_, '#', pointer);
  }

  Work& work;

 private:
  struct Parent {
    const Json* json = nullptr;
    std::size_t position = 0;
  };

  static std::string_view address_of(std::string_view uri) { return uri.substr(0, uri.find('#')); }

  static std::string_view id_of(const Json& json, SchemaDraft draft) {
    const Json* id = draft == SchemaDraft::draft4 ? nullptr : json.find("$id");
    if (id == nullptr && draft <= SchemaDraft::draft4) id = json.find("id");
    return id != nullptr && id->is_string() ? std::string_view{id->text()} : "";
  }

  /// Whether the keys under this keyword are the user's names rather than keywords.
  static bool holds_names(std::string_view key) {
    return key == "properties" || key == "definitions" || key == "$defs" ||
           key == "patternProperties" || key == "dependencies" || key == "dependentSchemas";
  }

  SchemaNode follow(SchemaNode at, std::string_view pointer) {
    for (bool among_names = false; at.json != nullptr && !pointer.empty();) {
      const std::string key = take_pointer_step(pointer);
      const Json* next = child(*at.json, key);
      among_names = !among_names && holds_names(key);
      at = next == nullptr || among_names ? SchemaNode{next, at.scope} : enter(*next, *at.scope);
    }
    return at;
  }

  const Json* child(const Json& parent, std::string_view key) {
    if (parent.is_array()) {
      std::size_t position = 0;
      const auto read = std::from_chars(key.data(), key.data() + key.size(), position);
      const bool is_index = read.ec == std::errc{} && read.ptr == key.data() + key.size();
      return is_index && position < parent.items().size() ? &parent.items()[position] : nullptr;
    }
    if (parent.members().size() <= 64) return parent.find(key);
    if (indexed_objects_.emplace(&parent, 0).second) {
      for (const JsonMember& member : parent.members())
        members_[{&parent, member.key}] = &member.value;
    }
    const auto found = members_.find({&parent, key});
    return found == members_.end() ? nullptr : found->second;
  }

  /// A name that two subschemas claim leads nowhere, unless one is the whole document.
  void name(const std::string& uri, SchemaNode node) {
    if (!work.spend(4 + uri.size() / 16)) return;
    SchemaNode& known = named_.emplace(uri, node).first->second;
    if (known.json != node.json && known.json != top_.root) known = {};
  }

  void name_all(SchemaNode node) {
    const Scope& scope = *node.scope;
    if (node.json == scope.root) name(scope.base, node);
    const std::string_view id = id_of(*node.json, scope.draft);
    if (const auto fragment = id.substr(address_of(id).size()); fragment.size() > 1) {
      name(concat(scope.base, fragment), node);
    }
    for (const Json& item : node.json->items()) name_all(enter(item, scope));
    for (const auto& [key, value] : node.json->members()) {
      if ((key == "$anchor" || key == "$dynamicAnchor") && value.is_string()) {
        name(concat(scope.base, '#', value.text()), node);
      } else if (holds_names(key)) {
        for (const JsonMember& member : value.members()) name_all(enter(member.value, scope));
      } else if (key != "const" && key != "enum" && key != "default" && key != "examples") {
        name_all(enter(value, scope));
      }
    }
  }

  void note_parents(const Json& parent) {
    for (std::size_t at = 0; at < parent.items().size() + parent.members().size(); ++at) {
      const Json& inner = parent.is_array() ? parent.items()[at] : parent.members()[at].value;
      parent_numbers_[&inner] = static_cast<std::uint32_t>(parents_.size());
      parents_.push_back({&parent, at});
      note_parents(inner);
    }
  }

  std::string title_;
  bool may_switch_;
  Scope top_;
  std::map<const Json*, Scope> scopes_;
  std::map<std::string, SchemaNode> named_;
  NumbersByJson indexed_objects_;
  std::map<std::pair<const Json*, std::string_view>, const Json*> members_;
  NumbersByJson parent_numbers_;
  std::vector<Parent> parents_;
};

}  // namespace tokendraw::detail::schema
