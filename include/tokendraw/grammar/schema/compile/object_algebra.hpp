#pragma once

#include <algorithm>
#include <concepts>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/array_algebra.hpp"
#include "tokendraw/grammar/schema/compile/context.hpp"

namespace tokendraw::detail::schema {

/// What the rules of `object` ask of a key that is not among its properties.
inline Property by_rules(Context& context, const ObjectShape& object, std::string_view key) {
  SchemaTerm value = any_value;
  for (const KeyRule& rule : object.rules) {
    const bool is_any = rule.keys->takes_all();
    context.work.spend(is_any ? 0 : 1 + key.size() / 16);
    if (is_any || rule.keys->matches(key)) value = context.terms.both(value, rule.value);
  }
  return {key, value};
}

/// Shows `visit` what `a` and `b` ask of each key that either names, until it returns false.
template <std::predicate<const Property&, const Property&> Visitor>
bool pair_properties(Context& context, const ObjectShape& a, const ObjectShape& b,
                     const Visitor& visit) {
  auto x = a.properties.begin();
  auto y = b.properties.begin();
  std::size_t visits = 0;
  bool goes_on = true;
  for (; goes_on && (x != a.properties.end() || y != b.properties.end()); ++visits) {
    const int order = x == a.properties.end()   ? 1
                      : y == b.properties.end() ? -1
                                                : x->key.compare(y->key);
    const Property left = order <= 0 ? *x : by_rules(context, a, y->key);
    const Property right = order >= 0 ? *y++ : by_rules(context, b, x->key);
    if (order <= 0) ++x;
    goes_on = visit(left, right);
  }
  context.work.spend(visits / 4);
  return goes_on;
}

/// Whether a key that one of them requires can have no value. Leaves come first: a tag usually
/// tells two shapes apart before anything deep has to be worked out.
inline bool clash(Context& context, const ObjectShape& a, const ObjectShape& b) {
  for (const bool leaves : {true, false}) {
    const auto agree = [&](const Property& x, const Property& y) {
      if (!x.required && !y.required) return true;
      if (x.value == no_value || y.value == no_value) return false;
      if (leaves != (context.terms[x.value].is_leaf && context.terms[y.value].is_leaf)) return true;
      const bool is_news = !(x.required && context.terms.implies(x.value, y.value)) &&
                           !(y.required && context.terms.implies(y.value, x.value));
      return !is_news || !context.are_plainly_apart(x.value, y.value);
    };
    if (!pair_properties(context, a, b, agree)) return true;
  }
  return false;
}

/// Whether a key outside the properties could still meet `need`.
inline bool has_room_for(Context& context, const ObjectShape& object, const KeyRule& need) {
  const Dfa* keys = need.keys;
  for (const KeyRule& rule : object.rules) {
    if (!context.are_plainly_apart(rule.value, need.value)) continue;
    if (rule.keys->takes_all()) return false;
    keys = context.automata.without(keys, rule.keys);
  }
  return keys == nullptr || !keys->takes_nothing();
}

/// `object` names keys that `origin` did not, and one of them may be what a need of `origin` asks.
inline void place_need(Context& context, ObjectShape object, const ObjectShape& origin,
                       const KeyRule& need, std::vector<ObjectShape>& out) {
  const std::size_t before = out.size();
  for (std::size_t at = 0; at < object.properties.size() && !context.work.exhausted(); ++at) {
    const Property& property = object.properties[at];
    if (origin.find(property.key) != nullptr || !need.keys->matches(property.key)) continue;
    if (property.required && context.terms.implies(property.value, need.value)) {
      out.resize(before);
      out.push_back(std::move(object));
      return;
    }
    if (context.are_plainly_apart(property.value, need.value)) continue;
    context.work.spend(object.properties.size());
    Property& chosen = out.emplace_back(object).properties[at];
    chosen.required = true;
    chosen.value = context.terms.both(property.value, need.value);
  }
  if (!has_room_for(context, object, need)) return;
  if (std::find(object.needs.begin(), object.needs.end(), need) == object.needs.end())
    object.needs.push_back(need);
  out.push_back(std::move(object));
}

inline bool meet(Context& context, const ObjectShape& a, const ObjectShape& b,
                 std::vector<ObjectShape>& out) {
  if ((a.is_any() && b.needs.empty()) || (b.is_any() && a.needs.empty())) {
    out.push_back(a.is_any() ? b : a);
    return true;
  }
  if (std::max(a.min, b.min) > std::min(a.max, b.max) || clash(context, a, b)) return true;
  ObjectShape both{.rules = a.rules,
                   .min = std::max(a.min, b.min),
                   .max = std::min(a.max, b.max),
                   .ranks = plus(a.ranks, b.ranks)};
  add_new(both.rules, b.rules);
  both.properties.reserve(std::max(a.properties.size(), b.properties.size()));
  Count required = 0;
  pair_properties(context, a, b, [&](const Property& x, const Property& y) {
    both.properties.push_back({x.key, context.terms.both(x.value, y.value),
                               x.required || y.required, std::min(x.rank, plus(a.ranks, y.rank))});
    required += Count{x.required || y.required};
    return true;
  });
  context.work.spend(4 + std::ssize(both.properties) + pairs_of(a.rules, b.rules));
  if (required > both.max) return true;
  std::vector<ObjectShape> ways;
  ways.push_back(std::move(both));
  bool exact = true;
  for (const ObjectShape* origin : {&a, &b}) {
    for (const KeyRule& need : origin->needs) {
      exact = exact && ways.size() <= max_alternatives;
      if (!exact) break;
      for (ObjectShape& way : std::exchange(ways, {})) {
        place_need(context, std::move(way), *origin, need, ways);
      }
    }
  }
  for (ObjectShape& way : ways) out.push_back(std::move(way));
  return exact;
}

inline bool complement(Context& context, const ObjectShape& a, const ObjectShape& within,
                       std::vector<ObjectShape>& out) {
  if (a.min > 0) out.push_back({.max = a.min - 1});
  if (a.max < infinite) out.push_back({.min = a.max + 1});
  for (const Property& property : a.properties) {
    const Property* known = within.find(property.key);
    if (property.required && (known == nullptr || !known->required)) {
      out.push_back({.properties = {{property.key, no_value}}});
    }
    if (!context.terms.implies(known != nullptr ? known->value : any_value, property.value)) {
      out.push_back({.properties = {{property.key, negated(property.value), true}}});
    }
  }
  const auto with_same_names = [&]() -> ObjectShape& {
    context.work.spend(a.properties.size());
    ObjectShape& shape = out.emplace_back();
    for (const Property& property : a.properties) shape.properties.push_back({property.key});
    return shape;
  };
  for (const KeyRule& rule : a.rules) {
    with_same_names().needs.push_back({rule.keys, negated(rule.value), context.place});
  }
  for (const KeyRule& need : a.needs) {
    with_same_names().rules.push_back({need.keys, negated(need.value), context.place});
  }
  return true;
}

inline bool covers(Context& context, const ObjectShape& a, const ObjectShape& b) {
  const auto all_in = [](const std::vector<KeyRule>& some, const std::vector<KeyRule>& more) {
    return std::all_of(some.begin(), some.end(), [&](const KeyRule& rule) {
      return std::find(more.begin(), more.end(), rule) != more.end();
    });
  };
  if (b.min < a.min || b.max > a.max || !all_in(a.rules, b.rules) || !all_in(a.needs, b.needs)) {
    return false;
  }
  return pair_properties(context, a, b, [&](const Property& x, const Property& y) {
    // A need of `b` may be met by a key that `a` names, and that does not count for `a`.
    if (!a.needs.empty() && b.find(x.key) == nullptr) return false;
    return (y.required || !x.required) && context.terms.implies(y.value, x.value);
  });
}

}  // namespace tokendraw::detail::schema
