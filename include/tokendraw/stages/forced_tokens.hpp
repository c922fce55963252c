#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/shared_table.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// When the history holds exactly `length` tokens, allows only these, each as likely as the others.
class ForcedTokens {
 public:
  static constexpr std::string_view name = "forced_tokens";

  static Status check(Count length, const std::vector<Token>& ids, Prompt /*prompt*/ = {}) {
    return detail::check_all({detail::check_count("forced_tokens length", length, 0),
                              detail::check_some_ids(name, ids)});
  }

  ForcedTokens(Count length, const std::vector<Token>& ids, Prompt prompt = Prompt::excluded)
      : length_{length}, ids_{ids}, prompt_{prompt}, words_{detail::mask_of(name, ids)} {
    check(length, ids).value();
  }

  void mask(Candidates& candidates) const {
    ids_.within(candidates);
    if (is_due(candidates)) candidates.allow(*words_);
  }

  void apply(Candidates& candidates) const {
    if (is_due(candidates)) candidates.edit(ids_.ids(), [](double) { return 0.0; });
  }

  void describe(Description& out) const {
    out.add("length", length_);
    out.add_list("ids", ids_.ids());
    detail::describe_prompt(out, prompt_);
  }

 private:
  [[nodiscard]] bool is_due(const Candidates& candidates) const {
    return detail::length_of(candidates.history(), prompt_) == length_;
  }

  Count length_;
  detail::TokenSet ids_;
  Prompt prompt_;
  detail::SharedTable<std::vector<std::uint32_t>> words_;
};

}  // namespace tokendraw
