#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tokendraw/grammar/index/token_trie.hpp"
#include "tokendraw/grammar/schema/run/lookahead.hpp"

namespace tokendraw::detail::schema {

/// Runs the machine over a trie of tokens, depth first, and adds those that it takes to a mask.
///
/// This is right at any cursor, but costs a step for each node that is legal and for each of its
/// children. Callers therefore give it a small trie, or a place where little is legal.
class Walker {
 public:
  /// The tokens that `stay_in_string` skips must end inside the first string that they open, and
  /// have at most `longest` bytes. Where that string takes any text, they are allowed unread.
  Walker(JsonMachine& machine, const TokenTrie& trie, std::span<std::uint32_t> mask,
         TrieSkip stay_in_string = {}, Count longest = 0)
      : machine_{machine},
        trie_{trie},
        mask_{mask},
        stay_in_string_{stay_in_string},
        longest_{longest} {}

  /// Tries the tokens below `node`, whose own bytes have led to `at`.
  void walk(const Cursor& at, TokenTrie::Node node = TokenTrie::root) {
    if (!machine_.work.spend(1 + at.thread_count())) return;
    const TokenTrie::Node first = trie_.first_child(node);
    const TokenTrie::Node end = trie_.end_child(node);
    // A filter pays only with several children; with many, a look-up of each byte beats a scan.
    const std::optional<ByteSet> few = end - first > 4 ? few_bytes(machine_, at) : std::nullopt;
    if (few && end - first > 48) {
      return few->for_each([&](std::uint8_t byte) {
        if (const auto child = trie_.child(node, byte); child != TokenTrie::none) visit(at, child);
      });
    }
    const bool may_skip = stay_in_string_.groups != 0 && at.is_between_chars() &&
                          takes_any_text(machine_, at, longest_);
    for (TokenTrie::Node child = first; child != end; ++child) {
      if (may_skip && trie_.can_skip(child, stay_in_string_)) {
        allow_tokens(mask_, trie_.tokens_under(child));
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
      if (machine_.takes(at, byte)) allow_tokens(mask_, trie_.tokens_at(node));
      return;
    }
    Cursor next = at;
    if (!machine_.step(next, byte)) return;
    allow_tokens(mask_, trie_.tokens_at(node));
    walk(next, node);
  }

  JsonMachine& machine_;
  const TokenTrie& trie_;
  std::span<std::uint32_t> mask_;
  TrieSkip stay_in_string_;
  Count longest_;
};

}  // namespace tokendraw::detail::schema
