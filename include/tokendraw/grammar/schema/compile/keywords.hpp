#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/document.hpp"
#include "tokendraw/grammar/schema/options.hpp"
#include "tokendraw/json/value.hpp"

namespace tokendraw::detail::schema {

/// The keywords that constrain a value, in the order of `keyword_table`.
enum class Keyword : std::uint8_t {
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

/// How a keyword is written, and the drafts that have it.
struct KeywordSpec {
  std::string_view name;
  SchemaDraft first = SchemaDraft::draft4;
  SchemaDraft last = SchemaDraft::draft2020_12;
};

inline constexpr std::array<KeywordSpec, 43> keyword_table{{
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

/// Where a keyword stands in a schema, for messages.
struct KeywordPlace {
  /// As in "pattern at #/items/pattern".
  [[nodiscard]] std::string describe() const {
    return concat(keyword, " at ", document->pointer_to(*value));
  }

  /// Where a constraint came from has no bearing on what it means.
  friend bool operator==(const KeywordPlace& /*a*/, const KeywordPlace& /*b*/) { return true; }

  std::string_view keyword;
  const Json* value = nullptr;
  Document* document = nullptr;
};

/// The keywords of one subschema that its draft gives a meaning.
class KeywordSet {
 public:
  explicit KeywordSet(SchemaNode subschema) : node{subschema} {
    const SchemaDraft draft = node.scope->draft;
    node.scope->document->work.spend(node.json->members().size());
    for (const JsonMember& member : node.json->members()) {
      std::size_t at = 0;
      while (at < keyword_table.size() && keyword_table[at].name != member.key) ++at;
      if (at == keyword_table.size()) {
        if (member.key == "nullable" && member.value.is_true()) skipped.push_back(&member);
        continue;
      }
      const KeywordSpec& spec = keyword_table[at];
      const bool is_known =
          draft == SchemaDraft::detect || (spec.first <= draft && draft <= spec.last);
      // SDKs write null for a field that is not set.
      const bool is_unset = member.value.is_null() && spec.name != "const";
      if (is_known && !is_unset) {
        values_[at] = &member.value;
        present_ |= std::uint64_t{1} << at;
      } else {
        skipped.push_back(&member);
      }
    }
    if (has(Keyword::ref) && ref_stands_alone(draft)) present_ = bit(Keyword::ref);
  }

  [[nodiscard]] bool has(Keyword keyword) const { return (present_ & bit(keyword)) != 0; }
  [[nodiscard]] bool is_only(Keyword one) const { return present_ == bit(one) && skipped.empty(); }
  [[nodiscard]] bool empty() const { return present_ == 0 && skipped.empty(); }
  [[nodiscard]] bool has_subschemas() const { return present_ >= bit(Keyword::properties); }

  /// Whether it has subschemas for the same value, which may multiply its alternatives.
  [[nodiscard]] bool has_combinators() const {
    return has(Keyword::ref) || has(Keyword::any_of) || has(Keyword::one_of) ||
           has(Keyword::all_of) || has(Keyword::negation) || has(Keyword::condition);
  }

  /// The keyword's value, or null.
  [[nodiscard]] const Json* operator[](Keyword keyword) const {
    return has(keyword) ? values_[static_cast<std::size_t>(keyword)] : nullptr;
  }

  [[nodiscard]] KeywordPlace place(Keyword keyword) const {
    const std::string_view name = keyword_table[static_cast<std::size_t>(keyword)].name;
    return {name, (*this)[keyword], node.scope->document};
  }

  /// A subschema that stands inside this one.
  [[nodiscard]] SchemaNode enter(const Json& inner) const {
    return node.scope->document->enter(inner, *node.scope);
  }

  /// Where `$ref` leads, which must be present.
  [[nodiscard]] Result<SchemaNode> follow_ref() const {
    return node.scope->document->resolve((*this)[Keyword::ref]->text(), *node.scope);
  }

  SchemaNode node;
  /// What the author may take for a constraint: `nullable`, null values, other drafts' keywords.
  std::vector<const JsonMember*> skipped;

 private:
  static constexpr std::uint64_t bit(Keyword keyword) {
    return std::uint64_t{1} << static_cast<unsigned>(keyword);
  }

  std::array<const Json*, keyword_table.size()> values_{};
  std::uint64_t present_ = 0;
};

}  // namespace tokendraw::detail::schema
