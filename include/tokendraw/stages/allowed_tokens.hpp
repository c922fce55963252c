#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/shared_table.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// Masks every token but these.
class AllowedTokens {
 public:
  static constexpr std::string_view name = "allowed_tokens";

  static Status check(const std::vector<Token>& ids) { return detail::check_some_ids(name, ids); }

  explicit AllowedTokens(const std::vector<Token>& ids)
      : ids_{ids}, words_{detail::mask_of(name, ids)} {}

  void mask(Candidates& candidates) const {
    ids_.within(candidates);
    candidates.allow(*words_);
  }

  void describe(Description& out) const { out.add_list("ids", ids_.ids()); }

 private:
  detail::TokenSet ids_;
  detail::SharedTable<std::vector<std::uint32_t>> words_;
};

}  // namespace tokendraw
