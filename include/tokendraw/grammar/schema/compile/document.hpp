#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/schema/base/containers.hpp"
#include "tokendraw/grammar/schema/compile/uri.hpp"
#include "tokendraw/grammar/schema/options.hpp"
#include "tokendraw/json/value.hpp"

// Finds where a `$ref` leads. A subschema with an `$id` opens a scope, whose URI the references
// inside it are relative to. A reference is an address, which names a scope, and a fragment, which
// is an anchor or a JSON pointer within it. Most references are bare pointers such as "#/$defs/a",
// so the table of addresses and anchors is made only when one needs it, in one pass over the text.

namespace tokendraw::detail::schema {

class Document;

/// What a subschema inherits from the resources around it.
struct Scope {
  Document* document = nullptr;
  SchemaDraft draft = SchemaDraft::detect;
  std::string base;            ///< The URI that references are relative to.
  const Json* root = nullptr;  ///< The subschema that opened the scope.
  /// With no draft named, draft 4's `id` may be a stray key. References then try this scope first:
  /// the one that a later draft would be in.
  const Scope* without_id = nullptr;
};

/// A subschema, and the scope that it stands in.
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
  if (names("/draft")) return std::nullopt;
  return SchemaDraft::detect;
}

/// One schema's text, and the references within it.
class Document {
 public:
  /// `title` comes before each pointer in a message.
  Document(const Json& root, std::string_view title, SchemaDraft draft, Work& shared)
      : work{shared}, title_{title}, detects_drafts_{draft == SchemaDraft::detect} {
    top_.document = this;
    top_.draft = detects_drafts_ ? declared_draft(root).value_or(draft) : draft;
    top_.base = resolve_uri("", address_of(id_of(root, top_.draft)));
    top_.root = &root;
  }

  Document(const Document&) = delete;

  [[nodiscard]] SchemaNode root() const { return {top_.root, &top_}; }

  /// A subschema that stands somewhere inside `outer`.
  SchemaNode enter(const Json& json, const Scope& outer) {
    work.spend(json.members().size() / 16);
    const std::string_view address = address_of(id_of(json, outer.draft));
    if (address.empty() || (ref_stands_alone(outer.draft) && json.find("$ref") != nullptr)) {
      return {&json, &outer};
    }
    if (const auto known = opened_.find(&json); known != opened_.end())
      return nodes_[known->second];
    Scope& scope =
        scopes_.emplace_back(Scope{this, outer.draft, resolve_uri(outer.base, address), &json});
    if (detects_drafts_) scope.draft = declared_draft(json).value_or(outer.draft);
    if (scope.draft == SchemaDraft::detect && json.find("$id") == nullptr) {
      scope.without_id = outer.without_id != nullptr ? outer.without_id : &outer;
    }
    if (!work.spend(scope.base.size() / 16)) scope.base.clear();
    opened_[&json] = next_number(nodes_);
    return nodes_.emplace_back(SchemaNode{&json, &scope});
  }

  Result<SchemaNode> resolve(std::string_view reference, const Scope& scope) {
    work.spend(reference.size() / 16);
    if (scope.without_id != nullptr) {
      if (const auto found = resolve(reference, *scope.without_id)) return *found;
    }
    const std::string_view address = address_of(reference);
    const std::size_t fragment_at = (std::min)(address.size() + 1, reference.size());
    const std::string fragment = percent_decoded(reference.substr(fragment_at));
    const bool is_pointer = fragment.empty() || fragment.starts_with('/');
    SchemaNode target{scope.root, &scope};
    if (!address.empty() || !is_pointer) {
      if (named_.empty()) name_all(root());
      work.spend(scope.base.size() / 16);
      const std::string uri = resolve_uri(scope.base, address);
      auto found = named_.find(uri);
      if (found == named_.end()) {
        return make_error(ErrorCode::unsupported, '"', reference,
                          "\" is in another document, which is never fetched");
      }
      if (!is_pointer) found = named_.find(concat(uri, '#', fragment));
      target = found == named_.end() ? SchemaNode{} : nodes_[found->second];
    }
    if (is_pointer) target = follow(target, fragment);
    if (target.json != nullptr) return target;
    return make_error(ErrorCode::syntax, '"', reference, "\" names no single place in the schema");
  }

  /// The title and the JSON pointer of a value, for messages.
  std::string pointer_to(const Json& value) {
    if (parent_of_.empty()) note_parents();
    std::string pointer;
    for (const Json* at = &value; at != top_.root;) {
      const auto [parent, position] = parents_[parent_of_[at]];
      pointer.insert(0, parent->is_array() ? concat('/', position)
                                           : pointer_step(parent->members()[position].key));
      at = parent;
    }
    return concat(title_, '#', pointer);
  }

  Work& work;
  ToolRules rules = ToolRules::inherited;  ///< Of the tool whose schema this is.

 private:
  struct Parent {
    const Json* json = nullptr;
    std::size_t position = 0;  // of the child in it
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

  static bool holds_data(std::string_view key) {
    return key == "const" || key == "enum" || key == "default" || key == "examples";
  }

  SchemaNode follow(SchemaNode at, std::string_view pointer) {
    bool among_names = false;
    while (at.json != nullptr && !pointer.empty()) {
      const std::string key = take_pointer_step(pointer);
      at.json = child(*at.json, key);
      among_names = !among_names && holds_names(key);
      if (at.json != nullptr && !among_names) at = enter(*at.json, *at.scope);
    }
    return at;
  }

  const Json* child(const Json& parent, const std::string& key) {
    if (parent.is_array()) {
      std::size_t position = 0;
      const auto read = std::from_chars(key.data(), key.data() + key.size(), position);
      const bool is_index = read.ec == std::errc{} && read.ptr == key.data() + key.size();
      return is_index && position < parent.items().size() ? &parent.items()[position] : nullptr;
    }
    const auto members = parent.members();
    if (members.size() <= 64) return parent.find(key);
    // Thousands of references into one `$defs` must not each scan it.
    NumbersByText& positions = large_objects_[&parent];
    for (auto at = static_cast<std::uint32_t>(positions.size()); at < members.size(); ++at) {
      positions[members[at].key] = at;
    }
    const auto found = positions.find(key);
    return found == positions.end() ? nullptr : &members[found->second].value;
  }

  /// A name that two subschemas claim leads nowhere, unless the first is the whole document.
  void name(const std::string& uri, SchemaNode node) {
    if (!work.spend(4 + uri.size() / 16)) return;
    if (const auto found = named_.find(uri); found != named_.end()) {
      SchemaNode& known = nodes_[found->second];
      if (known.json != node.json && known.json != top_.root) known = {};
      return;
    }
    named_[uri] = next_number(nodes_);
    nodes_.push_back(SchemaNode{node});
  }

  /// Notes every address and anchor in a subschema.
  void name_all(SchemaNode node) {
    const Scope& scope = *node.scope;
    if (node.json == scope.root) name(scope.base, node);
    const std::string_view id = id_of(*node.json, scope.draft);
    const std::string_view fragment = id.substr(address_of(id).size());
    if (fragment.size() > 1) name(concat(scope.base, fragment), node);
    for (const Json& item : node.json->items()) name_all(enter(item, scope));
    for (const auto& [key, value] : node.json->members()) {
      if ((key == "$anchor" || key == "$dynamicAnchor") && value.is_string()) {
        name(concat(scope.base, '#', value.text()), node);
      } else if (holds_names(key)) {
        for (const JsonMember& member : value.members()) name_all(enter(member.value, scope));
      } else if (!holds_data(key)) {
        name_all(enter(value, scope));
      }
    }
  }

  /// Breadth first, with `parents_` as the queue.
  void note_parents() {
    const auto add_children = [this](const Json& json) {
      for (std::size_t at = 0; at < json.size(); ++at) parents_.push_back({&json, at});
    };
    add_children(*top_.root);
    for (std::uint32_t next = 0; next < parents_.size(); ++next) {
      const Json& inner = parents_[next].json->child(parents_[next].position);
      parent_of_[&inner] = next;
      add_children(inner);
    }
  }

  std::string title_;
  bool detects_drafts_;
  Scope top_;
  std::list<Scope> scopes_;
  std::vector<SchemaNode> nodes_;
  NumbersByJson opened_;  // into `nodes_`: the subschemas that open a scope
  NumbersByText named_;   // into `nodes_`, by URI
  std::map<const Json*, NumbersByText> large_objects_;
  std::vector<Parent> parents_;
  NumbersByJson parent_of_;  // into `parents_`
};

}  // namespace tokendraw::detail::schema
