#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/schema/run/machine.hpp"

// Quick answers about what may follow a cursor, which spare a caller most calls to `step`. They
// repeat a little of its syntax. A filter may pass an illegal byte, but never bars a legal one.
// The answers about the threads of an open string let masks and budgets treat tokens in bulk.

namespace tokendraw::detail::schema {

/// A filter for the gaps in which only punctuation or whitespace may come.
inline bool could_follow(JsonPhase phase, std::uint8_t byte) {
  if (byte <= ' ') return true;
  switch (phase) {
    case JsonPhase::first_key:
    case JsonPhase::key: return byte == '"' || byte == '}';
    case JsonPhase::colon: return byte == ':';
    case JsonPhase::after_value: return byte == ',' || byte == '}' || byte == ']';
    default: return true;
  }
}

/// Visits each byte that one of the words has at `offset`, with a binary search for each.
template <std::invocable<std::uint8_t> Visit>
void for_each_word_byte(const WordRange& words, std::size_t offset, const Visit& visit) {
  const std::string_view* word = words.sorted + words.first;
  const std::string_view* end = words.sorted + words.end;
  if (word->size() == offset) ++word;
  while (word != end) {
    const char byte = (*word)[offset];
    visit(static_cast<std::uint8_t>(byte));
    word = std::partition_point(word + 1, end, [&](auto other) { return other[offset] == byte; });
  }
}

/// A filter for the places where few bytes may come next. Nothing elsewhere.
inline std::optional<ByteSet> few_bytes(const JsonMachine& machine, const Cursor& at) {
  ByteSet bytes;
  const auto with = [&bytes](std::string_view more) {
    for (const char byte : more) bytes.add(static_cast<std::uint8_t>(byte));
    return bytes;
  };
  if (at.phase == JsonPhase::in_literal) return with(at.rest_of_literal().substr(0, 1));
  if (at.phase == JsonPhase::at_end) return bytes;
  if (!at.is_in_quotes()) return std::nullopt;
  if (at.decoder.is_after_backslash()) return with("\"\\/bfnrtu");
  if (!at.decoder.is_between_chars()) {
    if (at.decoder.is_escaped()) return with("\\u0123456789abcdefABCDEF");
    bytes.add_range(0x80, 0xBF);
    return bytes;
  }
  for (const ScalarThread& thread : machine.stacks.threads_of(at)) {
    if (thread.is_text()) return std::nullopt;
    for_each_word_byte(thread.words, at.decoded_bytes, [&](std::uint8_t byte) { bytes.add(byte); });
  }
  return with("\"\\");
}

/// Whether the open string may hold any `chars` more characters and still end.
inline bool takes_any_text(const JsonMachine& machine, const Cursor& at, Count chars) {
  for (const ScalarThread& thread : machine.stacks.threads_of(at)) {
    if (thread.is_text() && thread.text.rule->takes_any(thread.text.state, at.chars, chars))
      return true;
  }
  return false;
}

/// Whether two threads will take the same characters, used strings aside.
inline bool are_alike(const ScalarThread& a, const ScalarThread& b) {
  const StringShape& shape = *a.text.rule;
  return a.text.state == b.text.state && shape == *b.text.rule;
}

/// Whether the used strings might leave the thread no ending after some text.
inline bool can_run_out(const Cursor& at, const ScalarThread& thread) {
  return avoids_used(at, thread) && !thread.text.rule->is_endless();
}

/// Whether a string of `length` characters may end after any text of up to `more`.
inline bool may_end_after_any(const StringRule& rule, Count length, Count more) {
  return rule.dfa->takes_all() && length >= rule.min && rule.max - length >= more;
}

/// What must not follow the open string, because the whole would be a used string. In the key `"na`
/// of an object that has had "name" and "nation", these are `me` and `tion`.
class UsedRests {
 public:
  UsedRests(JsonMachine& machine, const Cursor& at, const ScalarThread& thread)
      : used_{used_strings(at, thread, machine.work)},
        text_{machine.stacks.text_of(at)},
        typed_{text_.size()} {}

  /// The first of them that is not below `least`.
  std::optional<std::string_view> first_from(std::string_view least) {
    text_.resize(typed_);
    text_ += least;
    const std::optional<std::string_view> found = used_.first_from(text_);
    const std::string_view typed{text_.data() + 1, typed_ - 1};  // as in `found`, without the quote
    if (!found || !found->starts_with(typed)) return std::nullopt;
    return found->substr(typed.size());
  }

 private:
  UsedStrings used_;
  std::string text_;
  std::size_t typed_;  // bytes of `text_` that are the open string
};

}  // namespace tokendraw::detail::schema
