#pragma once

#include <string_view>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/sequence_index.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// Adds a bias to each token that would complete a sequence. Biases add up. Its bans are masks.
class SequenceBias {
 public:
  static constexpr std::string_view name = "sequence_bias";

  static Status check(const std::vector<BiasedSequence>& sequences, Prompt /*prompt*/ = {}) {
    for (const auto& [tokens, bias] : sequences) {
      Status valid =
          detail::check_all({detail::check_some_ids(name, tokens), detail::check_bias(name, bias)});
      if (!valid) return valid;
    }
    return {};
  }

  explicit SequenceBias(const std::vector<BiasedSequence>& sequences,
                        Prompt prompt = Prompt::included)
      : table_{sequences, prompt} {
    check(sequences).value();
  }

  void mask(Candidates& candidates) const { table_.mask(candidates); }

  void apply(Candidates& candidates) const {
    table_.for_each_completion(candidates, [&](Token id, double bias) {
      candidates.edit({&id, 1}, [bias](double logit) { return detail::add_to_logit(logit, bias); });
    });
  }

  void describe(Description& out) const { table_.describe(out); }

 private:
  detail::SequenceIndex table_;
};

}  // namespace tokendraw
