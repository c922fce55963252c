#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/object_algebra.hpp"
#include "tokendraw/grammar/schema/compile/reader.hpp"

namespace tokendraw::detail::schema {

/// The keywords for the leading items and for the others: before 2020-12 `items` could be either.
inline std::pair<Key, Key> item_keywords(const Keywords& keywords) {
  const Json* items = keywords[Key::items];
  if (items != nullptr && items->is_array() && !keywords.has(Key::prefix_items)) {
    return {Key::items, Key::additional_items};
  }
  return {Key::prefix_items, Key::items};
}

inline void read_array(KeywordReader& reader, std::vector<ArrayShape>& out) {
  const auto [leading, others] = item_keywords(reader.keywords);
  ArrayShape shape{reader.terms(leading), reader.term(others), reader.count(Key::min_items, 0),
                   reader.count(Key::max_items, infinite)};
  if (shape.rest == no_value) shape.max = std::min<Count>(shape.max, std::ssize(shape.prefix));
  if (reader.keywords.has(Key::contains)) {
    const ItemTally tally{reader.term(Key::contains), 0, reader.count(Key::min_contains, 1),
                          reader.count(Key::max_contains, infinite),
                          reader.keywords.place(Key::contains)};
    if (tally.min > tally.max) return;
    if (tally.min > 0 || tally.max < infinite) shape.tallies.push_back(tally);
  }
  if (const Json* unique = reader.get(Key::unique_items, Json::Kind::boolean, "true or false")) {
    shape.unique = unique->is_true();
    shape.unique_place = reader.keywords.place(Key::unique_items);
  }
  if (shape.min <= shape.max) out.push_back(std::move(shape));
}

/// The keys that `propertyNames` rules out, or null.
inline const Dfa* read_forbidden_keys(KeywordReader& reader) {
  Automata& automata = reader.context.automata;
  const Union& names = reader.context.expand(reader.term(Key::property_names));
  const Dfa* forbidden = automata.complement(automata.of_words(names.words));
  for (const StringShape& shape : names.strings) {
    const Dfa* lengths = automata.of_length(shape.min, shape.max);
    forbidden = automata.without(forbidden, automata.both(shape.dfa, lengths));
  }
  if (const KeywordRefusal* inner = names.refusals[string_type]) {
    reader.refuse(Key::property_names, object_type, Context::describe(inner->place, inner->reason),
                  inner->code);
  } else if (forbidden == nullptr) {
    reader.refuse(Key::property_names, object_type, "its automaton is too large",
                  ErrorCode::limit_exceeded);
  }
  return forbidden;
}

/// Gives the keys that no pattern matches, or null if that is not known.
inline const Dfa* read_pattern_rules(KeywordReader& reader, ObjectShape& shape,
                                     bool needs_unmatched) {
  const Dfa* unmatched = &Dfa::any();
  const KeywordPlace place = reader.keywords.place(Key::pattern_properties);
  for (const auto& [source, subschema] : reader.members(Key::pattern_properties)) {
    const SchemaTerm value = reader.term(subschema);
    if (value == any_value && !needs_unmatched) continue;
    const Dfa* keys = reader.pattern(Key::pattern_properties, object_type, source);
    if (keys != nullptr && value != any_value) shape.rules.push_back({keys, value, place});
    if (needs_unmatched) unmatched = reader.context.automata.without(unmatched, keys);
  }
  return unmatched;
}

inline void read_properties(KeywordReader& reader, ObjectShape& shape) {
  Context& context = reader.context;
  const SchemaTerm additional = reader.term(Key::additional_properties);
  const Dfa* unmatched = read_pattern_rules(reader, shape, additional != any_value);
  if (reader.keywords.has(Key::property_names)) {
    const Dfa* forbidden = read_forbidden_keys(reader);
    if (forbidden != nullptr && !forbidden->takes_nothing()) {
      shape.rules.push_back({forbidden, no_value, reader.keywords.place(Key::property_names)});
    }
  }
  const auto declared = reader.members(Key::properties);
  shape.properties.reserve(declared.size());
  for (const auto& [key, subschema] : declared) {
    const SchemaTerm value =
        context.terms.both(reader.term(subschema), by_rules(context, shape, key).value);
    shape.properties.push_back({key, value, false, shape.ranks++});
    if (context.work.exhausted()) break;
  }
  shape.sort();
  if (additional == any_value) return;
  if (unmatched == nullptr) {
    reader.refuse(Key::pattern_properties, object_type,
                  "the keys that its patterns leave over cannot be worked out");
  } else if (!unmatched->takes_nothing()) {
    shape.rules.push_back(
        {unmatched, additional, reader.keywords.place(Key::additional_properties)});
  }
}

inline void require(Context& context, ObjectShape& shape,
                    const std::vector<std::string_view>& keys) {
  std::vector<Property> undeclared;
  for (const std::string_view key : keys) {
    if (const Property* known = shape.find(key)) {
      shape.properties[index(known - shape.properties.data())].required = true;
    } else {
      undeclared.push_back({key, by_rules(context, shape, key).value, true});
    }
  }
  if (undeclared.empty()) return;
  shape.properties.insert(shape.properties.end(), undeclared.begin(), undeclared.end());
  shape.sort();
}

inline void read_object(KeywordReader& reader, std::vector<ObjectShape>& out) {
  ObjectShape shape{.min = reader.count(Key::min_properties, 0),
                    .max = reader.count(Key::max_properties, infinite)};
  read_properties(reader, shape);
  if (const Json* required = reader.keywords[Key::required]) {
    require(reader.context, shape, reader.names(Key::required, *required));
  }
  if (shape.min <= shape.max) out.push_back(std::move(shape));
}

}  // namespace tokendraw::detail::schema
