#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/simd/float_mode.hpp"
#include "tokendraw/stages/helpers/shared_table.hpp"
#include "tokendraw/stages/helpers/stable_order.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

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

  // NOLINTNEXTLINE(performance-unnecessary-value-param): the released signature.
  explicit LogitBias(std::vector<TokenBias> biases) : table_{tabulate(biases)} {}

  void mask(Candidates& candidates) const {
    candidates.require_ids(table_->banned);
    candidates.ban(table_->banned);
  }

  void apply(Candidates& candidates) const {
    const SummedBiases& table = *table_;
    candidates.require_ids(table.ids);
    candidates.edit(table.ids, [&table](Token id, double logit) {
      const auto place =
          std::lower_bound(table.ids.begin(), table.ids.end(), id) - table.ids.begin();
      return detail::add_to_logit(logit, table.biases.begin()[place]);
    });
  }

  void describe(Description& out) const {
    out.add_list<Token>("ids", table_->ids);
    out.add_list<double>("biases", table_->biases);
    if (!table_->banned.empty()) out.add_list<Token>("banned", table_->banned);
  }

 private:
  struct SummedBiases {
    std::vector<Token> ids;
    std::vector<double> biases;
    std::vector<Token> banned;
  };

  static SummedBiases tabulate(const std::vector<TokenBias>& biases) {
    check(biases).value();
    const detail::DefaultFloatMode mode;
    detail::StableOrder order;
    for (const TokenBias& entry : biases) order.add(entry.id);
    order.sort();
    SummedBiases table;
    for (std::size_t place = 0; place < biases.size(); ++place) {
      const auto [id, bias] = biases[order[place]];
      if (bias == -detail::infinity) {
        table.banned.push_back(id);
      } else if (!table.ids.empty() && table.ids.back() == id) {
        table.biases.back() += bias;
      } else {
        table.ids.push_back(id);
        table.biases.push_back(bias);
      }
    }
    return table;
  }

  detail::SharedTable<SummedBiases> table_;
};

}  // namespace tokendraw
