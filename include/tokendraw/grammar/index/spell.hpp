#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/index/token_index.hpp"

namespace tokendraw::detail {

/// Appends the fewest tokens that spell `bytes`. False if the vocabulary cannot, or the work runs
/// out.
///
/// It finds the best spelling of each suffix, the shortest first, from those of the suffixes that
/// its first token can leave. That costs one descent of the trie for each byte.
inline bool spell_bytes(const TokenTrie& trie, std::string_view bytes, std::vector<Token>& tokens,
                        Work& work) {
  struct SuffixSpelling {
    Count tokens = unknown_size;
    Token first = no_token;
    std::size_t first_end = 0;
  };
  std::vector<SuffixSpelling> best(bytes.size() + 1);
  best.back().tokens = 0;
  for (std::size_t start = bytes.size(); start-- > 0;) {
    TokenTrie::Node node = TokenTrie::root;
    std::size_t end = start + 1;
    for (; end <= bytes.size(); ++end) {
      node = trie.child(node, static_cast<std::uint8_t>(bytes[end - 1]));
      if (node == TokenTrie::none) break;
      if (trie.tokens_at(node).empty() || best[end].tokens >= best[start].tokens) continue;
      best[start] = {best[end].tokens + 1, trie.tokens_at(node)[0], end};
    }
    if (!work.spend(1 + (end - start) / 2)) return false;
  }
  if (best[0].tokens == unknown_size) return false;
  for (std::size_t at = 0; at < bytes.size(); at = best[at].first_end)
    tokens.push_back(best[at].first);
  return true;
}

/// The longest token that `bytes` begins with has this many. 0 if there is none.
inline std::size_t longest_first_token(const TokenTrie& trie, std::string_view bytes) {
  std::size_t size = 0;
  TokenTrie::Node node = TokenTrie::root;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    node = trie.child(node, static_cast<std::uint8_t>(bytes[at]));
    if (node == TokenTrie::none) break;
    if (!trie.tokens_at(node).empty()) size = at + 1;
  }
  return size;
}

/// Whether `room` tokens spell `bytes` if each is the longest. That takes one descent of the trie
/// for each token, not each byte, and the fewest tokens can only be fewer.
inline bool fits_greedily(const TokenTrie& trie, std::string_view bytes, Count room) {
  for (; room > 0 && !bytes.empty(); --room) {
    const std::size_t size = longest_first_token(trie, bytes);
    if (size == 0) return false;
    bytes.remove_prefix(size);
  }
  return bytes.empty() && room >= 0;
}

/// The fewest tokens that spell a completion, if they are at most `room`. Nothing too if the work
/// runs out.
inline std::optional<std::vector<Token>> spell(const TokenIndex& index,
                                               const Completion& completion, Count room,
                                               Work& work) {
  const std::size_t at_least = completion.size() / std::max<std::size_t>(index.longest_token(), 1);
  if (completion.size() > Completion::max_bytes || std::cmp_greater(at_least, room)) return {};
  const std::string_view bytes = completion.bytes;
  std::vector<Token> tokens;
  std::size_t start = 0;
  for (const Completion::NamedToken named : completion.tokens) {
    const std::string_view before = bytes.substr(start, named.offset - start);
    if (!spell_bytes(index.trie(), before, tokens, work)) return {};
    tokens.push_back(named.token);
    start = named.offset;
  }
  if (!spell_bytes(index.trie(), bytes.substr(start), tokens, work)) return {};
  if (std::ssize(tokens) > room) return {};
  return tokens;
}

}  // namespace tokendraw::detail
