#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/context.hpp"

// The three operations of algebra.hpp, for arrays. Two arrays meet position by position. An array
// fails a shape by its length, by one item, or by one tally.

namespace tokendraw::detail::schema {

/// False only if plainly no item can count for a tally that asks for one.
inline bool can_reach_tally(CompileContext& context, const ArrayShape& array,
                            const ItemTally& tally) {
  if (tally.min == 0) return true;
  const Count alike_from = std::max<Count>(std::ssize(array.prefix), tally.from);
  for (Count at = tally.from; at <= alike_from && at < array.max; ++at) {
    if (!context.is_plainly_empty(context.terms.both(array.item(at), tally.term))) return true;
  }
  return false;
}

/// Whether plainly every item from its position on counts for the tally.
inline bool counts_all(CompileContext& context, const ArrayShape& array, const ItemTally& tally) {
  const Count alike_from = std::max<Count>(std::ssize(array.prefix), tally.from);
  for (Count at = tally.from; at <= alike_from && at < array.max; ++at) {
    if (!context.is_plainly_empty(context.terms.both(array.item(at), negated(tally.term))))
      return false;
  }
  return true;
}

/// A tally that every item counts for only bounds the length, and one that allows no match is a
/// rule for the items. Few tallies can be enforced together, so these are best taken out.
inline void settle_tallies(CompileContext& context, ArrayShape& array) {
  std::vector<ItemTally> kept;
  for (const ItemTally& tally : array.tallies) {
    context.work.spend(1 + std::max<Count>(std::ssize(array.prefix), tally.from));
    if (tally.max == 0) {
      while (std::ssize(array.prefix) < tally.from) array.prefix.push_back(array.rest);
      for (std::size_t at = index(tally.from); at < array.prefix.size(); ++at)
        array.prefix[at] = context.terms.both(array.prefix[at], negated(tally.term));
      array.rest = context.terms.both(array.rest, negated(tally.term));
    } else if (counts_all(context, array, tally)) {
      if (tally.min > 0) array.min = (std::max)(array.min, plus(tally.from, tally.min));
      array.max = (std::min)(array.max, plus(tally.from, tally.max));
    } else {
      kept.push_back(ItemTally{tally});
    }
  }
  array.tallies.swap(kept);
}

inline bool meet(CompileContext& context, const ArrayShape& a, const ArrayShape& b,
                 std::vector<ArrayShape>& out) {
  if (a.is_any() || b.is_any()) {
    out.push_back(ArrayShape{a.is_any() ? b : a});
    return true;
  }
  ArrayShape both = a.unique ? a : b;
  both.min = (std::max)(a.min, b.min);
  both.max = (std::min)(a.max, b.max);
  both.rest = context.terms.both(a.rest, b.rest);
  both.prefix.resize((std::max)(a.prefix.size(), b.prefix.size()));
  context.work.spend(std::ssize(both.prefix) + pairs_of(a.tallies, b.tallies));
  for (Count at = 0; at <= std::ssize(both.prefix) && at < both.max; ++at) {
    const SchemaTerm item = context.terms.both(a.item(at), b.item(at));
    if (at < std::ssize(both.prefix)) both.prefix[index(at)] = item;
    // The array must end before an item that has no value.
    if (item == no_value || (at < both.min && context.is_plainly_empty(item))) both.max = at;
  }
  add_new(both.tallies, a.unique ? b.tallies : a.tallies);
  if (context.prunes) settle_tallies(context, both);
  if (both.min > both.max) return true;
  if (both.max < std::ssize(both.prefix)) both.prefix.resize(index(both.max));
  for (const ItemTally& tally : both.tallies) {
    if (!can_reach_tally(context, both, tally)) return true;
  }
  out.push_back(std::move(both));
  return true;
}

inline bool complement(CompileContext& context, const ArrayShape& a, const ArrayShape& within,
                       std::vector<ArrayShape>& out) {
  if (a.min > 0) out.push_back({.max = a.min - 1});
  if (a.max < infinite) out.push_back({.min = a.max + 1});
  // In a short array, name the item that fails: several tallies could not be enforced there.
  const Count longest = (std::min)(a.max, within.max);
  const Count named = longest <= 16 ? longest : std::ssize(a.prefix);
  for (Count at = 0; at < named && context.work.spend(at / 8); ++at) {
    if (a.item(at) == any_value) continue;
    out.push_back({.min = at + 1});
    out.back().prefix.resize(index(at) + 1);
    out.back().prefix.back() = negated(a.item(at));
  }
  const auto add_tally = [&](SchemaTerm term, Count from, Count min, Count max) {
    out.push_back({});
    out.back().tallies.push_back({term, from, min, max, context.place});
  };
  if (named < longest && a.rest != any_value) add_tally(negated(a.rest), named, 1, infinite);
  for (const ItemTally& tally : a.tallies) {
    if (tally.min > 0) add_tally(tally.term, tally.from, 0, tally.min - 1);
    if (tally.max < infinite) add_tally(tally.term, tally.from, tally.max + 1, infinite);
  }
  // No shape says "some item repeats".
  return !a.unique || within.unique || longest <= 1;
}

inline bool covers(CompileContext& context, const ArrayShape& a, const ArrayShape& b) {
  if (b.min < a.min || b.max > a.max || (a.unique && !b.unique)) return false;
  const Count positions = (std::max)(std::ssize(a.prefix), std::ssize(b.prefix)) + 1;
  context.work.spend(positions / 4);
  for (Count at = 0; at < (std::min)(positions, b.max); ++at) {
    if (!context.implies(b.item(at), a.item(at))) return false;
  }
  return contains_all(b.tallies, a.tallies);
}

}  // namespace tokendraw::detail::schema
