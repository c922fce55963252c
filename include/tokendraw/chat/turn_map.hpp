#pragma once

// The reader's side of a turn: its regions, and the patterns that lead from one to the next.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/chat/turn.hpp"

namespace tokendraw::detail::chat {

enum class Region : std::uint8_t {
  // Free text, in which an exit may begin at any byte.
  reasoning,
  preamble,
  content,
  last_content,  ///< It has no exit.
  // Places between texts, which are left at once.
  lead,
  before_turn,
  before_answer,
  after_arguments,
  after_call,
  // The argument reader's.
  arguments,
};

inline bool is_free_text(Region region) { return region <= Region::last_content; }

struct Exit {
  Pattern pattern;
  Region to;
};

struct RegionExits {
  std::vector<Exit> exits;
  Region otherwise = Region::last_content;  ///< Where a place between texts leads if none matches.
  std::string first_bytes;                  ///< Those with which an exit can begin.
};

class TurnMap {
 public:
  explicit TurnMap(const Turn& turn) : tool_names{turn.tool_names} {
    const ParsedFormat& format = turn.format;
    const Region answer = turn.answer ? Region::last_content : Region::content;
    add(Region::lead, turn.lead(), first_region(turn, answer));
    at(Region::before_turn).otherwise = Region::before_answer;
    at(Region::before_answer).otherwise = answer;
    if (format.reasons()) {
      add(Region::before_turn, joined(format.reasoning_begin, format.reasoning_padding),
          Region::reasoning);
      add(Region::reasoning, joined(format.reasoning_end, format.answer_padding),
          Region::before_answer);
    }
    if (!format.content_begin.empty()) add(Region::before_answer, format.content_begin, answer);
    has_unmarked_text = format.content_begin.empty() && turn.may_answer();
    if (turn.may_call()) add_calls(turn);
  }

  [[nodiscard]] const RegionExits& operator[](Region region) const {
    return regions_[static_cast<std::size_t>(region)];
  }

  std::vector<std::string> tool_names;
  std::vector<Grammar> arguments;  ///< By tool.
  bool has_unmarked_text = true;   ///< An answer may begin with any byte.
  bool has_text_after_calls = false;
  bool has_late_ids = false;   ///< A call's id may come after its arguments.
  bool has_short_ids = false;  ///< The format's own ids have nine letters or digits.

 private:
  static Region first_region(const Turn& turn, Region answer) {
    if (turn.start == PromptEnd::before_turn) return Region::before_turn;
    if (turn.start == PromptEnd::in_reasoning) return Region::reasoning;
    const bool is_opened =
        turn.start == PromptEnd::in_content && !turn.format.content_begin.empty();
    return is_opened && turn.may_answer() ? answer : Region::before_answer;
  }

  RegionExits& at(Region region) { return regions_[static_cast<std::size_t>(region)]; }

  void add(Region from, Pattern pattern, Region to) {
    for (const Piece& piece : pattern) {
      at(from).first_bytes += piece.text.substr(0, 1);
      if (piece.kind != Piece::padding) break;
    }
    for (const Piece& piece : pattern)
      has_short_ids = has_short_ids || piece.text == letters_and_digits;
    at(from).exits.push_back({std::move(pattern), to});
  }

  void add_calls(const Turn& turn) {
    const ParsedFormat& format = turn.format;
    for (const ToolArguments& tool : turn.arguments) arguments.push_back(tool.typed);
    if (!format.preamble_begin.empty()) {
      add(Region::before_answer, format.preamble_begin, Region::preamble);
      add(Region::preamble, format.preamble_end, Region::before_answer);
    }
    for (const Pattern& head : format.call_heads) {
      const Pattern first = joined(format.calls_begin, head);
      add(Region::before_answer, first, Region::arguments);
      if (format.opens_calls_in_text()) add(Region::content, first, Region::arguments);
      if (format.call_separator)
        add(Region::after_call, joined(*format.call_separator, head), Region::arguments);
    }
    for (const Pattern& tail : format.call_tails) {
      add(Region::after_arguments, tail, Region::after_call);
      has_late_ids = has_late_ids || count_of(tail, Piece::id_end) > 0;
    }
    add(Region::after_call, format.calls_end, Region::last_content);
    has_text_after_calls = format.text == TextBesideCalls::either_side;
  }

  std::array<RegionExits, static_cast<std::size_t>(Region::arguments)> regions_{};
};

}  // namespace tokendraw::detail::chat
