#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/context.hpp"

// The three operations of algebra.hpp, for numbers and for strings.

namespace tokendraw::detail::schema {

inline bool meet(CompileContext& context, const NumberShape& a, const NumberShape& b,
                 std::vector<NumberShape>& out) {
  context.work.spend(2 + pairs_of(a.avoided, b.avoided) / 8);
  NumberShape both = a;
  const bool exact = both.narrow(b);
  if (!both.is_plainly_empty()) out.push_back(std::move(both));
  return exact;
}

inline bool complement(CompileContext& /*context*/, const NumberShape& a,
                       const NumberShape& /*within*/, std::vector<NumberShape>& out) {
  if (a.low.exists()) out.push_back({.high = a.low.opposite()});
  if (a.high.exists()) out.push_back({.low = a.high.opposite()});
  if (a.step) {
    out.push_back({a.low, a.high});
    out.back().avoided.push_back(Divisor{*a.step});
  }
  for (const Divisor& avoided : a.avoided) out.push_back({a.low, a.high, avoided});
  if (a.forms == NumberShape::bare) out.push_back({.forms = NumberShape::decorated});
  if (a.forms == NumberShape::decorated) out.push_back({.forms = NumberShape::bare});
  return true;
}

inline bool covers(CompileContext& /*context*/, const NumberShape& a, const NumberShape& b) {
  NumberShape both = b;
  return both.narrow(a) && both == b;
}

inline bool meet(CompileContext& context, const StringShape& a, const StringShape& b,
                 std::vector<StringShape>& out) {
  const Count min = (std::max)(a.min, b.min);
  const Count max = (std::min)(a.max, b.max);
  const RegexVerdict regex = a.regex != RegexVerdict::unknown ? a.regex : b.regex;
  if (min > max || (b.regex != RegexVerdict::unknown && b.regex != regex)) return true;
  const Dfa* exact = context.automata.both(a.dfa, b.dfa);
  const Dfa* dfa = exact != nullptr ? exact : a.dfa;
  if (!dfa->takes_nothing() && dfa->shortest(dfa->start()) <= max)
    out.push_back({dfa, min, max, regex});
  return exact != nullptr;
}

inline bool complement(CompileContext& context, const StringShape& a, const StringShape& within,
                       std::vector<StringShape>& out) {
  if (a.min > 0) out.push_back({.max = a.min - 1});
  if (a.max < infinite) out.push_back({.min = a.max + 1});
  if (a.regex == RegexVerdict::valid) out.push_back({.regex = RegexVerdict::invalid});
  if (a.regex == RegexVerdict::invalid) out.push_back({.regex = RegexVerdict::valid});
  if (a.dfa->takes_all() || a.dfa == within.dfa) return true;
  const Dfa* others = context.automata.complement(a.dfa);
  if (others != nullptr) out.push_back({others, a.min, a.max});
  return others != nullptr;
}

inline bool covers(CompileContext& /*context*/, const StringShape& a, const StringShape& b) {
  if (a.regex != RegexVerdict::unknown && a.regex != b.regex) return false;
  return a.min <= b.min && b.max <= a.max && (a.dfa == b.dfa || a.dfa->takes_all());
}

}  // namespace tokendraw::detail::schema
