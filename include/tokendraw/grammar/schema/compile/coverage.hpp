#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "tokendraw/grammar/schema/compile/read_containers.hpp"
#include "tokendraw/grammar/schema/compile/reader.hpp"

namespace tokendraw::detail::schema {

/// The keys and items of a value that some subschemas evaluate, and that `unevaluatedProperties`
/// and `unevaluatedItems` therefore pass over.
struct Coverage {
  /// Adds what the subschema's own keywords evaluate. `is_inner` is false for the one that asks.
  void add(CompileContext& context, const KeywordSet& keywords, bool is_inner) {
    // A dynamic reference is refused on its own account.
    const bool is_dynamic =
        keywords.has(Keyword::dynamic_ref) || keywords.has(Keyword::recursive_ref);
    all_keys |= is_dynamic || keywords.has(Keyword::additional_properties);
    all_keys |= is_inner && keywords.has(Keyword::unevaluated_properties);
    if (const Json* declared = keywords[Keyword::properties]) {
      for (const JsonMember& member : declared->members()) keys.push_back(member.key);
      context.work.spend(2 * declared->size());
    }
    if (const Json* declared = keywords[Keyword::pattern_properties]) {
      for (const JsonMember& member : declared->members()) patterns.push_back(member.key);
      context.work.spend(2 * declared->size());
    }

    const auto [leading, others] = item_keywords(keywords);
    if (const Json* list = keywords[leading])
      items = std::max<Count>(items, std::ssize(list->items()));
    if (is_dynamic || keywords.has(others) ||
        (is_inner && keywords.has(Keyword::unevaluated_items)))
      items = infinite;
    const Json* counted = keywords[Keyword::contains];
    if (counted == nullptr || keywords.node.scope->draft == SchemaDraft::draft2019_09) return;
    const SchemaTerm term = context.terms.of_subschema(keywords.enter(*counted));
    uncounted = context.terms.both(uncounted, negated(term));
  }

  /// Must come between `add` and the functions below.
  void sort() {
    sort_distinct(keys);
    sort_distinct(patterns);
  }

  [[nodiscard]] bool has_keys_of(const Coverage& other) const {
    const auto includes = [](const WordViews& more, const WordViews& fewer) {
      return std::includes(more.begin(), more.end(), fewer.begin(), fewer.end());
    };
    return all_keys ||
           (!other.all_keys && includes(keys, other.keys) && includes(patterns, other.patterns));
  }

  [[nodiscard]] bool has_items_of(const Coverage& other, const SchemaTerms& terms) const {
    return items == infinite || (items >= other.items && terms.implies(uncounted, other.uncounted));
  }

  /// Narrows a shape that holds every object to what `unevaluatedProperties` allows.
  void limit_keys(KeywordReader& reader, ObjectShape& shape) const {
    constexpr Keyword keyword = Keyword::unevaluated_properties;
    if (all_keys) return;
    const Dfa* unmatched = &Dfa::any();
    for (const std::string_view source : patterns) {
      const Dfa* matched = reader.key_pattern(keyword, std::string{source});
      unmatched = reader.context.automata.without(unmatched, matched);
    }
    if (unmatched == nullptr)
      return reader.refuse(keyword, object_type, "the patterns beside it are too complex");
    for (const std::string_view key : keys) shape.properties.push_back({key});
    shape.rules.push_back({unmatched, reader.term(keyword), reader.keywords.place(keyword)});
  }

  /// Narrows a shape that holds every array to what `unevaluatedItems` allows.
  void limit_items(KeywordReader& reader, ArrayShape& shape) const {
    if (items == infinite) return;
    shape.prefix.resize(index(items));
    const SchemaTerm refused = negated(reader.term(Keyword::unevaluated_items));
    shape.rest = negated(reader.context.terms.both(refused, uncounted));
  }

  WordViews keys;
  WordViews patterns;
  bool all_keys = false;
  Count items = 0;                   ///< The leading ones.
  SchemaTerm uncounted = any_value;  ///< The later items that no `contains` evaluates.
};

}  // namespace tokendraw::detail::schema
