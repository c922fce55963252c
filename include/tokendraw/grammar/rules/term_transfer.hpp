#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tokendraw/grammar/regex/memo.hpp"
#include "tokendraw/grammar/regex/terms.hpp"

namespace tokendraw::detail {

/// A term and all that it links to, at any depth, each after its own links.
inline std::vector<Term> terms_under(const Terms& terms, Term root) {
  std::vector<Term> parts{root};
  Memo seen;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    for (const Term link : terms.links(parts[at])) {
      if (seen.insert(link)) parts.push_back(link);
    }
  }
  std::sort(parts.begin(), parts.end());
  return parts;
}

/// Flattens `roots` and all that they link to. Terms below `shared` are in both stores already.
/// The layout is the number of terms; each as kind, links, values, then those; then the roots.
inline std::vector<std::uint32_t> export_terms(const Terms& terms, std::span<const Term> roots,
                                               Term shared) {
  std::vector<std::uint32_t> words{0};
  Memo numbers;
  const auto number_of = [&](Term term) { return term < shared ? term : numbers.find(term); };
  std::vector<Term> stack{roots.begin(), roots.end()};
  while (!stack.empty()) {
    const Term term = stack.back();
    const std::size_t height = stack.size();
    if (number_of(term) != Memo::missing) {
      stack.pop_back();
      continue;
    }
    for (const Term link : terms.links(term)) {
      if (number_of(link) == Memo::missing) stack.push_back(link);
    }
    if (stack.size() > height) continue;
    numbers.set(term, shared + words[0]++);
    words.push_back(static_cast<std::uint32_t>(terms.kind(term)));
    words.push_back(static_cast<std::uint32_t>(terms.link_count(term)));
    words.push_back(static_cast<std::uint32_t>(terms.values(term).size()));
    for (const Term link : terms.links(term)) words.push_back(number_of(link));
    for (const std::uint32_t value : terms.values(term)) words.push_back(value);
  }
  for (const Term root : roots) words.push_back(number_of(root));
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
  const std::uint32_t count = words[0];
  for (words = words.subspan(1); made.size() < count;) {
    if (words.size() < 3 || words.size() - 3 < std::uint64_t{words[1]} + words[2] ||
        words[0] > static_cast<std::uint32_t>(TermKind::items) ||
        !has_layout(static_cast<TermKind>(words[0]), words[1], words[2]) ||
        !look_up(words.subspan(3, words[1]))) {
      return std::nullopt;
    }
    made.push_back(terms.make(static_cast<TermKind>(words[0]), Terms::Words{found},
                              words.subspan(3 + std::size_t{words[1]}, words[2])));
    words = words.subspan(3 + std::size_t{words[1]} + words[2]);
  }
  if (!look_up(words)) return std::nullopt;
  return found;
}

}  // namespace tokendraw::detail
