#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tokendraw/grammar/index/token_trie.hpp"
#include "tokendraw/grammar/schema/run/lookahead.hpp"

namespace tokendraw::detail::schema {

/// Runs the machine over a trie of tokens, depth first, and adds those that it takes to a mask.
///
/// This is right at any cursor, but costs a step for each node that is legal and for each of its
/// children. Callers therefore give it a small trie, or a place where little is legal.
struct Walker {
  /// Tries the tokens below `node`, whose own bytes have led to `at`.
  void walk(const Cursor& at, TokenTrie::Node node = TokenTrie::root) {
    if (!machine.work.spend(1 + at.thread_count())) return;
    const TokenTrie::Node first = trie.first_child(node);
    const TokenTrie::Node end = trie.end_child(node);
    if (at.thread_count() > many_threads && at.is_between_chars() && walk_by_next_byte(at, node))
      return;
    // A filter pays only with several children; with many, a look-up of each byte beats a scan.
    const std::optional<ByteSet> few = end - first > 4 ? few_bytes(machine, at) : std::nullopt;
    if (few && end - first > 48) {
      return few->for_each([&](std::uint8_t byte) {
        if (const auto child = trie.child(node, byte); child != TokenTrie::none) visit(at, child);
      });
    }
    const bool may_skip =
        stay_in_string.groups != 0 && at.is_between_chars() && takes_any_text(machine, at, longest);
    for (TokenTrie::Node child = first; child != end; ++child) {
      if (may_skip && trie.can_skip(child, stay_in_string)) {
        allow_tokens(mask, trie.tokens_under(child));
      } else if (!few || few->contains(trie.label(child))) {
        visit(at, child);
      }
    }
  }

  void visit(const Cursor& at, TokenTrie::Node node) {
    const std::uint8_t byte = trie.label(node);
    if (!could_follow(at.phase, byte)) return;
    if (trie.is_leaf(node)) {
      if (machine.takes(at, byte)) allow_tokens(mask, trie.tokens_at(node));
      return;
    }
    Cursor next = at;
    if (!machine.step(next, byte)) return;
    allow_tokens(mask, trie.tokens_at(node));
    walk(next, node);
  }

  /// Among many threads of words, gives each child only those that go on with its byte. False if
  /// there are other threads too.
  bool walk_by_next_byte(const Cursor& at, TokenTrie::Node node) {
    std::vector<std::vector<ScalarThread>> by_byte(256);
    std::vector<ScalarThread> ended;
    for (const ScalarThread& thread : machine.stacks.threads_of(at)) {
      if (thread.is_text()) return false;
      if (thread.words.front().size() == at.decoded_bytes) ended.push_back(thread);
      for_each_word_byte(thread.words, at.decoded_bytes,
                         [&](std::uint8_t byte) { by_byte[byte].push_back(thread); });
    }
    for (auto child = trie.first_child(node); child != trie.end_child(node); ++child) {
      const std::uint8_t byte = trie.label(child);
      const std::vector<ScalarThread>& threads = byte == '"' ? ended : by_byte[byte];
      if (byte == '\\') {
        visit_escapes(at, child, by_byte);
      } else if (threads.size() == at.thread_count()) {
        visit(at, child);
      } else if (!threads.empty()) {
        visit(machine.stacks.with_threads(at, threads), child);
      }
    }
    return true;
  }

  /// Visits a backslash, and the short escapes of only those characters that some word has next.
  void visit_escapes(Cursor at, TokenTrie::Node node,
                     std::span<const std::vector<ScalarThread>> by_byte) {
    if (!machine.step(at, '\\')) return;
    allow_tokens(mask, trie.tokens_at(node));
    for (auto child = trie.first_child(node); child != trie.end_child(node); ++child) {
      StringDecoder decoder = at.decoder;
      const StringDecoder::Outcome outcome = decoder.step(trie.label(child));
      const bool is_taken = outcome == StringDecoder::whole && !by_byte[decoder.code()].empty();
      if (is_taken || outcome == StringDecoder::partial) visit(at, child);
    }
  }

  static constexpr std::size_t many_threads = 64;

  JsonMachine& machine;
  const TokenTrie& trie;
  std::span<std::uint32_t> mask;
  /// Optional: tokens that end inside the first string that they open. Where that string takes any
  /// text of `longest` characters, they are allowed unread.
  TrieSkip stay_in_string{};
  Count longest = 0;
};

}  // namespace tokendraw::detail::schema
