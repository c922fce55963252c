#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/plan/sizes.hpp"

// Finds what the object rules of one place have in common, so that a step need not visit each of
// the thousands in an enum of objects or an `anyOf` of tools. It changes no text and no ending.

namespace tokendraw::detail::schema {

/// Whether two rules take the same keys at every point, and only names.
inline bool have_same_keys(const ObjectRule& a, const ObjectRule& b) {
  const auto is_like = [](const ObjectRule::MemberSlot& x, const ObjectRule::MemberSlot& y) {
    return x.rank == y.rank && x.required == y.required &&
           (x.size < infinite) == (y.size < infinite);
  };
  return a.classes.empty() && b.classes.empty() && a.min == b.min && a.max == b.max &&
         a.names == b.names && a.ranks.size() == b.ranks.size() &&
         std::equal(a.slots.begin(), a.slots.end(), b.slots.begin(), is_like);
}

/// For rules with the same keys.
inline bool can_be_family(std::span<const ObjectRule> rules) {
  constexpr std::size_t fewest = 8;
  const auto has_exact_size = [](const ObjectRule& rule) { return rule.size < plenty; };
  return rules.size() >= fewest && rules[0].required == std::ssize(rules[0].slots) &&
         std::all_of(rules.begin(), rules.end(), has_exact_size);
}

/// Whether the rules have only words under the name, and so few that a pool is quick to make.
inline bool can_pool(std::span<const ObjectRule> rules, std::size_t name) {
  constexpr Count bytes_per_rule = 256;
  Count room = bytes_per_rule * std::ssize(rules);
  for (const ObjectRule& rule : rules) {
    const Values& values = *rule.slots[name].value;
    if (values.literals != 0 || !values.numbers.empty() || !values.strings.empty()) return false;
    if (!values.arrays.empty() || !values.objects.empty()) return false;
    for (const std::string_view word : values.words) {
      room -= std::ssize(word) + Count{sizeof(std::string_view)};
      if (room < 0) return false;
    }
  }
  return true;
}

inline WordPool pool_words(const ObjectFamily& family, std::size_t name) {
  const auto size_without = [name](const ObjectRule& rule) {
    return rule.required_size - rule.slots[name].size;
  };
  WordPool pool;
  pool.values.size = pool.values.string_size = family.shortest->slots[name].value->size;
  std::vector<std::pair<std::string_view, const ObjectRule*>> listed;
  NumbersByPair offers;  // numbered as they would be if each rule made its own
  for (const ObjectRule& rule : family.rules) {
    const Values* values = rule.slots[name].value;
    offers.try_emplace({reinterpret_cast<std::uintptr_t>(values), 0},
                       static_cast<std::uint32_t>(offers.size()));
    for (const std::string_view word : values->words) listed.emplace_back(word, &rule);
    pool.spread = (std::max)(pool.spread, size_without(rule) - size_without(*family.shortest));
  }
  heap_sort(listed);
  for (const auto& [word, rule] : listed) {
    if (pool.words.empty() || pool.values.words.back() != word) {
      pool.values.words.push_back(word);
      pool.words.push_back({.first_rule = next_number(pool.rules)});
    }
    const auto address = reinterpret_cast<std::uintptr_t>(rule->slots[name].value);
    const CountPair cost{size_without(*rule) + written_size(word), offers[{address, 0}]};
    pool.words.back().cost = (std::min)(pool.words.back().cost, cost);
    ++pool.words.back().rule_count;
    pool.rules.push_back(rule);
  }
  return pool;
}

inline ObjectFamily make_family(std::span<const ObjectRule> rules) {
  const auto is_shorter = [](const ObjectRule& a, const ObjectRule& b) { return a.size < b.size; };
  const auto [shortest, longest] = std::minmax_element(rules.begin(), rules.end(), is_shorter);
  ObjectFamily family{rules, &*shortest, longest->size - shortest->size};
  family.keys.resize(rules[0].slots.size());
  for (std::size_t name = 0; name < family.keys.size(); ++name) {
    ObjectFamily::Key& key = family.keys[name];
    key.is_shared = std::all_of(rules.begin(), rules.end(), [&](const ObjectRule& rule) {
      return rule.slots[name].value == rules[0].slots[name].value;
    });
    if (!key.is_shared && can_pool(rules, name)) key.pool = pool_words(family, name);
  }
  return family;
}

/// Sets `same_keys` and `family`. No `Values` that the rules hold may have a rule without a text.
inline void find_families(std::span<ObjectRule> rules, std::list<ObjectFamily>& families) {
  while (!rules.empty()) {
    std::size_t count = 1;
    while (count < rules.size() && have_same_keys(rules[0], rules[count])) ++count;
    const std::span<ObjectRule> alike = rules.first(count);
    const ObjectFamily* family =
        can_be_family(alike) ? &families.emplace_back(make_family(alike)) : nullptr;
    for (ObjectRule& rule : alike) {
      rule.same_keys = alike.data();
      rule.family = family;
    }
    rules = rules.subspan(count);
  }
}

}  // namespace tokendraw::detail::schema
