#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/index/token_trie.hpp"
#include "tokendraw/grammar/schema/run/machine.hpp"

namespace tokendraw::detail::schema {

/// Holds all bytes that may come next, where that is known to be few.
inline std::optional<ByteSet> few_bytes(const JsonMachine& machine, const Cursor& at) {
  ByteSet bytes;
  const auto add = [&bytes](std::string_view some) {
    for (const char byte : some) bytes.add(static_cast<std::uint8_t>(byte));
    return bytes;
  };
  if (at.phase == JsonPhase::in_literal)
    return add(literal_words[at.word_bytes].substr(index(at.length), 1));
  if (at.phase >= JsonPhase::opening) {
    const EnvelopeSymbol symbol = machine.next_symbol(at);
    if (symbol >= 0 && symbol < first_token_symbol) bytes.add(static_cast<std::uint8_t>(symbol));
    return add("{");
  }
  if (!at.is_in_quotes()) return std::nullopt;
  if (at.decoder.is_after_backslash()) return add("\"\\/bfnrtu");
  if (!at.decoder.is_between_chars()) {
    if (at.decoder.is_escaped()) return add("\\u0123456789abcdefABCDEF");
    bytes.add_range(0x80, 0xBF);
    return bytes;
  }
  for (const ScalarThread& thread : machine.stacks.threads_of(at)) {
    if (thread.kind != ScalarThread::words) return std::nullopt;
    const std::string_view* word = thread.word_list().data() + thread.first;
    const std::string_view* end = thread.word_list().data() + thread.second;
    if (word->size() == at.word_bytes) ++word;
    while (word != end) {
      const char byte = (*word)[at.word_bytes];
      bytes.add(static_cast<std::uint8_t>(byte));
      word = std::partition_point(
          word, end, [&](std::string_view other) { return other[at.word_bytes] == byte; });
    }
  }
  return add("\"\\");
}

/// Whether the open string may hold any `chars` more characters and still end.
inline bool takes_any_text(const JsonMachine& machine, const Cursor& at, Count chars) {
  const auto threads = machine.stacks.threads_of(at);
  return std::any_of(threads.begin(), threads.end(), [&](const ScalarThread& thread) {
    return thread.kind == ScalarThread::text &&
           thread.string_rule().takes_any(thread.first, at.length, chars);
  });
}

/// Runs the machine over a trie, and collects the tokens that it takes.
class Walker {
 public:
  /// Tokens that `ready` skips end inside the string that they open. None has more than `longest`
  /// bytes.
  Walker(JsonMachine& machine, const TokenTrie& trie, std::span<std::uint32_t> words,
         TrieSkip ready = {}, Count longest = 0)
      : machine_{machine}, trie_{trie}, words_{words}, ready_{ready}, longest_{longest} {}

  void walk(const Cursor& at, TokenTrie::Node node = TokenTrie::root) {
    if (!machine_.work.spend(1 + at.threads_end - at.threads_begin)) return;
    const TokenTrie::Node end = trie_.end_child(node);
    TokenTrie::Node child = trie_.first_child(node);
    const bool is_free = ready_.groups != 0 && at.is_in_quotes() && at.decoder.is_between_chars() &&
                         takes_any_text(machine_, at, longest_);
    const std::optional<ByteSet> few = end - child > 4 ? few_bytes(machine_, at) : std::nullopt;
    if (few && end - child > 48) {
      few->for_each([&](std::uint8_t byte) {
        if (const auto found = trie_.child(node, byte); found != TokenTrie::none) visit(at, found);
      });
      return;
    }
    for (; child != end; ++child) {
      if (is_free && trie_.can_skip(child, ready_)) {
        allow_tokens(words_, trie_.tokens_under(child));
      } else if (!few || few->contains(trie_.label(child))) {
        visit(at, child);
      }
    }
  }

 private:
  void visit(const Cursor& at, TokenTrie::Node node) {
    const std::uint8_t byte = trie_.label(node);
    if (!could_follow(at.phase, byte)) return;
    if (trie_.is_leaf(node)) {
      if (machine_.takes(at, byte)) allow_tokens(words_, trie_.tokens_at(node));
      return;
    }
    Cursor next = at;
    if (!machine_.step(next, byte)) return;
    allow_tokens(words_, trie_.tokens_at(node));
    walk(next, node);
  }

  /// Turns most bytes away before a cursor is copied.
  static bool could_follow(JsonPhase phase, std::uint8_t byte) {
    if (byte <= ' ') return true;
    switch (phase) {
      case JsonPhase::first_key:
      case JsonPhase::key: return byte == '"' || byte == '}';
      case JsonPhase::colon: return byte == ':';
      case JsonPhase::after_value: return byte == ',' || byte == '}' || byte == ']';
      default: return true;
    }
  }

  JsonMachine& machine_;
  const TokenTrie& trie_;
  std::span<std::uint32_t> words_;
  TrieSkip ready_;
  Count longest_;
};

}  // namespace tokendraw::detail::schema
