#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tokendraw/grammar/argument_style.hpp"

namespace tokendraw {

/// Where a turn that holds calls may also hold text.
enum class TextBesideCalls {
  before,       ///< Text, then the calls.
  either_side,  ///< Text may also follow the last call.
  never,        ///< The calls are the whole turn, and a turn that begins otherwise is all text.
};

/// How a model writes a turn. Both the mask and the reading back follow from it.
///
/// Each text from `reasoning_begin` to `calls_end` is a pattern. In a pattern, the name of a
/// special token stands for that token, and a newline is padding, which the model may leave out.
/// `$name` is a tool's name, `$_` any short run of whitespace, `$digits` a number, and `$id` a
/// call's id of nine letters or digits. `$(` and `$)` enclose an id of another shape. `$$` is `$`.
struct ChatFormat {
  std::string name{};                      ///< As `Config::chat_format` gives it.
  std::vector<std::string> stop_tokens{};  ///< They end a turn, where the vocabulary has them.
  std::string reasoning_begin{};           ///< Empty if the model does not reason.
  std::string reasoning_end{};             ///< Likewise.
  std::string content_begin{};             ///< Before an answer. Text then opens no call.
  std::string preamble_begin{};            ///< With `content_begin`: before text that calls follow.
  std::string preamble_end{};              ///< After that text.
  std::string calls_begin{};               ///< Before the first call.
  /// The ways to write a call up to its arguments, each with one `$name`. None if there are no
  /// calls.
  std::vector<std::string> call_heads{};
  ArgumentStyle arguments{};                    ///< How those are spelled.
  std::vector<std::string> call_tails{};        ///< The ways to write the rest of a call, if any.
  std::optional<std::string> call_separator{};  ///< Between calls. Unset, a turn has one call.
  std::string calls_end{};                      ///< After the last call.
  TextBesideCalls text = TextBesideCalls::before;  ///< Where a turn with calls may have text.
  /// For `detect_chat_format`: texts that the model's chat template holds, all of them.
  std::vector<std::string> template_signs{};
};

}  // namespace tokendraw
