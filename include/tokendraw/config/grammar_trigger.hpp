#pragma once

#include <string>

#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What sets off a lazy grammar.
enum class TriggerKind {
  word,          ///< A text, or the special token of that name.
  token,         ///< One token.
  pattern,       ///< A regex that matches anywhere in the output.
  pattern_full,  ///< A regex that matches from the output's start.
};

/// One of llama.cpp's `grammar_triggers`. The grammar reads the trigger too.
struct GrammarTrigger {
  TriggerKind kind = TriggerKind::word;  ///< Which of the other members counts, and how.
  std::string text{};                    ///< The word or the regex.
  Token token = 0;                       ///< For `TriggerKind::token`.
};

}  // namespace tokendraw
