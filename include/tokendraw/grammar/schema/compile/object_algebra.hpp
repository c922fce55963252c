#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/context.hpp"

// The three operations of algebra.hpp, for objects. Two objects meet key by key: where only one of
// them names a key, the other's rules say what it asks of that key. An object fails a shape by its
// size, by one named key, by a key that breaks a rule, or by having no key that meets a need.

namespace tokendraw::detail::schema {

/// What the rules of `object` ask of a key that is not among its properties.
inline SchemaTerm by_rules(CompileContext& context, const ObjectShape& object,
                           std::string_view key) {
  SchemaTerm value = any_value;
  for (const KeyRule& rule : object.rules) {
    const bool is_any = rule.keys->takes_all();
    if (!is_any) context.work.spend(1 + key.size() / 16);
    if (is_any || rule.keys->matches(key)) value = context.terms.both(value, rule.value);
  }
  return value;
}

/// Shows `visit` what `a` and `b` ask of each key that either names, in order, until it returns
/// false. Whether it never did.
template <std::predicate<const Property&, const Property&> Visitor>
bool pair_properties(CompileContext& context, const ObjectShape& a, const ObjectShape& b,
                     const Visitor& visit) {
  std::span<const Property> left = a.properties;
  std::span<const Property> right = b.properties;
  std::size_t visits = 0;
  bool goes_on = true;
  for (; goes_on && !(left.empty() && right.empty()); ++visits) {
    int order = left.empty() ? 1 : -1;
    if (!left.empty() && !right.empty()) order = left[0].key.compare(right[0].key);
    const Property x =
        order <= 0 ? left[0] : Property{right[0].key, by_rules(context, a, right[0].key)};
    const Property y = order >= 0 ? right[0] : Property{x.key, by_rules(context, b, x.key)};
    if (order <= 0) left = left.subspan(1);
    if (order >= 0) right = right.subspan(1);
    goes_on = visit(x, y);
  }
  context.work.spend(visits / 4);
  return goes_on;
}

/// Whether a key that one of them requires can have no value. Leaves come first: a tag usually
/// tells two shapes apart before anything deep has to be worked out.
inline bool clash(CompileContext& context, const ObjectShape& a, const ObjectShape& b) {
  const SchemaTerms& terms = context.terms;
  for (const bool leaves : {true, false}) {
    const auto agree = [&](const Property& x, const Property& y) {
      if (!x.required && !y.required) return true;
      if (x.value == no_value || y.value == no_value) return false;
      if (leaves != (terms[x.value].is_leaf && terms[y.value].is_leaf)) return true;
      if (x.required && terms.implies(x.value, y.value)) return true;
      if (y.required && terms.implies(y.value, x.value)) return true;
      return !context.are_plainly_apart(x.value, y.value);
    };
    if (!pair_properties(context, a, b, agree)) return true;
  }
  return false;
}

/// Whether a key outside the properties could still meet `need`.
inline bool has_room_for(CompileContext& context, const ObjectShape& object, const KeyRule& need) {
  const Dfa* keys = need.keys;
  for (const KeyRule& rule : object.rules) {
    if (!context.are_plainly_apart(rule.value, need.value)) continue;
    if (rule.keys->takes_all()) return false;
    keys = context.automata.without(keys, rule.keys);
  }
  return keys == nullptr || !keys->takes_nothing();
}

/// Appends a shape for each way in which `object` can meet a need of `origin`: by a key that
/// `object` names and `origin` did not, or by one that neither names.
inline void place_need(CompileContext& context, ObjectShape&& object, const ObjectShape& origin,
                       const KeyRule& need, std::vector<ObjectShape>& out) {
  const std::size_t before = out.size();
  for (std::size_t at = 0; at < object.properties.size() && !context.work.exhausted(); ++at) {
    const Property& property = object.properties[at];
    if (origin.find(property.key) != nullptr || !need.keys->matches(property.key)) continue;
    if (property.required && context.terms.implies(property.value, need.value)) {
      // The need is met already, so this one shape covers all the ways.
      while (out.size() > before) out.pop_back();
      return out.push_back(std::move(object));
    }
    if (context.are_plainly_apart(property.value, need.value)) continue;
    context.work.spend(object.properties.size());
    out.push_back(ObjectShape{object});
    Property& chosen = out.back().properties[at];
    chosen.required = true;
    chosen.value = context.terms.both(property.value, need.value);
  }
  if (!has_room_for(context, object, need)) return;
  if (!contains(object.needs, need)) object.needs.push_back(KeyRule{need});
  out.push_back(std::move(object));
}

/// Multiplies `ways` by the ways to meet each need of `origin`. False if they become too many.
inline bool place_needs(CompileContext& context, const ObjectShape& origin,
                        std::vector<ObjectShape>& ways) {
  for (const KeyRule& need : origin.needs) {
    if (ways.size() > max_alternatives) return false;
    std::vector<ObjectShape> more;
    for (ObjectShape& way : ways) place_need(context, std::move(way), origin, need, more);
    ways.swap(more);
  }
  return true;
}

/// Where there is room for one key beside the required ones, that key has to meet all the needs.
/// They then become rules, which can be enforced under any maximum.
inline void settle_needs(CompileContext& context, ObjectShape& object) {
  const auto is_required = [](const Property& property) { return property.required; };
  const Count required =
      std::count_if(object.properties.begin(), object.properties.end(), is_required);
  if (object.needs.empty() || object.max != required + 1) return;
  const Dfa* keys = &Dfa::any();
  SchemaTerm value = any_value;
  for (const KeyRule& need : object.needs) {
    keys = context.automata.both(keys, need.keys);
    value = context.terms.both(value, need.value);
  }
  const Dfa* others = context.automata.complement(keys);
  if (others == nullptr) return;
  for (Property& property : object.properties) {
    if (!property.required) property.value = no_value;
  }
  const KeywordPlace place = object.needs[0].place;
  if (!others->takes_nothing()) object.rules.push_back({others, no_value, place});
  if (value != any_value) object.rules.push_back({keys, value, place});
  object.min = object.max;
  object.needs.clear();
}

inline bool meet(CompileContext& context, const ObjectShape& a, const ObjectShape& b,
                 std::vector<ObjectShape>& out) {
  const OtherKeys other_keys = (std::max)(a.other_keys, b.other_keys);
  if ((a.is_any() && b.needs.empty()) || (b.is_any() && a.needs.empty())) {
    out.push_back(ObjectShape{a.is_any() ? b : a});
    out.back().other_keys = other_keys;
    return true;
  }
  const Count min = (std::max)(a.min, b.min);
  const Count max = (std::min)(a.max, b.max);
  if (min > max || clash(context, a, b)) return true;
  ObjectShape both{.rules = a.rules, .min = min, .max = max, .ranks = plus(a.ranks, b.ranks)};
  both.other_keys = other_keys;
  both.has_regex_keys = a.has_regex_keys || b.has_regex_keys;
  add_new(both.rules, b.rules);
  both.properties.reserve((std::max)(a.properties.size(), b.properties.size()));
  Count required = 0;
  pair_properties(context, a, b, [&](const Property& x, const Property& y) {
    const bool is_required = x.required || y.required;
    const Count rank = (std::min)(x.rank, plus(a.ranks, y.rank));
    both.properties.push_back({x.key, context.terms.both(x.value, y.value), is_required, rank});
    required += Count{is_required};
    return true;
  });
  context.work.spend(4 + std::ssize(both.properties) + pairs_of(a.rules, b.rules));
  if (required > max) return true;
  std::vector<ObjectShape> ways;
  ways.push_back(std::move(both));
  const bool exact = place_needs(context, a, ways) && place_needs(context, b, ways);
  for (ObjectShape& way : ways) {
    if (context.prunes) settle_needs(context, way);
  }
  move_all(ways, out);
  return exact;
}

/// Appends a shape for each way in which an object of `within` can fail `a`.
inline void list_failures(CompileContext& context, const ObjectShape& a, const ObjectShape& within,
                          std::vector<ObjectShape>& out) {
  if (a.min > 0) out.push_back({.max = a.min - 1});
  if (a.max < infinite) out.push_back({.min = a.max + 1});
  const auto add_shape = [&]() -> ObjectShape& { return out.emplace_back(ObjectShape{}); };
  for (const Property& property : a.properties) {
    const Property* known = within.find(property.key);
    const bool may_lack = property.required && (known == nullptr || !known->required);
    const bool may_differ =
        !context.implies(known != nullptr ? known->value : any_value, property.value);
    if (may_lack && may_differ && context.prunes) {
      // One shape says both, where two would double the list for each branch of a `oneOf`.
      add_shape().properties.push_back({property.key, negated(property.value)});
      continue;
    }
    if (may_lack) add_shape().properties.push_back({property.key, no_value});
    if (may_differ) add_shape().properties.push_back({property.key, negated(property.value), true});
  }
  // Rules and needs speak only of the keys that `a` does not name.
  const auto add_same_names = [&]() -> ObjectShape& {
    context.work.spend(a.properties.size());
    ObjectShape& shape = add_shape();
    for (const Property& property : a.properties) shape.properties.push_back({property.key});
    return shape;
  };
  for (const KeyRule& rule : a.rules) {
    add_same_names().needs.push_back({rule.keys, negated(rule.value), context.place});
  }
  for (const KeyRule& need : a.needs) {
    add_same_names().rules.push_back({need.keys, negated(need.value), context.place});
  }
}

/// Whether the term has few values, all scalars, as has a key that tells kinds of objects apart.
inline bool is_tag(CompileContext& context, SchemaTerm term) {
  if (!context.terms[term].is_leaf || context.is_plainly_empty(term)) return false;
  const NormalForm& values = context.expand(term);
  context.work.spend(values.numbers.size() / 16);
  const auto is_bounded = [](const NumberShape& shape) {
    return shape.low.exists() && shape.high.exists();
  };
  return values.strings.empty() && values.arrays.empty() && values.objects.empty() &&
         std::all_of(values.numbers.begin(), values.numbers.end(), is_bounded);
}

/// Under pruning an object fails by a tag, or else has the tags and fails by something else. The
/// latter shapes then meet no hole with other tags, so holes add to the list and do not multiply
/// it.
inline bool complement(CompileContext& context, const ObjectShape& a, const ObjectShape& within,
                       std::vector<ObjectShape>& out) {
  // No shape says "some key is no regex".
  if (a.has_regex_keys && !within.has_regex_keys) return false;
  if (!context.prunes) {
    list_failures(context, a, within, out);
    return true;
  }
  context.work.spend(a.properties.size());
  ObjectShape tags;
  ObjectShape rest = a;
  for (Property& property : rest.properties) {
    if (!is_tag(context, property.value)) continue;
    tags.properties.push_back({property.key, property.value, property.required});
    property = {property.key};
  }
  list_failures(context, tags, within, out);
  std::vector<ObjectShape> failures;
  list_failures(context, rest, within, failures);
  bool exact = true;
  for (const ObjectShape& failure : failures) {
    if (context.work.spend(1)) exact &= meet(context, failure, tags, out);
  }
  return exact;
}

/// Whether `a` keeps all the keys of `b`, should the two be closed.
inline bool covers_once_closed(const ObjectShape& a, const ObjectShape& b) {
  if (a.other_keys == OtherKeys::described) return true;
  if (b.other_keys != OtherKeys::unwanted) return a.other_keys == b.other_keys;
  return std::all_of(b.properties.begin(), b.properties.end(),
                     [&a](const Property& property) { return a.find(property.key) != nullptr; });
}

inline bool covers(CompileContext& context, const ObjectShape& a, const ObjectShape& b) {
  if (b.min < a.min || b.max > a.max || !covers_once_closed(a, b)) return false;
  if (a.has_regex_keys && !b.has_regex_keys) return false;
  if (!contains_all(b.rules, a.rules) || !contains_all(b.needs, a.needs)) return false;
  return pair_properties(context, a, b, [&](const Property& x, const Property& y) {
    // A need of `b` may be met by a key that `a` names, and that does not count for `a`.
    if (!a.needs.empty() && b.find(x.key) == nullptr) return false;
    return (y.required || !x.required) && context.implies(y.value, x.value);
  });
}

}  // namespace tokendraw::detail::schema
