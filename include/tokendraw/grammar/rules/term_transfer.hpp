#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/regex/memo.hpp"
#include "tokendraw/grammar/regex/terms.hpp"

// Carries terms from one store to another as plain words: to a grammar's next engine, or into a
// saved matcher. The words are the number of terms; for each its kind, its numbers of links and of
// values, and then those; and last the roots. Terms are numbered in the order written, from
// `shared`: those below it are in both stores already. The layout is part of saved state version 1.

namespace tokendraw::detail {

/// `roots` and all that they link to at any depth, from `shared` up, each after its own links.
/// `places`, which starts empty, gets the index of each.
inline std::vector<Term> terms_under(const Terms& terms, std::span<const Term> roots, Term shared,
                                     Memo& places) {
  const auto is_new = [&](Term term) {
    return term >= shared && places.find(term) == Memo::missing;
  };
  std::vector<Term> listed;
  for (std::vector<Term> stack{roots.begin(), roots.end()}; !stack.empty();) {
    const Term term = stack.back();
    if (!is_new(term)) {
      stack.pop_back();
      continue;
    }
    const std::size_t height = stack.size();
    for (const Term link : terms.links(term)) {
      if (is_new(link)) stack.push_back(link);
    }
    if (stack.size() > height) continue;
    places.number(term);
    listed.push_back(term);
  }
  return listed;
}

inline std::vector<std::uint32_t> export_terms(const Terms& terms, std::span<const Term> roots,
                                               Term shared) {
  Memo places;
  const std::vector<Term> listed = terms_under(terms, roots, shared, places);
  std::vector<std::uint32_t> words;
  const auto write = [&](std::size_t word) { words.push_back(static_cast<std::uint32_t>(word)); };
  const auto write_term = [&](Term term) {
    write(term < shared ? term : shared + places.find(term));
  };
  write(listed.size());
  for (const Term term : listed) {
    write(static_cast<std::size_t>(terms.kind(term)));
    write(terms.link_count(term));
    write(terms.values(term).size());
    for (const Term link : terms.links(term)) write_term(link);
    for (const std::uint32_t value : terms.values(term)) write(value);
  }
  for (const Term root : roots) write_term(root);
  return words;
}

/// Whether a term of this kind has so many links and values.
inline bool has_layout(TermKind kind, std::size_t links, std::size_t values) {
  switch (kind) {
    case TermKind::nothing:
    case TermKind::empty_text: return links == 0 && values == 0;
    case TermKind::chars: return links == 0 && values > 0 && values % 2 == 0;
    case TermKind::symbol:
    case TermKind::behind: return links == 0 && values == 1;
    case TermKind::concat: return links == 2 && values == 0;
    case TermKind::either:
    case TermKind::both: return links >= 2 && values == 0;
    case TermKind::complement:
    case TermKind::ahead: return links == 1 && values == 0;
    case TermKind::repeat: return links == 1 && values == 2;
    case TermKind::scope:
    case TermKind::after:
    case TermKind::inside_char: return links == 1 && values == 1;
    case TermKind::labels: return links == 0 && values == 3;
    case TermKind::call:
    case TermKind::items: return links % 2 == 0 && values == 1 + links / 2;
  }
  return false;
}

/// The roots of an export, made in `terms`. Nothing if the words do not have the layout.
inline std::optional<std::vector<Term>> import_terms(Terms& terms,
                                                     std::span<const std::uint32_t> words,
                                                     Term shared) {
  if (words.empty()) return std::nullopt;
  std::vector<Term> made;
  std::vector<Term> found;
  const auto look_up = [&](std::span<const std::uint32_t> numbers) {
    found.clear();
    for (const std::uint32_t number : numbers) {
      if (number >= shared + made.size()) return false;
      found.push_back(number < shared ? number : made[number - shared]);
    }
    return true;
  };
  const auto take = [&](std::size_t size) {
    return std::exchange(words, words.subspan(size)).first(size);
  };
  for (const std::uint32_t count = take(1)[0]; made.size() < count;) {
    if (words.size() < 3 || words[0] > static_cast<std::uint32_t>(TermKind::after))
      return std::nullopt;
    const auto kind = static_cast<TermKind>(take(1)[0]);
    const std::uint32_t links = take(1)[0];
    const std::uint32_t values = take(1)[0];
    if (words.size() < std::uint64_t{links} + values) return std::nullopt;
    if (!has_layout(kind, links, values) || !look_up(take(links))) return std::nullopt;
    made.push_back(terms.make(kind, Terms::Words{found}, take(values)));
  }
  if (!look_up(words)) return std::nullopt;
  return found;
}

}  // namespace tokendraw::detail
