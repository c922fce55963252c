#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tokendraw/decode/ending.hpp"
#include "tokendraw/reply/compiled_turn.hpp"
#include "tokendraw/sampler/logprobs.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail::replies {

/// What a request has settled. Its replies share it.
struct ReplyRules {
  [[nodiscard]] bool stops_at(Token token) const {
    return std::binary_search(stop_ids.begin(), stop_ids.end(), token);
  }

  /// Such a token may come wherever the grammar could end, but the reply may go on after it: an end
  /// token that is ignored, or a special token that is a stop string. It is no part of the text.
  [[nodiscard]] bool passes_over(Token token) const {
    return turn->grammar && !stops_at(token) &&
           std::binary_search(waiting_ids.begin(), waiting_ids.end(), token);
  }

  Vocabulary vocabulary;
  std::shared_ptr<const CompiledTurn> turn;
  std::string format_name{};
  chat::PromptEnd start = chat::PromptEnd::before_turn;
  std::string text_so_far{};
  std::vector<Token> stop_ids{};     ///< Ascending.
  std::vector<Token> waiting_ids{};  ///< Ascending. The grammar allows them only at its end.
  Ending ending{};                   ///< With the stop strings, before any text.
  bool includes_stop = false;
  Count min_tokens = 0;
  Count max_tokens = unlimited;
  bool has_bans = false;  ///< A stage of the sampler masks.
  std::optional<Logprobs> logprobs{};
};

}  // namespace tokendraw::detail::replies
