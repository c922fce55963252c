#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tokendraw/chat/parsed_format.hpp"
#include "tokendraw/text/spelling.hpp"

namespace tokendraw::detail::chat {

/// How much of the turn the prompt has written.
enum class PromptEnd : std::uint8_t {
  before_turn,
  in_reasoning,
  at_reasoning_end,  ///< The padding after it is still to come.
  before_answer,
  in_content,  ///< Past `content_begin`, if the format has one.
};

/// The prompt's text since the last special token that is no part of the format, such as the one
/// that ends the user's turn. Markers before that are of earlier turns, or the user's own text.
inline std::string open_turn_of(const ParsedFormat& format, const Vocabulary& vocabulary,
                                std::span<const Token> prompt) {
  const auto ends_a_turn = [&](Token token) {
    if (!vocabulary.is_special(token)) return vocabulary.is_stop(token);
    const std::string_view name = spelling_of(vocabulary, token);
    return name.empty() || format.all_words.find(name) == std::string::npos;
  };
  std::string text;
  for (auto at = std::find_if(prompt.rbegin(), prompt.rend(), ends_a_turn).base();
       at != prompt.end(); ++at) {
    text += spelling_of(vocabulary, *at);
  }
  return text;
}

/// `is_open` is the request's own word on the reasoning, if it gave one.
inline PromptEnd find_prompt_end(const ParsedFormat& format, std::string_view open_turn,
                                 std::optional<bool> is_open) {
  if (format.reasons() && is_open == true) return PromptEnd::in_reasoning;
  if (!format.content_begin.empty() && open_turn.ends_with(words_of(format.content_begin)))
    return PromptEnd::in_content;
  if (!format.reasons()) return PromptEnd::before_turn;
  const std::size_t begin = open_turn.rfind(words_of(format.reasoning_begin));
  if (begin == std::string_view::npos) return PromptEnd::before_turn;
  const std::string_view block = open_turn.substr(begin);
  const std::size_t end = block.find(marker_of(format.reasoning_end));
  if (end == std::string_view::npos)
    return is_open.has_value() ? PromptEnd::before_turn : PromptEnd::in_reasoning;
  const std::string end_words = words_of(format.reasoning_end);
  const std::string_view after = block.substr(end);
  if (after == end_words) return PromptEnd::at_reasoning_end;
  const bool has_only_padding =
      after.starts_with(end_words) && after.find_first_not_of('\n', end_words.size()) == after.npos;
  return has_only_padding ? PromptEnd::before_answer : PromptEnd::before_turn;
}

}  // namespace tokendraw::detail::chat
