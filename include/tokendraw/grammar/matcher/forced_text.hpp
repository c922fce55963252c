#pragma once

// Finds text that the grammar leaves no choice in, so that an engine can skip the model there. It
// steps ahead a byte at a time while exactly one byte may follow, and next_bytes steps back.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/index/token_trie.hpp"

namespace tokendraw::detail {

/// The bytes with which every continuation begins.
struct ForcedText {
  static constexpr std::size_t max_bytes = 4096;

  std::string bytes;
  ByteSet next_bytes;  ///< The bytes that may follow them.

  static Result<ForcedText> of(Parser& parser) {
    ForcedText forced;
    if (const Status status = forced.follow(parser); !status) return status.error();
    return forced;
  }

  /// Longest matches, up to the first place where a token could run on past the forced bytes: the
  /// model would merge that tail with what follows, and a cut there is one it has never seen.
  [[nodiscard]] std::vector<Token> tokens(const TokenTrie& trie) const {
    std::vector<Token> found;
    for (std::string_view rest = bytes; !rest.empty();) {
      std::size_t size = 0;
      Token longest = no_token;
      TokenTrie::Node node = TokenTrie::root;
      for (std::size_t at = 0; at < rest.size() && node != TokenTrie::none;) {
        node = trie.child(node, static_cast<std::uint8_t>(rest[at++]));
        if (node == TokenTrie::none || trie.tokens_at(node).empty()) continue;
        longest = trie.tokens_at(node)[0];
        size = at;
      }
      if (size == 0 || (node != TokenTrie::none && runs_on(trie, node))) break;
      found.push_back(longest);
      rest.remove_prefix(size);
    }
    return found;
  }

 private:
  Status follow(Parser& parser) {
    Count steps = 0;
    const OnExit back{[&] { parser.pop(steps); }};
    while (true) {
      const Result<ByteSet> next = parser.next_bytes();
      if (!next) return next.error();
      next_bytes = *next;
      if (next_bytes.size() != 1 || bytes.size() == max_bytes || parser.is_complete()) return {};
      char only = 0;
      next_bytes.for_each([&](std::uint8_t byte) { only = static_cast<char>(byte); });
      const Result<bool> taken = parser.push(no_token, {&only, 1});
      if (!taken) return taken.error();
      if (!*taken) return {};
      ++steps;
      bytes += only;
    }
  }

  /// Whether some token goes on from `node` with a byte that may follow.
  [[nodiscard]] bool runs_on(const TokenTrie& trie, TokenTrie::Node node) const {
    for (TokenTrie::Node at = trie.first_child(node); at != trie.end_child(node); ++at) {
      if (next_bytes.contains(trie.label(at))) return true;
    }
    return false;
  }
};

}  // namespace tokendraw::detail
