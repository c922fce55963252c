#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/plan/sizes.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"

// Under `uniqueItems` an item that cannot grow for ever, such as a closed object, may be left with
// only endings that repeat an earlier item. Those earlier items are its *rivals*.
//
// The search follows the rivals part by part, and succeeds at the first place where the item can
// differ from all that are left: by ending, by going on, or by another value. So it never visits
// more than the rivals' own parts, and usually only the first.

namespace tokendraw::detail::schema {

/// One part of the canonical text of an array or an object, which is its bracket and its parts.
/// The label is an item's position, or a quote and a key.
inline std::string labelled(std::string_view label, std::string_view value) {
  return concat(label.size(), ':', label, value.size(), ':', value);
}

/// Removes and gives the first label or value of some parts.
inline std::string_view take_field(std::string_view& parts) {
  std::size_t size = 0;
  const char* colon = std::from_chars(parts.data(), parts.data() + parts.size(), size).ptr;
  parts.remove_prefix(index(colon + 1 - parts.data()) + size);
  return {colon + 1, size};
}

/// The value with this label in a canonical text. Empty if there is none.
inline std::string_view part_of(std::string_view whole, std::string_view label) {
  for (whole.remove_prefix(1); !whole.empty();) {
    const bool is_wanted = take_field(whole) == label;
    if (const std::string_view value = take_field(whole); is_wanted) return value;
  }
  return {};
}

inline Count part_count(std::string_view whole) {
  Count fields = 0;
  for (whole.remove_prefix(1); !whole.empty(); ++fields) take_field(whole);
  return fields / 2;
}

/// True only if there are too many values ever to be used up.
inline bool is_boundless(const Values& values) {
  for (const StringRule& rule : values.strings) {
    if (rule.is_roomy(rule.dfa->start(), 0)) return true;
  }
  return !values.numbers.empty() && values.numbers[0].takes_any_integer;
}

/// An array or an object so far, with the rivals that have all its parts.
struct PartialValue {
  WordViews rivals;
  Count count = 0;    ///< Of its parts.
  Count missing = 0;  ///< Required keys still to come.
  TextSet items{};    ///< Its own, under `uniqueItems`.
};

/// The rivals that have one value in the next place.
struct RivalGroup {
  std::string_view value;
  WordViews rivals;
};

class NoveltySearch {
 public:
  explicit NoveltySearch(Work& work) : work_{work} {}

  /// Whether one of the values is not among `used`.
  bool has_unused(const Values& values, const TextSet& used) {
    if (used.empty() || !work_.spend(4)) return values.exist();
    if (has_unused_scalar(values, used)) return true;
    PartialValue start;
    if (!values.arrays.empty()) used.list('[', start.rivals);
    for (const ArrayRule& rule : values.arrays) {
      if (can_differ(rule, start)) return true;
    }
    start.rivals.clear();
    if (!values.objects.empty()) used.list('{', start.rivals);
    for (const ObjectRule& rule : values.objects) {
      start.missing = rule.required;
      std::vector<std::size_t> names;
      for (std::size_t name = 0; name < rule.slots.size(); ++name) {
        if (rule.slots[name].size < infinite) names.push_back(name);
      }
      if (can_differ(rule, names, start)) return true;
    }
    return false;
  }

  /// Whether the array can be finished as none of its rivals.
  bool can_differ(const ArrayRule& rule, const PartialValue& start) {
    if (rule.can_grow()) return true;
    for (std::vector<PartialValue> pending{start}; !pending.empty() && work_.spend(4);) {
      const PartialValue at = std::move(pending.back());
      pending.pop_back();
      if (at.rivals.empty() || (at.count >= rule.min && !ends_as_rival(at))) return true;
      if (at.count >= rule.max) continue;
      if (is_boundless(*rule.at(at.count).item)) return true;
      std::vector<RivalGroup> groups = by_value(at.rivals, concat(at.count));
      if (can_leave(*rule.at(at.count).item, at.items, groups)) return true;
      for (RivalGroup& group : groups) {
        pending.push_back({std::move(group.rivals), at.count + 1, 0, at.items});
        if (rule.unique) pending.back().items.insert(group.value);
      }
    }
    return false;
  }

  /// Likewise for an object that may still have any of `names`, which hold all that it must have.
  bool can_differ(const ObjectRule& rule, std::span<const std::size_t> names,
                  const PartialValue& start) {
    if (rule.can_grow()) return true;
    // Each with how many of the names are settled, as present or as absent.
    std::vector<std::pair<PartialValue, std::size_t>> pending;
    const auto can_end = [&](Count count, Count missing, std::size_t settled) {
      return count + missing <= rule.max && count + std::ssize(names.subspan(settled)) >= rule.min;
    };
    if (can_end(start.count, start.missing, 0)) pending.emplace_back(start, 0);
    while (!pending.empty() && work_.spend(4)) {
      PartialValue at = std::move(pending.back().first);
      const std::size_t settled = pending.back().second;
      pending.pop_back();
      if (at.rivals.empty() || (settled == names.size() && !ends_as_rival(at))) return true;
      if (settled == names.size()) continue;
      const ObjectRule::MemberSlot& slot = rule.slots[names[settled]];
      const std::string label = concat('"', rule.names[names[settled]]);
      const Count missing = at.missing - Count{slot.required};
      if (can_end(at.count + 1, missing, settled + 1)) {
        if (is_boundless(*slot.value)) return true;
        std::vector<RivalGroup> groups = by_value(at.rivals, label);
        if (can_leave(*slot.value, {}, groups)) return true;
        for (RivalGroup& group : groups)
          pending.emplace_back(PartialValue{std::move(group.rivals), at.count + 1, missing},
                               settled + 1);
      }
      if (slot.required || !can_end(at.count, at.missing, settled + 1)) continue;
      std::erase_if(at.rivals,
                    [&](std::string_view rival) { return !part_of(rival, label).empty(); });
      pending.emplace_back(std::move(at), settled + 1);
    }
    return false;
  }

  /// Rivals without such a part are left out.
  std::vector<RivalGroup> by_value(const WordViews& rivals, std::string_view label) {
    std::vector<RivalGroup> groups;
    NumbersByText places;
    for (const std::string_view rival : rivals) {
      work_.spend(8 + rival.size() / 16);
      const std::string_view value = part_of(rival, label);
      if (value.empty()) continue;
      const auto [place, is_new] = places.try_emplace(std::string{value}, next_number(groups));
      if (is_new) groups.push_back({value, {}});
      groups[place->second].rivals.push_back(rival);
    }
    return groups;
  }

 private:
  bool ends_as_rival(const PartialValue& at) {
    work_.spend(at.rivals.size());
    const auto is_whole = [&](std::string_view rival) { return part_count(rival) == at.count; };
    return std::any_of(at.rivals.begin(), at.rivals.end(), is_whole);
  }

  bool has_unused_scalar(const Values& values, const TextSet& used) {
    for (std::size_t literal = 0; literal < literal_words.size(); ++literal) {
      if ((values.literals >> literal & 1) != 0 && !used.contains(literal_words[literal]))
        return true;
    }
    for (const std::string_view word : values.words) {
      if (!work_.spend(8) || !used.contains(concat('"', word))) return true;
    }
    for (const StringRule& rule : values.strings) {
      std::string text = "\"";
      if (leave_used(rule, {rule.dfa->start(), 0}, {.seen = &used, .work = &work_}, text))
        return true;
    }
    for (const NumberRule& rule : values.numbers) {
      NumberSearch search{rule, "", used};
      const bool is_found = search.can_go_on();
      if (!work_.spend(24 + 6 * search.work()) || is_found) return true;
    }
    return false;
  }

  /// Whether the next part can be what no rival has there, nor `barred`. If not, drops the groups
  /// whose value it cannot be either, as that of a rival under another rule.
  bool can_leave(const Values& values, const TextSet& barred, std::vector<RivalGroup>& groups) {
    TextSet used = barred;
    for (const RivalGroup& group : groups) used.insert(group.value);
    work_.spend(16 * groups.size());
    if (has_unused(values, used)) return true;
    // A value is legal exactly if to free it alone leaves one unused.
    std::erase_if(groups, [&](const RivalGroup& group) {
      return !work_.spend(16) || barred.contains(group.value) ||
             !has_unused(values, used.without(group.value));
    });
    return false;
  }

  Work& work_;
};

}  // namespace tokendraw::detail::schema
