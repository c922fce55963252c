#pragma once

#include <algorithm>
#include <vector>

#include "tokendraw/grammar/schema/compile/context.hpp"

// Each kind of shape has the same three operations, on which algebra.hpp builds:
//   meet(context, a, b, out)   appends shapes for what both hold; false if they hold too much
//   complement(context, a, within, out)   the same, for what `within` holds and `a` may not
//   covers(context, a, b)      whether `a` plainly holds all of `b`

namespace tokendraw::detail::schema {

inline bool meet(Context& context, const NumberShape& a, const NumberShape& b,
                 std::vector<NumberShape>& out) {
  context.work.spend(2 + pairs_of(a.avoided, b.avoided) / 8);
  NumberShape both = a;
  const bool exact = both.narrow(b);
  if (!both.is_plainly_empty()) out.push_back(std::move(both));
  return exact;
}

inline bool complement(Context& /*context*/, const NumberShape& a, const NumberShape& /*within*/,
                       std::vector<NumberShape>& out) {
  out = a.complement();
  return true;
}

inline bool covers(Context& /*context*/, const NumberShape& a, const NumberShape& b) {
  NumberShape both = b;
  return both.narrow(a) && both == b;
}

inline bool meet(Context& context, const StringShape& a, const StringShape& b,
                 std::vector<StringShape>& out) {
  StringShape both{a.dfa, std::max(a.min, b.min), std::min(a.max, b.max)};
  if (both.min > both.max) return true;
  const Dfa* dfa = context.automata.both(a.dfa, b.dfa);
  if (dfa != nullptr) both.dfa = dfa;
  if (!both.dfa->takes_nothing() && both.dfa->shortest(both.dfa->start()) <= both.max) {
    out.push_back(both);
  }
  return dfa != nullptr;
}

inline bool complement(Context& context, const StringShape& a, const StringShape& within,
                       std::vector<StringShape>& out) {
  if (a.min > 0) out.push_back({.max = a.min - 1});
  if (a.max < infinite) out.push_back({.min = a.max + 1});
  if (a.dfa->takes_all() || a.dfa == within.dfa) return true;
  const Dfa* others = context.automata.complement(a.dfa);
  if (others != nullptr) out.push_back({others, a.min, a.max});
  return others != nullptr;
}

inline bool covers(Context& /*context*/, const StringShape& a, const StringShape& b) {
  return a.min <= b.min && b.max <= a.max && (a.dfa == b.dfa || a.dfa->takes_all());
}

}  // namespace tokendraw::detail::schema
