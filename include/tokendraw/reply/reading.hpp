#pragma once

// From a reply's tokens to its deltas:
//
//     token -> TurnReader -> reasoning
//                         -> calls
//                         -> content -> stop regex -> stop strings

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/chat/turn_reader.hpp"
#include "tokendraw/grammar/matcher.hpp"
#include "tokendraw/reply/message.hpp"
#include "tokendraw/reply/rules.hpp"
#include "tokendraw/text/spelling.hpp"

namespace tokendraw::detail::replies {

/// How far a message has grown. It only grows, so this is enough to take it back.
struct MessageSizes {
  Count tokens = 0;
  std::size_t content = 0;
  std::size_t reasoning = 0;
  std::size_t calls = 0;
  std::size_t last_arguments = 0;
};

/// After a failure it is in no state to go on from.
class Reading {
 public:
  /// The rules outlive it.
  static Result<Reading> start(const ReplyRules& rules) {
    Reading reading{rules};
    if (!rules.turn->stop_regex) return reading;
    Result<Matcher> matcher = Matcher::try_make(*rules.turn->stop_regex, rules.vocabulary);
    if (!matcher) return matcher.error();
    matcher->limit_rollback(0);
    reading.stop_regex_ = std::move(*matcher);
    return reading;
  }

  /// Adds to `out`. A call that the model gave no id has none there.
  Status add(Token token, Delta& out) {
    const Vocabulary& vocabulary = rules_->vocabulary;
    if (sizes.tokens++ == 0 && !rules_->text_so_far.empty()) read_text_so_far(out);
    ending_.allow_stops(may_stop());
    const std::string_view text = spelling_of(vocabulary, token);
    if (rules_->stops_at(token)) {
      if (rules_->includes_stop) read(vocabulary.bytes(token), out);
      reason = StopReason::stop_id;
    } else if (rules_->turn->grammar ? rules_->passes_over(token) : vocabulary.is_special(token)) {
      pass(text, out);
    } else {
      read(text, out);
    }
    return status_;
  }

  /// Gives all that was held back. A stop that was found before, or is found now, comes first.
  Status finish(StopReason why, Delta& out) {
    flush_turn(out);
    add_text(sizes.reasoning, out.reasoning, reasoning_.flush());
    add_content(ending_.flush(), out);
    if (!reason) reason = why;
    return status_;
  }

  MessageSizes sizes;
  std::optional<StopReason> reason;

 private:
  explicit Reading(const ReplyRules& rules)
      : rules_{&rules}, turn_{rules.turn->map}, ending_{rules.ending} {}

  [[nodiscard]] bool may_stop() const { return sizes.tokens > rules_->min_tokens; }

  /// The host has its text, so only a call that it has begun is part of the reply.
  void read_text_so_far(Delta& out) {
    chat::TurnParts parts;
    turn_.push(rules_->text_so_far, parts);
    turn_.drop_held_padding();
    std::erase_if(parts, [](const chat::TurnPart& part) {
      return part.kind == chat::TurnPart::content || part.kind == chat::TurnPart::reasoning;
    });
    deliver(parts, out);
  }

  void read(std::string_view text, Delta& out) {
    chat::TurnParts parts;
    turn_.push(text, parts);
    deliver(parts, out);
  }

  void flush_turn(Delta& out) {
    chat::TurnParts parts;
    turn_.flush(parts);
    deliver(parts, out);
  }

  /// If the name is a stop, the text that the turn's reader holds comes before it.
  void pass(std::string_view name, Delta& out) {
    Ending trial = ending_;
    static_cast<void>(trial.pass(name));
    if (trial.stop_string()) flush_turn(out);
    add_content(ending_.pass(name), out);
  }

  void deliver(const chat::TurnParts& parts, Delta& out) {
    for (const chat::TurnPart& part : parts) {
      if (has_met_stop_) return;
      switch (part.kind) {
        case chat::TurnPart::reasoning:
          add_text(sizes.reasoning, out.reasoning, reasoning_.push(part.text));
          break;
        case chat::TurnPart::content:
          add_content(ending_.show(up_to_stop_regex(part.text)), out);
          break;
        case chat::TurnPart::call:
          add_content(ending_.flush(), out);
          out.tool_calls.push_back({static_cast<Count>(sizes.calls++), part.id, part.text});
          sizes.last_arguments = 0;
          break;
        case chat::TurnPart::arguments:
          if (out.tool_calls.empty())
            out.tool_calls.push_back({static_cast<Count>(sizes.calls) - 1});
          add_text(sizes.last_arguments, out.tool_calls.back().arguments, part.text);
      }
    }
  }

  static void add_text(std::size_t& size, std::string& text, std::string_view more) {
    text += more;
    size += more.size();
  }

  void add_content(std::string_view text, Delta& out) {
    add_text(sizes.content, out.content, text);
    if (ending_.stop_string()) meet_stop();
  }

  void meet_stop() {
    has_met_stop_ = true;
    if (!reason) reason = StopReason::stop_string;
  }

  /// Byte by byte, so that the text ends at the same place however it is cut.
  std::string_view up_to_stop_regex(std::string_view text) {
    for (std::size_t at = 0; stop_regex_ && at < text.size(); ++at) {
      const Result<bool> taken = stop_regex_->try_accept_text(text.substr(at, 1));
      if (!taken) status_ = taken.error();
      if (!taken || !*taken) {
        stop_regex_->reset();  // No match holds a byte that is not UTF-8.
      } else if (may_stop() && stop_regex_->is_complete()) {
        meet_stop();
        return text.substr(0, at + 1);
      }
    }
    return text;
  }

  const ReplyRules* rules_;
  chat::TurnReader turn_;
  StopScanner reasoning_;  // has no stop strings, and makes whole characters
  std::optional<Matcher> stop_regex_;
  Ending ending_;
  bool has_met_stop_ = false;
  Status status_;
};

}  // namespace tokendraw::detail::replies
