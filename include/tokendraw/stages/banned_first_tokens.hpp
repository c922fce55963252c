#pragma once

#include <string_view>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// Masks these tokens as the first of the output.
class BannedFirstTokens {
 public:
  static constexpr std::string_view name = "banned_first_tokens";

  static Status check(const std::vector<Token>& ids) { return detail::check_ids(name, ids); }

  explicit BannedFirstTokens(const std::vector<Token>& ids) : ids_{ids} { check(ids).value(); }

  void mask(Candidates& candidates) const {
    if (candidates.history().output_size() == 0) candidates.ban(ids_.within(candidates));
  }

  void describe(Description& out) const { out.add_list("ids", ids_.ids()); }

 private:
  detail::TokenSet ids_;
};

}  // namespace tokendraw
