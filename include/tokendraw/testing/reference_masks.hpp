#pragma once

// The reference masks. A sampler runs its masks first, so call these before any other stage.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "tokendraw/core/token.hpp"
#include "tokendraw/testing/reference_row.hpp"

namespace tokendraw::detail::reference {

/// Whether `history` ends in all of `sequence` but its last token.
inline bool would_complete(std::span<const Token> history, std::span<const Token> sequence) {
  return history.size() + 1 >= sequence.size() &&
         std::equal(sequence.rbegin() + 1, sequence.rend(), history.rbegin());
}

}  // namespace tokendraw::detail::reference

namespace tokendraw::testing {

/// `Bitmask`: token i is bit i % 32 of word i / 32.
inline void bitmask(ReferenceRow& row, std::span<const std::uint32_t> words) {
  for (Token id = 0; id < row.size(); ++id) {
    if ((words[static_cast<std::size_t>(id / 32)] >> (id % 32) & 1U) == 0) row[id] = cut;
  }
}

/// `BannedTokens`. For `AllowedTokens` there is `row.keep_only(ids)`.
inline void ban(ReferenceRow& row, std::span<const Token> ids) {
  for (const Token id : ids) row[id] = cut;
}

/// One sequence of `BannedSequences`.
inline void ban_sequence(ReferenceRow& row, std::span<const Token> history,
                         std::span<const Token> sequence) {
  if (detail::reference::would_complete(history, sequence)) row[sequence.back()] = cut;
}

/// `NoRepeatNgram`.
inline void no_repeat_ngram(ReferenceRow& row, std::span<const Token> history, Count n) {
  const auto length = static_cast<std::size_t>(n);
  for (std::size_t start = 0; n > 0 && start + length <= history.size(); ++start) {
    ban_sequence(row, history, history.subspan(start, length));
  }
}

/// `MinLength`, when `length` tokens are there. Call it after the other masks: it gives way to
/// them.
inline void min_length(ReferenceRow& row, Count length, Count minimum,
                       std::span<const Token> stop_ids) {
  ReferenceRow without_stops = row;
  ban(without_stops, stop_ids);
  if (length < minimum && !without_stops.kept().empty()) row = without_stops;
}

/// `RepairLogits`.
inline void repair(ReferenceRow& row) {
  for (Token id = 0; id < row.size(); ++id) {
    if (std::isnan(row[id])) row[id] = 0;
    if (row[id] == -cut) row[id] = (std::numeric_limits<float>::max)();
  }
}

}  // namespace tokendraw::testing
