#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/reply/reading.hpp"

namespace tokendraw::detail::replies {

/// A reply's message, and the way back to each of its earlier states. It keeps a copy of the
/// reading every few tokens, and reads on from the nearest.
class Journal {
 public:
  /// A place to go back to.
  struct Mark {
    MessageSizes sizes{};
    std::optional<StopReason> reason{};
  };

  Journal(const ReplyRules& rules, Reading start) : rules_{&rules}, copies_{std::move(start)} {}

  [[nodiscard]] const Message& message() const { return message_; }
  [[nodiscard]] const Mark& mark() const { return mark_; }
  [[nodiscard]] Count size() const { return mark_.sizes.tokens; }

  /// The place after so many tokens, which are fewer than it has.
  [[nodiscard]] Result<Mark> mark_after(Count tokens) const {
    const Result<Reading> reading = reading_after(tokens);
    if (!reading) return reading.error();
    return Mark{reading->sizes, reading->reason};
  }

  /// Lends the reading, for one more token. Unless `keep` takes it back, it is made again.
  Result<Reading> take_reading() {
    if (!reading_) return reading_after(size());
    Result<Reading> lent = std::move(*reading_);
    reading_.reset();
    return lent;
  }

  /// If it throws, `go_back` to the last mark.
  void keep(Reading reading, const Delta& delta) {
    message_.content += delta.content;
    message_.reasoning += delta.reasoning;
    for (const ToolCallDelta& piece : delta.tool_calls) {
      if (piece.index == std::ssize(message_.tool_calls))
        message_.tool_calls.push_back({piece.id, piece.name});
      message_.tool_calls.back().arguments += piece.arguments;
    }
    message_.tokens.push_back(delta.token);
    if (rules_->logprobs) message_.logprobs.push_back(delta.logprobs);
    if (reading.sizes.tokens % tokens_per_copy == 0) copies_.push_back(reading);
    mark_ = {reading.sizes, reading.reason};
    if (reading.reason == StopReason::grammar) finished_by_grammar_at_ = size();
    reading_ = std::move(reading);
  }

  /// Before any token.
  void finish_at_start(StopReason reason) { mark_.reason = copies_[0].reason = reason; }

  /// Never fails.
  void go_back(const Mark& mark) {
    const MessageSizes& sizes = mark.sizes;
    const auto tokens = static_cast<std::size_t>(sizes.tokens);
    message_.content.resize(sizes.content);
    message_.reasoning.resize(sizes.reasoning);
    message_.tool_calls.resize(sizes.calls);
    if (sizes.calls > 0) message_.tool_calls.back().arguments.resize(sizes.last_arguments);
    message_.tokens.resize(tokens);
    if (rules_->logprobs) message_.logprobs.resize(tokens);
    while (copies_.size() > tokens / tokens_per_copy + 1) copies_.pop_back();
    if (finished_by_grammar_at_ > sizes.tokens) finished_by_grammar_at_.reset();
    mark_ = mark;
    reading_.reset();
  }

  /// For a reply that is restored, whose calls have had their ids.
  void set_call_id(std::size_t call, std::string id) {
    message_.tool_calls[call].id = std::move(id);
  }

 private:
  static constexpr int tokens_per_copy = 64;

  [[nodiscard]] Result<Reading> reading_after(Count tokens) const {
    Reading reading = copies_[static_cast<std::size_t>(tokens / tokens_per_copy)];
    Delta unused;
    while (reading.sizes.tokens < tokens) {
      const Token token = message_.tokens[static_cast<std::size_t>(reading.sizes.tokens)];
      Status read = reading.add(token, unused);
      if (read && reading.sizes.tokens == finished_by_grammar_at_)
        read = reading.finish(StopReason::grammar, unused);
      if (!read) return read.error();
    }
    return reading;
  }

  const ReplyRules* rules_;
  Message message_;
  Mark mark_;
  std::optional<Reading> reading_;
  std::vector<Reading> copies_;
  std::optional<Count> finished_by_grammar_at_;  // the one end after which a token may come
};

}  // namespace tokendraw::detail::replies
