#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "tokendraw/grammar/schema/text/automata.hpp"
#include "tokendraw/grammar/schema/text/formats.hpp"
#include "tokendraw/grammar/schema/text/regex_scanner.hpp"

// The format `regex` has two automata, for the texts that are surely regexes and for those that are
// surely none. Neither is the other's complement, so the algebra must not work with them: a shape
// only carries the verdict that it asks for, and gets its automaton when nothing can negate it.

namespace tokendraw::detail::schema {

/// Ascending ranges of all characters. A `RegexScanner` treats those of one range alike.
inline std::vector<Dfa::Edge> scanner_alphabet() {
  std::vector<char32_t> starts{first_surrogate, last_surrogate + 1, max_code_point + 1};
  for (char32_t code = 0; code <= 0x80; ++code) starts.push_back(code);
  for (const char32_t anchor : range_anchors) starts.insert(starts.end(), {anchor, anchor + 1});
  heap_sort(starts);
  std::vector<Dfa::Edge> ranges;
  for (std::size_t at = 1; at < starts.size(); ++at) {
    const bool is_surrogate = starts[at] > first_surrogate && starts[at - 1] <= last_surrogate;
    if (starts[at - 1] < starts[at] && !is_surrogate)
      ranges.push_back({starts[at - 1], starts[at] - 1});
  }
  return ranges;
}

/// One edge for each run of characters that lead to the same state.
inline void add_scanner_edges(const RegexScanner& from, std::span<const Dfa::Edge> alphabet,
                              DfaExplorer& explorer) {
  const auto target_of = [&](char32_t code) {
    RegexScanner to = from;
    to.read(code);
    return to.name();
  };
  for (std::size_t at = 0; at < alphabet.size();) {
    Dfa::Edge run = alphabet[at++];
    const NumberPair target = target_of(run.low);
    while (at < alphabet.size() && alphabet[at].low == run.high + 1 &&
           target_of(alphabet[at].low) == target)
      run.high = alphabet[at++].high;
    explorer.add_edge(run.low, run.high, target);
  }
}

/// The texts that get `verdict`, which is not `unknown`.
inline const Dfa& automaton_of(RegexVerdict verdict) {
  static std::array<std::atomic<const Dfa*>, 2> automata{};
  return permanent_automaton(automata[verdict == RegexVerdict::valid ? 0 : 1],
                             [verdict](Work& work, DfaStore& store) {
                               const std::vector<Dfa::Edge> alphabet = scanner_alphabet();
                               DfaExplorer explorer{RegexScanner{}.name(), work};
                               while (explorer.has_next()) {
                                 const RegexScanner from{explorer.next()};
                                 add_scanner_edges(from, alphabet, explorer);
                                 explorer.finish_state(from.verdict() == verdict);
                               }
                               explorer.finish(store);
                             });
}

}  // namespace tokendraw::detail::schema
