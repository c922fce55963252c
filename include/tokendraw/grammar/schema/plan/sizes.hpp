#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/shapes.hpp"
#include "tokendraw/grammar/schema/plan/rules.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"

// Works out the size of a rule from the sizes that its parts have so far.

namespace tokendraw::detail::schema {

/// A shortest text of the rule that is not in `used`, in the form that the set keeps, or "".
inline std::string unused_string(const StringRule& rule, const TextSet& used) {
  std::string text = "\"";
  const auto place = leave_used(rule, {rule.dfa->start(), 0}, {.seen = &used}, text);
  if (!place) return {};
  spell(rule, *place, text);
  return text;
}

/// A long text is not spelled, and counts one byte a character.
inline Count string_size(const StringRule& rule, Work& work) {
  const Count chars = rule.remaining(rule.dfa->start(), 0);
  if (rule.dfa->takes_all() || chars > 1000 || !work.spend(2 + index(chars))) return plus(chars, 2);
  return written_size(unused_string(rule, {}).substr(1)) + 2;
}

/// Whether there are `wanted` different values. That is at most `max_counted_values`.
inline bool has_distinct(const Values& values, Count wanted, Work& work) {
  const auto exists = [](const auto& rule) { return rule.size < infinite; };
  if (std::any_of(values.arrays.begin(), values.arrays.end(), exists) ||
      std::any_of(values.objects.begin(), values.objects.end(), exists))
    return true;
  wanted -= std::popcount(values.literals) + std::ssize(values.words);
  if (wanted <= 0) return true;
  TextSet used;
  for (const std::string_view word : values.words) used.insert(concat('"', word));
  // Each search passes over all that were found before.
  std::size_t found = values.words.size();
  const auto take = [&](const std::string& text) {
    if (text.empty() || !work.spend(20 + text.size() + 2 * ++found)) return false;
    used.insert(text);
    return --wanted > 0;
  };
  for (const StringRule& rule : values.strings) {
    if (rule.is_roomy(rule.dfa->start(), 0)) return true;
    while (wanted > 0 && take(unused_string(rule, used))) {
    }
  }
  for (const NumberRule& rule : values.numbers) {
    for (bool goes_on = wanted > 0 && !work.exhausted(); goes_on;) {
      NumberSearch search{rule, "", used};
      const auto text = search.shortest();
      goes_on = work.spend(search.work()) && text && take(canonical(Decimal::parse(*text)));
    }
  }
  return wanted <= 0;
}

/// `parts` counts one comma too many, unless there are none.
constexpr Count enclosed(Count parts, Count comma) {
  return parts == 0 ? 2 : parts >= plenty ? parts : parts + 2 - comma;
}

/// `stated_max` is the schema's; an item that has no value lowers it.
inline void measure(ArrayRule& rule, Count stated_max, Work& work) {
  work.spend(rule.positions.size() * (1 + rule.tallies.size()));
  rule.max = stated_max;
  Count before = 0;
  for (std::size_t at = 0; at < rule.positions.size(); ++at) {
    ArrayRule::Position& position = rule.positions[at];
    if (!position.item->exist()) rule.max = std::min(rule.max, static_cast<Count>(at));
    position.size_before = before;
    before = plus(before, plus(position.item->size, rule.comma));
  }
  const Count size = enclosed(rule.remaining(0, 0), rule.comma);
  // Values are only ever added, so they need not be counted again.
  const bool counts = rule.unique && rule.min > 1 && rule.min <= max_counted_values &&
                      rule.positions.size() == 1 && rule.size == infinite && size < infinite;
  if (!counts || has_distinct(*rule.at(0).item, rule.min, work)) rule.size = size;
}

/// The size of the cheapest `count` members that are not required.
inline Count optional_size(const ObjectRule& rule, Count count) {
  if (count <= 0) return 0;
  struct Stock {
    Count size = 0;
    Count supply = 0;
  };
  std::vector<Stock> stock;
  for (const auto& slot : rule.slots) stock.push_back({slot.size, slot.required ? 0 : 1});
  for (const auto& others : rule.classes) stock.push_back({others.slot.size, others.supply});
  std::sort(stock.begin(), stock.end(),
            [](const Stock& a, const Stock& b) { return a.size < b.size; });
  Count total = 0;
  for (const auto& [size, supply] : stock) {
    total = plus(total, times(std::min(count, supply), size));
    count -= supply;
  }
  return count > 0 ? infinite : total;
}

inline void measure_ranks(ObjectRule& rule) {
  const auto last = static_cast<std::uint32_t>(rule.ranks.size() - 1);
  for (ObjectRule::Rank& rank : rule.ranks) rank = {last, 0};
  const auto add = [&](const ObjectRule::MemberSlot& slot, Count supply) {
    ObjectRule::Rank& rank = rule.ranks[slot.rank];
    if (slot.required) rank.barrier = slot.rank;
    if (slot.size < infinite) rank.supply = plus(rank.supply, supply);
  };
  for (const auto& slot : rule.slots) add(slot, 1);
  for (const auto& others : rule.classes) add(others.slot, others.supply);
  for (std::size_t at = last; at > 0; --at) {
    ObjectRule::Rank& rank = rule.ranks[at - 1];
    rank = {std::min(rank.barrier, rule.ranks[at].barrier),
            plus(rank.supply, rule.ranks[at].supply)};
  }
}

/// A colon takes as many bytes as a comma.
inline void measure(ObjectRule& rule, Count comma, Work& work) {
  work.spend(1 + rule.slots.size() / 4 + rule.classes.size() * (2 + rule.need_sizes.size()));
  rule.required_size = 0;
  for (std::size_t at = 0; at < rule.slots.size(); ++at) {
    ObjectRule::MemberSlot& slot = rule.slots[at];
    work.spend(rule.names[at].size() / 64);
    slot.size = plus(written_size(rule.names[at]) + 2 + 2 * comma, slot.value->size);
    if (slot.required) rule.required_size = plus(rule.required_size, slot.size);
  }
  for (Count& size : rule.need_sizes) size = infinite;
  for (ObjectRule::KeyClass& others : rule.classes) {
    const Count key_size = plus(others.key_size, 2 * comma);
    others.slot.size = plus(key_size, others.slot.value->size);
    for (std::size_t need = 0; need < rule.need_sizes.size(); ++need) {
      Count& size = rule.need_sizes[need];
      size = std::min(size, plus(key_size, others.witnesses[need]->size));
    }
  }
  measure_ranks(rule);
  if (rule.min > rule.required) rule.cheapest_optional = optional_size(rule, 1);
  Count total = plus(rule.required_size, optional_size(rule, rule.min - rule.required));
  for (const Count size : rule.need_sizes) total = plus(total, size);
  const Count fewest = std::max(rule.min, rule.required + Count{!rule.need_sizes.empty()});
  rule.size = fewest <= rule.max ? enclosed(total, comma) : infinite;
}

}  // namespace tokendraw::detail::schema
