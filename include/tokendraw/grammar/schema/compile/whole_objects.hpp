#pragma once

#include <algorithm>

#include "tokendraw/grammar/schema/compile/shapes.hpp"

// What can be done to an object only when all that the schema asks of it has been merged. To close
// each part of an `allOf` by itself would ban the keys that the other parts declare.

namespace tokendraw::detail::schema {

/// An object that needs more keys than it names stays open.
inline bool is_to_be_closed(const ObjectShape& object) {
  if (object.other_keys != OtherKeys::unwanted || !object.needs.empty()) return false;
  const auto may_come = [](const Property& property) { return property.value != no_value; };
  return object.min <= std::count_if(object.properties.begin(), object.properties.end(), may_come);
}

inline void finish_object(ObjectShape& object, bool frees_key_order) {
  if (is_to_be_closed(object)) object.rules.push_back({.value = no_value});
  if (!frees_key_order || object.always_ordered) return;
  for (Property& property : object.properties) property.rank = Property::undeclared;
}

}  // namespace tokendraw::detail::schema
