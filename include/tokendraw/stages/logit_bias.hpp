#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/edit_arithmetic.hpp"
#include "tokendraw/stages/token_lists.hpp"

namespace tokendraw {

/// An amount to add to a token's logit. -inf bans the token.
struct TokenBias {
  Token id;     ///< It must be in the vocabulary.
  double bias;  ///< Finite, or -inf.
};

/// Adds to the logits of some tokens. Biases of the same token add up. Its bans are masks.
class LogitBias {
 public:
  static constexpr std::string_view name = "logit_bias";

  static Status check(const std::vector<TokenBias>& biases) {
    for (const auto& [id, bias] : biases) {
      Status valid =
          detail::check_all({detail::check_ids(name, {&id, 1}), detail::check_bias(name, bias)});
      if (!valid) return valid;
    }
    return {};
  }

  explicit LogitBias(std::vector<TokenBias> biases) {
    check(biases).value();
    std::stable_sort(biases.begin(), biases.end(),
                     [](TokenBias a, TokenBias b) { return a.id < b.id; });
    for (const auto& [id, bias] : biases) {
      if (bias == -detail::infinity) {
        banned_.push_back(id);
      } else if (!ids_.empty() && ids_.back() == id) {
        biases_.back() += bias;
      } else {
        ids_.push_back(id);
        biases_.push_back(bias);
      }
    }
  }

  void mask(Candidates& candidates) const {
    candidates.require_ids(banned_);
    candidates.ban(banned_);
  }

  void apply(Candidates& candidates) const {
    candidates.require_ids(ids_);
    candidates.edit(ids_, [this](Token id, double logit) {
      const auto place = std::lower_bound(ids_.begin(), ids_.end(), id) - ids_.begin();
      return detail::add_to_logit(logit, biases_.begin()[place]);
    });
  }

  void describe(Description& out) const {
    out.add_list<Token>("ids", ids_);
    out.add_list<double>("biases", biases_);
    if (!banned_.empty()) out.add_list<Token>("banned", banned_);
  }

 private:
  std::vector<Token> ids_;
  std::vector<double> biases_;
  std::vector<Token> banned_;
};

}  // namespace tokendraw
