#pragma once

#include <algorithm>
#include <set>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/plan/sizes.hpp"

namespace tokendraw::detail::schema {

/// Decides whether `uniqueItems` can be enforced with no dead end.
class UniqueItemsCheck {
 public:
  explicit UniqueItemsCheck(Work& work) : work_{work} {}

  /// Empty if it can.
  std::string_view obstacle(const ArrayRule& rule) {
    if (rule.min > max_counted_values) return "it cannot be enforced with minItems above 1000";
    if (!rule.tallies.empty()) return "it cannot be enforced beside contains";
    for (const ArrayRule::Position& position : rule.positions) {
      if (can_search(*position.item)) continue;
      return "inside its items, remove contains, and let an object with undeclared keys have any "
             "number of them";
    }
    // Measuring has counted the values of a plain array, but took arrays and objects on trust.
    for (Count at = 0; at < std::min<Count>(rule.min, std::ssize(rule.positions)); ++at) {
      const Values& item = *rule.at(at).item;
      const bool is_last = at + 1 == std::ssize(rule.positions);
      const bool is_counted = at == 0 && is_last && item.arrays.empty() && item.objects.empty();
      const Count wanted = is_last ? rule.min : at + 1;
      if (!is_counted && variety(item, wanted, 0) < wanted)
        return "lower minItems: its items may have too few different values";
    }
    return {};
  }

 private:
  static constexpr int deepest_count = 8;

  /// Whether a `NoveltySearch` knows each rule that it can meet in these values.
  bool can_search(const Values& item) {
    std::set<const Values*> met;
    std::vector<const Values*> pending;
    const auto meet = [&](const Values* values) {
      if (work_.spend(2) && met.insert(values).second) pending.push_back(values);
    };
    for (meet(&item); !pending.empty();) {
      const Values& values = *pending.back();
      pending.pop_back();
      for (const ArrayRule& rule : values.arrays) {
        if (rule.size == infinite || rule.can_grow()) continue;
        if (!rule.tallies.empty()) return false;
        for (const ArrayRule::Position& position : rule.positions) meet(position.item);
      }
      for (const ObjectRule& rule : values.objects) {
        if (rule.size == infinite || rule.can_grow()) continue;
        for (const ObjectRule::KeyClass& others : rule.classes) {
          if (others.slot.size < infinite) return false;
        }
        for (const ObjectRule::MemberSlot& slot : rule.slots) meet(slot.value);
      }
    }
    return true;
  }

  /// There are at least so many different values. Counting stops near `wanted`.
  Count variety(const Values& values, Count wanted, int depth) {
    if (!values.exist()) return 0;
    if (wanted <= 1 || depth > deepest_count || !work_.spend(4)) return 1;
    const Count scalars = count_scalars(values, wanted, work_);
    // Rules of one type may overlap, so only the richest counts.
    Count arrays = 0;
    Count objects = 0;
    for (const ArrayRule& rule : values.arrays) {
      if (rule.size < infinite && scalars + arrays < wanted)
        arrays = (std::max)(arrays, variety(rule, wanted, depth + 1));
    }
    for (const ObjectRule& rule : values.objects) {
      if (rule.size < infinite && scalars + arrays + objects < wanted)
        objects = (std::max)(objects, variety(rule, wanted, depth + 1));
    }
    return scalars + arrays + objects;
  }

  Count variety(const ArrayRule& rule, Count wanted, int depth) {
    if (rule.can_grow()) return wanted;
    if (!rule.tallies.empty()) return 1;
    Count total = 0;
    Count of_this_length = 1;
    for (Count length = 0; of_this_length > 0 && work_.spend(1); ++length) {
      if (length >= rule.min) total += of_this_length;
      if (total >= wanted || of_this_length >= wanted || length == rule.max) break;
      const Count taken = rule.unique ? length : 0;
      const Count choices = variety(*rule.at(length).item, wanted + taken, depth) - taken;
      of_this_length = times(of_this_length, std::max<Count>(choices, length < rule.min ? 1 : 0));
    }
    return (std::max)(total, of_this_length);
  }

  Count variety(const ObjectRule& rule, Count wanted, int depth) {
    if (rule.can_grow()) return wanted;
    Count total = 1;
    Count owed = rule.min - rule.required;
    Count spare = rule.max - (std::max)(rule.min, rule.required);
    for (const ObjectRule::MemberSlot& slot : rule.slots) {
      if (total >= wanted) break;
      if (slot.size == infinite) continue;
      const bool must_come = slot.required || owed-- > 0;
      if (must_come || spare-- > 0)
        total = times(total, variety(*slot.value, wanted, depth) + Count{!must_come});
    }
    return total;
  }

  Work& work_;
};

}  // namespace tokendraw::detail::schema
