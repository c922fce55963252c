#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/array_algebra.hpp"
#include "tokendraw/grammar/schema/compile/object_algebra.hpp"
#include "tokendraw/grammar/schema/compile/reader.hpp"

// Turns the keywords of arrays and objects into shapes.

namespace tokendraw::detail::schema {

/// The keywords for the leading items and for the others: before 2020-12 `items` could be either.
inline std::array<Keyword, 2> item_keywords(const KeywordSet& keywords) {
  const Json* items = keywords[Keyword::items];
  if (items != nullptr && items->is_array() && !keywords.has(Keyword::prefix_items)) {
    return {Keyword::items, Keyword::additional_items};
  }
  return {Keyword::prefix_items, Keyword::items};
}

inline void read_array(KeywordReader& reader, std::vector<ArrayShape>& out) {
  const auto [leading, others] = item_keywords(reader.keywords);
  ArrayShape shape{.prefix = reader.terms(leading),
                   .rest = reader.term(others),
                   .min = reader.count(Keyword::min_items, 0),
                   .max = reader.count(Keyword::max_items, infinite)};
  if (shape.rest == no_value) shape.max = std::min<Count>(shape.max, std::ssize(shape.prefix));
  if (reader.keywords.has(Keyword::contains)) {
    const ItemTally tally{.term = reader.term(Keyword::contains),
                          .min = reader.count(Keyword::min_contains, 1),
                          .max = reader.count(Keyword::max_contains, infinite),
                          .place = reader.keywords.place(Keyword::contains)};
    if (tally.min > tally.max) return;
    if (tally.min > 0 || tally.max < infinite) shape.tallies.push_back(ItemTally{tally});
  }
  const Json* unique = reader.get(Keyword::unique_items, Json::Kind::boolean, "true or false");
  shape.unique = unique != nullptr && unique->is_true();
  shape.unique_place = reader.keywords.place(Keyword::unique_items);
  if (reader.context.prunes) settle_tallies(reader.context, shape);
  if (shape.min <= shape.max) out.push_back(std::move(shape));
}

inline bool are_all_regexes(const NormalForm& names) {
  const auto asks = [](const StringShape& shape) { return shape.regex == RegexVerdict::valid; };
  return names.words.empty() && !names.strings.empty() &&
         std::all_of(names.strings.begin(), names.strings.end(), asks);
}

/// Adds a rule that no key outside `propertyNames` can have a value.
inline void read_property_names(KeywordReader& reader, ObjectShape& shape) {
  constexpr Keyword keyword = Keyword::property_names;
  Automata& automata = reader.context.automata;
  const NormalForm& names = reader.context.expand(reader.term(keyword));
  const Dfa* forbidden = automata.complement(automata.of_words(names.words));
  shape.has_regex_keys = are_all_regexes(names);
  for (const StringShape& allowed : names.strings) {
    if (allowed.regex != RegexVerdict::unknown && !shape.has_regex_keys)
      reader.refuse(keyword, object_type,
                    "the format \"regex\" must hold for all keys or be left out");
    const Dfa* lengths = automata.of_length(allowed.min, allowed.max);
    forbidden = automata.without(forbidden, automata.both(allowed.dfa, lengths));
  }
  if (const KeywordRefusal* inner = names.refusals[string_type]) {
    reader.refuse(keyword, object_type, inner->describe(), inner->code);
  } else if (forbidden == nullptr) {
    reader.refuse(keyword, object_type, "its automaton is too large", ErrorCode::limit_exceeded);
  }
  if (forbidden == nullptr || forbidden->takes_nothing()) return;
  shape.rules.push_back({forbidden, no_value, reader.keywords.place(keyword)});
}

/// With `needs_unmatched`, gives the keys that no pattern matches, or null if that is not known.
inline const Dfa* read_pattern_properties(KeywordReader& reader, ObjectShape& shape,
                                          bool needs_unmatched) {
  const Dfa* unmatched = &Dfa::any();
  const KeywordPlace place = reader.keywords.place(Keyword::pattern_properties);
  for (const auto& [source, subschema] : reader.members(Keyword::pattern_properties)) {
    const SchemaTerm value = reader.term(subschema);
    if (value == any_value && !needs_unmatched) continue;
    const Dfa* keys = reader.key_pattern(Keyword::pattern_properties, source);
    if (keys != nullptr && value != any_value) shape.rules.push_back({keys, value, place});
    if (needs_unmatched) unmatched = reader.context.automata.without(unmatched, keys);
  }
  return unmatched;
}

/// Patterns apply to the declared keys too, and `additionalProperties` does not, so it comes last.
inline void read_properties(KeywordReader& reader, ObjectShape& shape) {
  CompileContext& context = reader.context;
  const SchemaTerm additional = reader.term(Keyword::additional_properties);
  const Dfa* unmatched = read_pattern_properties(reader, shape, additional != any_value);
  if (reader.keywords.has(Keyword::property_names)) read_property_names(reader, shape);
  const auto declared = reader.members(Keyword::properties);
  shape.properties.reserve(declared.size());
  for (const auto& [key, subschema] : declared) {
    const SchemaTerm by_patterns = by_rules(context, shape, key);
    const SchemaTerm value = context.terms.both(reader.term(subschema), by_patterns);
    shape.properties.push_back({key, value, false, shape.ranks++});
    if (context.work.exhausted()) break;
  }
  shape.sort();
  if (additional == any_value) return;
  if (unmatched == nullptr) {
    reader.refuse(Keyword::pattern_properties, object_type,
                  "its patterns are too complex beside additionalProperties");
  } else if (!unmatched->takes_nothing()) {
    const KeywordPlace place = reader.keywords.place(Keyword::additional_properties);
    shape.rules.push_back({unmatched, additional, place});
  }
}

inline void require(CompileContext& context, ObjectShape& shape, const WordViews& keys) {
  std::vector<Property> undeclared;
  for (const std::string_view key : keys) {
    if (const Property* known = shape.find(key)) {
      shape.properties[index(known - shape.properties.data())].required = true;
    } else {
      undeclared.push_back({key, by_rules(context, shape, key), true});
    }
  }
  move_all(undeclared, shape.properties);
  if (!undeclared.empty()) shape.sort();
}

inline OtherKeys read_other_keys(const KeywordReader& reader) {
  const KeywordSet& keywords = reader.keywords;
  const bool is_tool = keywords.node.scope->document->rules != ToolRules::inherited;
  if (!is_tool && !reader.context.options.close_objects) return OtherKeys::unsaid;
  for (const Keyword keyword : {Keyword::additional_properties, Keyword::pattern_properties,
                                Keyword::property_names, Keyword::unevaluated_properties}) {
    if (keywords.has(keyword)) return OtherKeys::described;
  }
  return keywords.has(Keyword::properties) ? OtherKeys::unwanted : OtherKeys::unsaid;
}

inline void read_object(KeywordReader& reader, std::vector<ObjectShape>& out) {
  ObjectShape shape{.min = reader.count(Keyword::min_properties, 0),
                    .max = reader.count(Keyword::max_properties, infinite),
                    .other_keys = read_other_keys(reader)};
  read_properties(reader, shape);
  if (const Json* required = reader.keywords[Keyword::required]) {
    require(reader.context, shape, reader.names(Keyword::required, *required));
  }
  if (shape.min <= shape.max) out.push_back(std::move(shape));
}

}  // namespace tokendraw::detail::schema
