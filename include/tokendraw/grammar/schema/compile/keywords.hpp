#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/compile/document.hpp"
#include "tokendraw/grammar/schema/options.hpp"
#include "tokendraw/json/value.hpp"

namespace tokendraw::detail::schema {

/// The keywords that constrain a value, in the order of `keyword_table`.
enum class Key : std::uint8_t {
  // clang-format off
  type, enumeration, constant, minimum, maximum, exclusive_minimum, exclusive_maximum, multiple_of,
  min_length, max_length, pattern, format, min_items, max_items, unique_items, min_properties,
  max_properties, required, min_contains, max_contains,
  // From here on they hold subschemas.
  properties, items, additional_properties, ref, any_of, one_of, all_of, negation,
  pattern_properties, property_names, prefix_items, additional_items, contains, dependencies,
  dependent_required, dependent_schemas, condition, then, otherwise, unevaluated_properties,
  unevaluated_items, dynamic_ref, recursive_ref,
  // clang-format on
};

struct Keyword {
  std::string_view name;
  SchemaDraft first = SchemaDraft::draft4;
  SchemaDraft last = SchemaDraft::draft2020_12;
};

inline constexpr std::array<Keyword, 43> keyword_table{{
    {"type"},
    {"enum"},
    {"const", SchemaDraft::draft6},
    {"minimum"},
    {"maximum"},
    {"exclusiveMinimum"},
    {"exclusiveMaximum"},
    {"multipleOf"},
    {"minLength"},
    {"maxLength"},
    {"pattern"},
    {"format"},
    {"minItems"},
    {"maxItems"},
    {"uniqueItems"},
    {"minProperties"},
    {"maxProperties"},
    {"required"},
    {"minContains", SchemaDraft::draft2019_09},
    {"maxContains", SchemaDraft::draft2019_09},
    {"properties"},
    {"items"},
    {"additionalProperties"},
    {"$ref"},
    {"anyOf"},
    {"oneOf"},
    {"allOf"},
    {"not"},
    {"patternProperties"},
    {"propertyNames", SchemaDraft::draft6},
    {"prefixItems", SchemaDraft::draft2020_12},
    {"additionalItems"},
    {"contains", SchemaDraft::draft6},
    {"dependencies", SchemaDraft::draft4, SchemaDraft::draft7},
    {"dependentRequired", SchemaDraft::draft2019_09},
    {"dependentSchemas", SchemaDraft::draft2019_09},
    {"if", SchemaDraft::draft7},
    {"then", SchemaDraft::draft7},
    {"else", SchemaDraft::draft7},
    {"unevaluatedProperties", SchemaDraft::draft2019_09},
    {"unevaluatedItems", SchemaDraft::draft2019_09},
    {"$dynamicRef", SchemaDraft::draft2020_12},
    {"$recursiveRef", SchemaDraft::draft2019_09, SchemaDraft::draft2019_09},
}};

/// A keyword of one subschema, for messages.
struct KeywordPlace {
  std::string_view keyword;
  const Json* value = nullptr;
  Document* document = nullptr;

  /// Where a constraint came from has no bearing on what it means.
  friend bool operator==(const KeywordPlace& /*a*/, const KeywordPlace& /*b*/) { return true; }
};

/// The keywords of one subschema that its draft gives a meaning.
class Keywords {
 public:
  explicit Keywords(SchemaNode from) : node{from} {
    const SchemaDraft draft = node.scope->draft;
    node.scope->document->work.spend(node.json->members().size());
    for (const JsonMember& member : node.json->members()) {
      std::size_t at = 0;
      while (at < keyword_table.size() && keyword_table[at].name != member.key) ++at;
      if (at == keyword_table.size()) {
        if (member.key == "nullable" && member.value.is_true()) skipped.push_back(&member);
        continue;
      }
      const Keyword& keyword = keyword_table[at];
      if (draft == SchemaDraft::detect || (keyword.first <= draft && draft <= keyword.last)) {
        values_[at] = &member.value;
        present_ |= std::uint64_t{1} << at;
      } else {
        skipped.push_back(&member);
      }
    }
    if (has(Key::ref) && ref_stands_alone(draft)) present_ = bit(Key::ref);
  }

  [[nodiscard]] bool has(Key key) const { return (present_ & bit(key)) != 0; }
  [[nodiscard]] bool has_only(Key key) const { return present_ == bit(key) && skipped.empty(); }
  [[nodiscard]] bool empty() const { return present_ == 0 && skipped.empty(); }
  [[nodiscard]] bool has_subschemas() const { return present_ >= bit(Key::properties); }

  /// The keyword's value, or null.
  [[nodiscard]] const Json* operator[](Key key) const {
    return has(key) ? values_[static_cast<std::size_t>(key)] : nullptr;
  }

  [[nodiscard]] KeywordPlace place(Key key) const {
    return {keyword_table[static_cast<std::size_t>(key)].name, (*this)[key], node.scope->document};
  }

  [[nodiscard]] SchemaNode enter(const Json& subschema) const {
    return node.scope->document->enter(subschema, *node.scope);
  }

  SchemaNode node;
  /// What the author may take for a constraint: `nullable`, and the keywords of other drafts.
  std::vector<const JsonMember*> skipped;

 private:
  static constexpr std::uint64_t bit(Key key) {
    return std::uint64_t{1} << static_cast<unsigned>(key);
  }

  std::array<const Json*, keyword_table.size()> values_{};
  std::uint64_t present_ = 0;
};

}  // namespace tokendraw::detail::schema
