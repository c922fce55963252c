#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/sampler/logprobs.hpp"
#include "tokendraw/stages/bitmask.hpp"  // IWYU pragma: export

namespace tokendraw {

/// What one stage left of a row.
struct StageEffect {
  std::string stage;                   ///< As `describe()` shows it, such as "top_k(k=40)".
  std::vector<TokenProbability> kept;  ///< In id order, with their probabilities after the stage.
  double mass = 1;                     ///< What the kept tokens held just before the stage.
  double raw_mass = 1;                 ///< What they hold of the model's own distribution.
  double entropy = 0;                  ///< Of `kept`, in nats.

  /// Nothing if the token is not kept.
  [[nodiscard]] std::optional<double> probability(Token token) const {
    const auto found = std::partition_point(
        kept.begin(), kept.end(), [token](const TokenProbability& at) { return at.id < token; });
    if (found == kept.end() || found->id != token) return std::nullopt;
    return found->probability;
  }
};

/// A step, stage by stage.
struct Explanation {
  /// The row itself, under the name "logits", then the stages in the order that they run.
  std::vector<StageEffect> stages;

  /// The stage that removed the token, or null if it can be drawn. For a token that the row
  /// itself masks or lacks, the first entry.
  [[nodiscard]] const StageEffect* removed_by(Token token) const {
    std::size_t first_without = stages.size();
    while (first_without > 0 && !stages[first_without - 1].probability(token)) --first_without;
    return first_without < stages.size() ? &stages[first_without] : nullptr;
  }
};

}  // namespace tokendraw
