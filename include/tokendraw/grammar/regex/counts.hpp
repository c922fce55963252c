#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "tokendraw/grammar/regex/algebra.hpp"

namespace tokendraw::detail {

/// The parts of a chain in order, however its links are nested.
inline std::vector<Regex> chain_parts(RegexAlgebra& terms, Regex chain) {
  std::vector<Regex> parts;
  for (std::vector<Regex> stack{chain}; !stack.empty() && !terms.exhausted();) {
    const Regex part = stack.back();
    stack.pop_back();
    terms.spend(1);
    if (terms.kind(part) != TermKind::concat) {
      parts.push_back(part);
      continue;
    }
    stack.push_back(terms.link(part, 1));
    stack.push_back(terms.link(part, 0));
  }
  return parts;
}

/// A chain, seen as its leading assertions, a counted part and the rest.
struct CountedChain {
  static CountedChain of(RegexAlgebra& terms, Regex chain) {
    const std::vector<Regex> parts = chain_parts(terms, chain);
    std::size_t at = 0;
    while (at < parts.size() && terms.facts(parts[at]).max_chars == 0) ++at;
    if (at == parts.size()) return {.body = chain};
    const Terms::Words all{parts};
    CountedChain found{terms.sequence(all.first(at)), parts[at],
                       terms.sequence(all.subspan(at + 1))};
    if (terms.kind(parts[at]) == TermKind::repeat) {
      found.body = terms.link(parts[at]);
      found.min = terms.value(parts[at], 0);
      found.max = terms.value(parts[at], 1);
    }
    // Any text after the least count covers the further rounds.
    const bool is_open =
        found.rest == RegexAlgebra::any_text && !terms.facts(found.body).has_symbols;
    if (is_open) found.max = RegexAlgebra::unbounded;
    return found;
  }

  [[nodiscard]] auto all_but_counts() const { return std::tie(conditions, body, rest); }

  Regex conditions = RegexAlgebra::empty_text;
  Regex body = RegexAlgebra::empty_text;
  Regex rest = RegexAlgebra::empty_text;
  std::uint32_t min = 1;
  std::uint32_t max = 1;
};

/// The same texts, with the choices that differ only in a leading count made one:
/// `a{0,3}b|a{2,9}b` is `a{0,9}b`. A search for `[A-Z].{20}` has a choice for each capital among
/// the last 20 characters, and so a million states; merged, only the oldest capital counts.
inline Regex merge_counts(RegexAlgebra& terms, Regex regex) {
  if (terms.kind(regex) == TermKind::scope) {
    const auto before = static_cast<Before>(terms.value(regex));
    return terms.scope(merge_counts(terms, terms.link(regex)), before);
  }
  if (terms.kind(regex) != TermKind::either || terms.facts(regex).largest_count < 2) return regex;
  std::vector<CountedChain> chains;
  chains.reserve(terms.link_count(regex));
  for (std::size_t at = 0; at < terms.link_count(regex); ++at)
    chains.push_back(CountedChain::of(terms, terms.link(regex, at)));
  const auto is_before = [](const CountedChain& a, const CountedChain& b) {
    return a.all_but_counts() != b.all_but_counts() ? a.all_but_counts() < b.all_but_counts()
                                                    : a.min < b.min;
  };
  std::make_heap(chains.begin(), chains.end(), is_before);
  std::sort_heap(chains.begin(), chains.end(), is_before);

  std::vector<Regex> choices;
  for (auto next = chains.begin(); next != chains.end();) {
    CountedChain merged = *next;
    for (; next != chains.end() && next->all_but_counts() == merged.all_but_counts(); ++next) {
      if (next->min > std::uint64_t{merged.max} + 1) break;
      merged.max = (std::max)(merged.max, next->max);
    }
    const Regex counted = terms.repeat(merged.body, merged.min, merged.max);
    choices.push_back(terms.concat(merged.conditions, terms.concat(counted, merged.rest)));
  }
  return terms.either(std::move(choices));
}

}  // namespace tokendraw::detail
