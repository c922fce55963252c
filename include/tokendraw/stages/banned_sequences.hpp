#pragma once

#include <string_view>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/sequence_index.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// Masks each token that would complete one of these sequences.
class BannedSequences {
 public:
  static constexpr std::string_view name = "banned_sequences";

  static Status check(const std::vector<std::vector<Token>>& sequences, Prompt /*prompt*/ = {}) {
    return detail::check_sequences(name, sequences);
  }

  explicit BannedSequences(const std::vector<std::vector<Token>>& sequences,
                           Prompt prompt = Prompt::included)
      : table_{sequences, prompt} {
    check(sequences).value();
  }

  void mask(Candidates& candidates) const { table_.mask(candidates); }
  void describe(Description& out) const { table_.describe(out); }

 private:
  detail::SequenceIndex table_;
};

}  // namespace tokendraw
