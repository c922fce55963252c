#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/token_lists.hpp"

namespace tokendraw {

/// A bias on the last of `tokens`, for when the history ends in the others. -inf bans it.
struct BiasedSequence {
  std::vector<Token> tokens;  ///< At least one.
  double bias;                ///< Finite, or -inf.
};

namespace detail {

/// Sequences filed by their last token but one, so that a step looks only at those that can apply.
class SequenceTable {
 public:
  /// No sequence is empty.
  SequenceTable(std::vector<BiasedSequence> sequences, Prompt prompt)
      : sequences_{std::move(sequences)}, prompt_{prompt} {
    std::stable_sort(sequences_.begin(), sequences_.end(),
                     [](const auto& a, const auto& b) { return key(a) < key(b); });
    for (const BiasedSequence& sequence : sequences_) {
      reach_ = std::max<Count>(reach_, std::ssize(sequence.tokens) - 1);
      for (const Token id : sequence.tokens) largest_id_ = std::max(largest_id_, id);
    }
  }

  /// Calls `visit(token, bias)` for each sequence that one more token would complete.
  template <std::invocable<Token, double> Visit>
  void for_each_completion(Candidates& candidates, const Visit& visit) const {
    candidates.require_ids({&largest_id_, 1});
    const std::span<const Token> recent = candidates.history().last(reach_, prompt_);
    const auto visit_filed_under = [&](Token wanted) {
      auto at = std::partition_point(sequences_.begin(), sequences_.end(),
                                     [&](const auto& sequence) { return key(sequence) < wanted; });
      for (; at != sequences_.end() && key(*at) == wanted; ++at) {
        if (at->tokens.size() <= recent.size() + 1 &&
            std::equal(at->tokens.rbegin() + 1, at->tokens.rend(), recent.rbegin())) {
          visit(at->tokens.back(), at->bias);
        }
      }
    };
    visit_filed_under(single);
    if (!recent.empty()) visit_filed_under(recent.back());
  }

  /// Bans the completions whose bias is -inf.
  void mask(Candidates& candidates) const {
    ban_each(candidates, [&](const auto& ban) {
      for_each_completion(candidates, [&](Token id, double bias) {
        if (bias == -infinity) ban(id);
      });
    });
  }

  void describe(Description& out) const {
    std::vector<std::string> items;
    items.reserve(sequences_.size());
    for (const auto& [tokens, bias] : sequences_) {
      items.push_back(bias == -infinity ? spell(tokens) : concat(spell(tokens), ":", bias));
    }
    out.add_list<std::string>("sequences", items);
    describe_prompt(out, prompt_);
  }

 private:
  static constexpr Token single = -1;

  static Token key(const BiasedSequence& sequence) {
    return sequence.tokens.size() > 1 ? sequence.tokens.end()[-2] : single;
  }

  std::vector<BiasedSequence> sequences_;
  Prompt prompt_;
  Count reach_ = 0;
  Token largest_id_ = 0;
};

}  // namespace detail
}  // namespace tokendraw
