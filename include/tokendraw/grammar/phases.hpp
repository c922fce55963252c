#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What begins or ends a phase: a text, which also stands for the special token of that name if
/// there is one, or a token by its id.
struct Marker {
  Marker(std::string spelled) : text{std::move(spelled)} {}
  Marker(const char* spelled) : text{spelled} {}
  Marker(Token id) : token{id} {}

  std::string text;            ///< Up to 256 bytes of UTF-8; empty if the marker is only a token.
  std::optional<Token> token;  ///< Not a stop id.
};

/// A block of free text at the very start, in which triggers are ignored.
struct Reasoning {
  /// Opens the block. If it names a special token, only that token does.
  Marker begin = "<think>";
  /// Closes the block.
  Marker end = "</think>";
  /// The prompt has opened the block. Otherwise the model may open it, or go without.
  bool already_open = false;
  /// After so many tokens in the block, only its end may follow.
  std::optional<Count> max_tokens = std::nullopt;
};

/// What comes before the grammar: reasoning, then free text until a trigger. Both are optional.
struct Phases {
  /// With none, the text has no such block.
  std::optional<Reasoning> reasoning = std::nullopt;
  /// Up to 64, of which none holds another. With none, the grammar begins at once.
  std::vector<Marker> triggers = {};
  /// The grammar's text begins with the trigger, not after it.
  bool grammar_reads_trigger = false;
  /// The model may stop in the free text, without ever giving a trigger.
  bool may_stop_before_trigger = false;
};

}  // namespace tokendraw
