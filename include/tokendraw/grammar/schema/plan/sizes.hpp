#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/shapes.hpp"
#include "tokendraw/grammar/schema/number/search.hpp"
#include "tokendraw/grammar/schema/plan/rules.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"

// Works out the size of a rule, the bytes of its shortest text, from the sizes that its parts have
// so far. One pass over a rule is linear in its parts, but for `uniqueItems`, where values are
// counted.

namespace tokendraw::detail::schema {

/// A shortest text of the rule that is not in `used`, in the form that the set keeps, or "".
inline std::string unused_string(const StringRule& rule, const TextSet& used) {
  std::string text = "\"";
  const auto place = leave_used(rule, {rule.dfa->start(), 0}, {.seen = &used}, text);
  if (!place) return {};
  spell(rule, *place, text);
  return text;
}

/// With its quotes. A long text is not spelled, and counts one byte a character.
inline Count string_size(const StringRule& rule, Work& work) {
  const Count chars = rule.remaining(rule.dfa->start(), 0);
  if (rule.dfa->takes_all() || chars > 1000 || !work.spend(2 + chars)) return plus(chars, 2);
  const std::string text = unused_string(rule, {});
  return written_size(std::string_view{text}.substr(1)) + 2;
}

/// As `unused_string`, and "" too once the work runs out.
inline std::string unused_number(const NumberRule& rule, const TextSet& used, Work& work) {
  if (work.exhausted()) return {};
  NumberSearch search{rule, "", used};
  const std::optional<std::string> text = search.shortest();
  if (!work.spend(search.work()) || !text) return {};
  return canonical(Decimal::parse(*text));
}

/// How many different literals, strings and numbers there are, by finding them. It stops at
/// `wanted`, which is about `max_counted_values` at most.
inline Count count_scalars(const Values& values, Count wanted, Work& work) {
  const Count literals = std::popcount(values.literals);
  wanted -= literals;
  Count found = std::ssize(values.words);
  if (found >= wanted) return literals + found;
  TextSet used;
  for (const std::string_view word : values.words) used.insert(concat('"', word));
  const auto take = [&](const std::string& text) {
    // Each search passes over all that were found before.
    if (text.empty() || !work.spend(22 + std::ssize(text) + 2 * found)) return false;
    used.insert(text);
    return true;
  };
  for (const StringRule& rule : values.strings) {
    if (rule.is_roomy(rule.dfa->start(), 0)) return literals + wanted;
    while (found < wanted && take(unused_string(rule, used))) ++found;
  }
  for (const NumberRule& rule : values.numbers) {
    while (found < wanted && take(unused_number(rule, used, work))) ++found;
  }
  return literals + found;
}

/// Whether there are `wanted` different values. Arrays and objects are left to `UniqueItemsCheck`.
inline bool has_distinct(const Values& values, Count wanted, Work& work) {
  for (const ArrayRule& rule : values.arrays) {
    if (rule.size < infinite) return true;
  }
  for (const ObjectRule& rule : values.objects) {
    if (rule.size < infinite) return true;
  }
  return count_scalars(values, wanted, work) >= wanted;
}

/// The size of an array or an object. That of its `parts` counts a comma before the first too.
constexpr Count enclosed(Count parts, Count comma) {
  if (parts == 0) return 2;
  return parts >= plenty ? parts : parts + 2 - comma;
}

/// `stated_max` is the schema's; an item that has no value lowers it.
inline void measure(ArrayRule& rule, Count stated_max, Work& work) {
  work.spend(rule.positions.size() * (1 + rule.tallies.size()));
  rule.max = stated_max;
  Count before = 0;
  for (std::size_t at = 0; at < rule.positions.size(); ++at) {
    ArrayRule::Position& position = rule.positions[at];
    if (!position.item->exist()) rule.max = (std::min)(rule.max, static_cast<Count>(at));
    position.size_before = before;
    before = plus(before, plus(position.item->size, rule.comma));
  }
  const Count size = enclosed(rule.remaining(0, 0), rule.comma);
  // Values are only ever added, so once there are enough they need not be counted again.
  const bool is_first_text = rule.size == infinite && size < infinite;
  const bool must_count = is_first_text && rule.unique && rule.positions.size() == 1 &&
                          rule.min > 1 && rule.min <= max_counted_values;
  if (!must_count || has_distinct(*rule.at(0).item, rule.min, work)) rule.size = size;
}

/// The size of the cheapest `count` members that are not required.
inline Count optional_size(const ObjectRule& rule, Count count) {
  if (count <= 0) return 0;
  std::vector<CountPair> stock;  // a size, and how many members have it
  stock.reserve(rule.slots.size() + rule.classes.size());
  for (const auto& slot : rule.slots) stock.push_back({slot.size, Count{!slot.required}});
  for (const auto& others : rule.classes) stock.push_back({others.slot.size, others.supply});
  heap_sort(stock);
  Count total = 0;
  for (const auto& [size, supply] : stock) {
    total = plus(total, times((std::min)(count, supply), size));
    count -= supply;
  }
  return count > 0 ? infinite : total;
}

inline void measure_ranks(ObjectRule& rule) {
  const std::uint32_t last = next_number(rule.ranks) - 1;
  for (ObjectRule::Rank& rank : rule.ranks) rank = {last, 0};
  const auto add = [&](const ObjectRule::MemberSlot& slot, Count supply) {
    ObjectRule::Rank& rank = rule.ranks[slot.rank];
    if (slot.required) rank.barrier = slot.rank;
    if (slot.size < infinite) rank.supply = plus(rank.supply, supply);
  };
  for (const auto& slot : rule.slots) add(slot, 1);
  for (const auto& others : rule.classes) add(others.slot, others.supply);
  for (std::size_t at = last; at > 0; --at) {
    ObjectRule::Rank& earlier = rule.ranks[at - 1];
    earlier.barrier = (std::min)(earlier.barrier, rule.ranks[at].barrier);
    earlier.supply = plus(earlier.supply, rule.ranks[at].supply);
  }
}

/// A member is a comma, a quoted key, a colon and a value. A colon takes as many bytes as a comma.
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
      size = (std::min)(size, plus(key_size, others.witnesses[need]->size));
    }
  }
  measure_ranks(rule);
  if (rule.min > rule.required) rule.cheapest_optional = optional_size(rule, 1);
  Count total = plus(rule.required_size, optional_size(rule, rule.min - rule.required));
  for (const Count size : rule.need_sizes) total = plus(total, size);
  const Count fewest = (std::max)(rule.min, rule.required + Count{!rule.need_sizes.empty()});
  rule.size = fewest <= rule.max ? enclosed(total, comma) : infinite;
}

/// Whether the values have shrunk, or one of their rules has its first text.
inline bool measure(Values& values, const NormalForm& shapes, Count comma, Work& work) {
  Count size = (std::min)(values.size, (std::min)(values.number_size, values.string_size));
  if (values.literals != 0) size = std::min<Count>(size, values.literals == false_bit ? 5 : 4);
  bool has_new_rule = false;
  const auto take = [&](Count before, Count after) {
    has_new_rule |= before == infinite && after < infinite;
    size = (std::min)(size, after);
  };
  for (std::size_t at = 0; at < values.arrays.size(); ++at) {
    const Count before = values.arrays[at].size;
    measure(values.arrays[at], shapes.arrays[at].max, work);
    take(before, values.arrays[at].size);
  }
  for (ObjectRule& rule : values.objects) {
    const Count before = rule.size;
    measure(rule, comma, work);
    take(before, rule.size);
  }
  const bool has_shrunk = size < values.size;
  values.size = size;
  return has_shrunk || has_new_rule;
}

/// What finishing a character, at most 12 bytes, and closing the quote add to an open string.
inline constexpr Count string_closing = 13;

inline Count longest_ending(const StringRule& rule) {
  if (rule.dfa->takes_all()) return plus(rule.min, string_closing);
  const Count chars = rule.min > 0 ? plus(rule.min, rule.dfa->size()) : rule.dfa->farthest();
  constexpr Count longest_escape = 6;
  return plus(times(chars, longest_escape), string_closing);
}

/// Bounds the bytes that finish one of these values from any point in it, the values inside aside.
inline Count longest_ending(const Values& values) {
  Count longest = 5;  // false
  const auto widen = [&longest](Count size) { longest = (std::max)(longest, size); };
  for (const NumberRule& rule : values.numbers) {
    if (!rule.takes_any_integer) widen(2 * max_digits + 8);
  }
  for (const std::string_view word : values.words) widen(written_size(word) + string_closing);
  for (const StringRule& rule : values.strings) widen(longest_ending(rule));
  for (const ArrayRule& rule : values.arrays) {
    widen(rule.unique || !rule.tallies.empty() ? infinite : rule.size);
  }
  for (const ObjectRule& rule : values.objects) {
    widen(rule.asks_for_more_keys() ? infinite : rule.size);
    for (const std::string_view name : rule.names) widen(written_size(name) + string_closing + 7);
    for (const auto& others : rule.classes) {
      widen(others.keys.dfa->takes_all() ? longest_ending(others.keys) + 8 : infinite);
    }
  }
  return longest;
}

}  // namespace tokendraw::detail::schema
