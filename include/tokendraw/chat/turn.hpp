#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tokendraw/chat/parsed_format.hpp"
#include "tokendraw/chat/prompt_end.hpp"
#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw::detail::chat {

struct ToolArguments {
  Grammar typed;   ///< From `Grammar::arguments`, by which they are read back.
  Grammar masked;  ///< The same, or a part of its texts.
};

/// What one request lets the model write in its format.
struct Turn {
  [[nodiscard]] bool may_call() const { return !arguments.empty(); }
  [[nodiscard]] bool may_answer() const { return choice != ToolChoice::required; }

  /// The padding with which the turn may begin.
  [[nodiscard]] Pattern lead() const {
    if (start == PromptEnd::in_reasoning) return format.reasoning_padding;
    if (start == PromptEnd::at_reasoning_end) return format.answer_padding;
    if (start == PromptEnd::in_content || !drops_first_space) return {};
    return {{Piece::padding, " ", 0, 1}};
  }

  ParsedFormat format{};
  PromptEnd start = PromptEnd::before_turn;
  bool drops_first_space = false;
  Count reasoning_budget = unlimited;
  std::optional<Grammar> answer{};  ///< With none, an answer is free text.
  std::vector<std::string> tool_names{};
  std::vector<ToolArguments> arguments{};  ///< One for each name, unless the choice is `none`.
  ToolChoice choice = ToolChoice::automatic;
  bool has_parallel_calls = false;
};

}  // namespace tokendraw::detail::chat
