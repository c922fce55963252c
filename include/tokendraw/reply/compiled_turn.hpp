#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tokendraw/chat/turn_map.hpp"
#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw::detail::replies {

/// The costly part of a request, which the responder caches. It never changes.
struct CompiledTurn {
  chat::TurnMap map;
  std::optional<Grammar> grammar{};     ///< With none, nothing is masked.
  std::optional<Grammar> stop_regex{};  ///< The texts that end with a match.
  bool is_structured = false;           ///< It has a constraint or calls, which a budget can close.
  bool ends_freely = true;              ///< A text without calls may end anywhere.
  std::vector<std::string> notes{};
  Count bytes = 0;  ///< The most that it is likely to take, with its caches full.
};

}  // namespace tokendraw::detail::replies
