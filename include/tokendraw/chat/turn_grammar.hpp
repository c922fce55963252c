#pragma once

// The mask's side of a turn. Each part may be missing:
//
//     reasoning -> one of:  the answer
//                           text -> calls -> text

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/chat/turn.hpp"
#include "tokendraw/grammar/compose.hpp"
#include "tokendraw/grammar/matcher.hpp"
#include "tokendraw/grammar/regex.hpp"
#include "tokendraw/text/regex_of_word.hpp"

namespace tokendraw::detail::chat {

inline std::string regex_of(const Piece& piece, std::span<const std::string> tool_names = {}) {
  if (piece.kind == Piece::word) return regex_of_word(piece.text);
  if (piece.max > 0) return concat('[', piece.text, "]{", piece.min, ',', piece.max, '}');
  if (piece.kind != Piece::name) return {};
  std::string names;
  for (const std::string& name : tool_names)
    names += (names.empty() ? "" : "|") + regex_of_word(name);
  return "(?:" + names + ")";
}

/// Builds a turn's grammar. The first error sticks.
class TurnGrammar {
 public:
  static Result<Grammar> of(const Turn& turn, const Vocabulary& vocabulary,
                            const GrammarLimits& limits) {
    TurnGrammar builder{turn, vocabulary, limits};
    Grammar grammar = builder.whole();
    if (builder.error_) return *builder.error_;
    return grammar;
  }

 private:
  using Grammars = std::vector<Grammar>;

  TurnGrammar(const Turn& turn, const Vocabulary& vocabulary, const GrammarLimits& limits)
      : turn_{turn}, format_{turn.format}, vocabulary_{vocabulary}, limits_{limits} {}

  Grammar keep(Result<Grammar> made) {
    if (made) return std::move(*made);
    if (!error_) error_ = made.error();
    return Grammar::literal("");
  }

  Grammar sequence(const Grammars& parts) { return keep(Grammar::try_sequence(parts)); }
  Grammar one_of(const Grammars& parts) { return keep(Grammar::try_one_of(parts)); }
  Grammar optional(const Grammar& part) { return keep(Grammar::try_optional(part)); }
  Grammar literal(std::string_view text) { return keep(Grammar::try_literal(text)); }

  Grammar spell(const Piece& piece) {
    if (piece.max == 0) return literal(piece.text);
    // Few tokens are whitespace, so trying each is quick. The regex engine has masks for the rest.
    if (piece.text.find_first_not_of(" \n\t") != std::string::npos)
      return keep(Grammar::try_regex(regex_of(piece), limits_));
    Grammars bytes;
    for (const char& byte : piece.text) bytes.push_back(literal({&byte, 1}));
    return keep(Grammar::try_repeat(one_of(bytes), static_cast<Count>(piece.min),
                                    static_cast<Count>(piece.max)));
  }

  Grammar spell(std::span<const Piece> pattern) {
    Grammars parts;
    for (const Piece& piece : pattern) parts.push_back(spell(piece));
    return sequence(parts);
  }

  /// Padding is trimmed from an answer, so it must all be there if the answer could begin like it.
  Grammar padding_before_answer(const Pattern& padding) {
    if (padding.empty() || !turn_.answer) return spell(padding);
    Result<Matcher> matcher = Matcher::try_make(*turn_.answer, vocabulary_);
    if (!matcher) return keep(matcher.error());
    const Result<bool> is_alike = matcher->try_accept_text(padding[0].text);
    if (!is_alike) return keep(is_alike.error());
    return *is_alike ? literal(std::string(padding[0].max, padding[0].text[0])) : spell(padding);
  }

  Grammar whole() {
    if (turn_.start == PromptEnd::in_reasoning) return sequence({reasoning(), body()});
    const bool may_reason = turn_.start == PromptEnd::before_turn && format_.reasons();
    const Grammar first = may_reason
                              ? optional(sequence({spell(format_.reasoning_begin), reasoning()}))
                              : literal("");
    return sequence({padding_before_answer(turn_.lead()), first, body()});
  }

  /// From after the marker that begins it. Its padding is apart, so that no budget counts it.
  Grammar reasoning() {
    TextOptions options{.excludes = {marker_of(format_.reasoning_end)}};
    const bool is_limited = turn_.reasoning_budget != unlimited;
    if (is_limited) options.max_tokens = turn_.reasoning_budget;
    return sequence({spell(is_limited ? format_.reasoning_padding : Pattern{}),
                     keep(Grammar::try_text(options)), spell(format_.reasoning_end),
                     padding_before_answer(format_.answer_padding)});
  }

  Grammar body() {
    if (!turn_.may_answer()) return calls();
    if (turn_.answer || !format_.opens_calls_in_text()) return answer_or_calls();
    if (!turn_.may_call()) return free_text();
    const bool has_text_after = format_.text == TextBesideCalls::either_side;
    return sequence(
        {free_text(), optional(has_text_after ? sequence({calls(), free_text()}) : calls())});
  }

  Grammar answer_or_calls() {
    const bool has_opener = !format_.content_begin.empty();
    Grammar text = turn_.answer ? *turn_.answer : has_opener ? free_text() : text_that_is_no_call();
    if (has_opener && turn_.start == PromptEnd::in_content) return text;
    Grammar answer = sequence({spell(format_.content_begin), text});
    if (!turn_.may_call()) return answer;
    if (turn_.answer || format_.preamble_begin.empty()) return one_of({answer, calls()});
    const Grammar preamble =
        sequence({spell(format_.preamble_begin),
                  keep(Grammar::try_text({.excludes = {marker_of(format_.preamble_end)}})),
                  spell(format_.preamble_end)});
    return one_of({answer, sequence({optional(preamble), calls()})});
  }

  Grammar free_text() {
    TextOptions options;
    if (format_.reasons())
      options.excludes = {marker_of(format_.reasoning_begin), marker_of(format_.reasoning_end)};
    // A request that says nothing of tools may have the model write about their markers.
    const bool has_tools = turn_.may_call() || turn_.choice == ToolChoice::none;
    if (has_tools && format_.opens_calls_in_text()) {
      for (const Pattern& head : format_.call_heads)
        options.excludes.push_back(marker_of(joined(format_.calls_begin, head)));
    }
    return keep(Grammar::try_text(options));
  }

  /// Where calls have no marker, a text is one only if it begins with the whole head of a call.
  Grammar text_that_is_no_call() {
    if (turn_.tool_names.empty() || format_.call_heads.empty()) return free_text();
    std::vector<Pattern> openings;
    openings.reserve(format_.call_heads.size() + 1);
    for (const Pattern& head : format_.call_heads)
      openings.push_back(joined(format_.calls_begin, head));
    if (format_.reasons()) openings.push_back(format_.reasoning_begin);
    std::string refused;
    for (const Pattern& opening : openings) {
      if (!refused.empty()) refused += '|';
      for (const Piece& piece : opening) refused += regex_of(piece, turn_.tool_names);
    }
    return keep(Grammar::try_regex("(?!" + refused + ")(?s:.*)", limits_));
  }

  Grammar calls() {
    Grammars heads;
    for (const Pattern& head : format_.call_heads) heads.push_back(head_and_arguments(head));
    Grammars tails;
    for (const Pattern& tail : format_.call_tails) tails.push_back(spell(tail));
    const Grammar call = sequence({one_of(heads), one_of(tails)});
    const Grammar more =
        turn_.has_parallel_calls && format_.call_separator
            ? keep(Grammar::try_repeat(sequence({spell(*format_.call_separator), call})))
            : literal("");
    return sequence({spell(format_.calls_begin), call, more, spell(format_.calls_end)});
  }

  Grammar head_and_arguments(std::span<const Piece> head) {
    const auto name = std::find_if(head.begin(), head.end(),
                                   [](const Piece& piece) { return piece.kind == Piece::name; });
    const Grammar after_name = spell({name + 1, head.end()});
    Grammars tools;
    for (std::size_t at = 0; at < turn_.arguments.size(); ++at) {
      tools.push_back(
          sequence({literal(turn_.tool_names[at]), after_name, turn_.arguments[at].masked}));
    }
    return sequence({spell({head.begin(), name}), one_of(tools)});
  }

  const Turn& turn_;
  const ParsedFormat& format_;
  const Vocabulary& vocabulary_;
  const GrammarLimits& limits_;
  std::optional<Error> error_;
};

}  // namespace tokendraw::detail::chat
