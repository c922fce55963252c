#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/grammar/phases.hpp"

namespace tokendraw {

/// The text is complete within so many tokens, the stop id aside.
struct FinishWithin {
  Count tokens = 0;  ///< At least `Matcher::min_tokens()`. Phases count too.
};

/// All that a matcher can be given beside its grammar, in the order in which it acts.
struct MatcherOptions {
  /// Token healing: bytes that were taken off the prompt's end, up to 4,096. The first tokens must
  /// spell them. They come before the phases, and are no part of the grammar's text.
  std::string healed_bytes{};
  Phases phases{};                               ///< What comes before the grammar.
  std::optional<FinishWithin> budget{};          ///< It covers the healed bytes and the phases too.
  std::optional<std::vector<Token>> stop_ids{};  ///< In place of the vocabulary's.
};

}  // namespace tokendraw
