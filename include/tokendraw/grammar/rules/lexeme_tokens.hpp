#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/grammar_limits.hpp"
#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/regex/terms.hpp"
#include "tokendraw/grammar/rules/joint_cache.hpp"
#include "tokendraw/text/utf8.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

/// Up to 255, as the trie counts them.
inline std::uint8_t chars_in(std::string_view bytes) {
  const auto begins_char = [](char byte) {
    return !is_continuation(static_cast<std::uint8_t>(byte));
  };
  return static_cast<std::uint8_t>(
      std::min<std::ptrdiff_t>(std::count_if(bytes.begin(), bytes.end(), begins_char), 255));
}

/// Tokens as a list while they are few, and as a mask once they are many.
struct PackedTokens {
  std::vector<Token> list;
  MaskWords words;

  /// Settles the form, after tokens were added to the list.
  void compact(std::size_t mask_words) {
    if (words.empty() && list.size() > mask_words / 4) words.resize(mask_words);
    if (!words.empty()) allow_tokens(words, std::exchange(list, {}));
    list = std::vector<Token>(list);  // `shrink_to_fit` would hide a failed allocation.
  }

  /// Leaves the form to be settled.
  void add(PackedTokens more) {
    list.insert(list.end(), more.list.begin(), more.list.end());
    if (words.empty()) words.swap(more.words);
    if (!more.words.empty()) unite_masks(words, more.words);
  }

  [[nodiscard]] std::size_t memory() const { return (list.capacity() + words.capacity()) * 4; }
};

/// What one lexeme does with the tokens below one trie node. It names no term, so it serves every
/// grammar that has the lexeme.
///
/// For `[a-z]+`, the token `abc` stays inside, and is legal whatever follows the lexeme. `ab,`
/// leaves it after two bytes, and only the grammar can say whether the comma may come.
struct LexemeTokens {
  /// Tokens that stay inside the lexeme, and leave it needing the same completion.
  struct Inside {
    std::string path;  ///< The bytes of the first of them.
    PackedTokens tokens;
    TermHash name{};        ///< Of what they leave of the lexeme, without its maximum counts.
    std::size_t first = 0;  ///< The place of `path` in the order of the trie.
  };

  /// The places at which tokens may leave the lexeme by the same exit.
  struct Exit {
    TermHash name;                         ///< Of the lexeme's part that is left there.
    std::string path;                      ///< Bytes that lead to that exit.
    std::vector<TokenTrie::Node> nodes;    ///< Each one byte past the exit, by label.
    std::vector<TokenTrie::Node> parents;  ///< Nodes at the exit with too much below to list.
    std::vector<std::uint8_t> depths;      ///< For each of `nodes`, the characters before the exit.

    /// Without the nodes that leave after more than so many characters.
    [[nodiscard]] Exit within(std::uint8_t chars) const {
      Exit kept{name, path, {}, parents, {}};
      for (std::size_t at = 0; at < nodes.size(); ++at) {
        if (depths[at] > chars) continue;
        kept.nodes.push_back(nodes[at]);
        kept.depths.push_back(depths[at]);
      }
      return kept;
    }

    /// A counting sort, which keeps the order of equals.
    void sort_by_label(const TokenTrie& trie) {
      std::vector<std::uint32_t> starts(257);
      for (const TokenTrie::Node node : nodes) ++starts[trie.label(node) + 1U];
      for (std::size_t at = 1; at < starts.size(); ++at) starts[at] += starts[at - 1];
      std::vector<TokenTrie::Node> sorted_nodes(nodes.size());
      std::vector<std::uint8_t> sorted_depths(nodes.size());
      for (std::size_t at = 0; at < nodes.size(); ++at) {
        const std::uint32_t place = starts[trie.label(nodes[at])]++;
        sorted_nodes[place] = nodes[at];
        sorted_depths[place] = depths[at];
      }
      nodes = std::move(sorted_nodes);
      depths = std::move(sorted_depths);
    }

    /// Adds the places that another thread found for the same exit.
    void join(const Exit& more, const TokenTrie& trie) {
      if (chars_in(more.path) < chars_in(path)) path = more.path;
      for (const TokenTrie::Node parent : more.parents) {
        if (std::count(parents.begin(), parents.end(), parent) == 0) parents.push_back(parent);
      }
      nodes.insert(nodes.end(), more.nodes.begin(), more.nodes.end());
      depths.insert(depths.end(), more.depths.begin(), more.depths.end());
      sort_by_label(trie);
    }
  };

  std::vector<Inside> inside;  ///< All in one, unless they were sorted by completion.
  std::vector<Exit> exits;
  /// A lexeme with a `Widening` has no `inside` of its own, but that of the wider one less these.
  std::vector<Token> barred;  ///< Ascending.

  /// Adds another thread's share of the same walk.
  void join(LexemeTokens more, const TokenIndex& index) {
    if (inside.empty()) inside.swap(more.inside);
    if (!more.inside.empty()) {
      inside[0].tokens.add(std::move(more.inside[0].tokens));
      inside[0].tokens.compact(index.mask_words());
    }
    barred.insert(barred.end(), more.barred.begin(), more.barred.end());
    std::sort(barred.begin(), barred.end());
    for (Exit& exit : more.exits) {
      const auto is_same = [&](const Exit& known) { return known.name == exit.name; };
      if (const auto same = std::find_if(exits.begin(), exits.end(), is_same);
          same != exits.end()) {
        same->join(exit, index.trie());
      } else {
        exits.push_back(std::move(exit));
      }
    }
  }

  /// Adds the groups of other tokens, as if one walk had found all.
  void add_groups(const std::vector<Inside>& more, std::size_t mask_words) {
    const std::size_t own = inside.size();
    for (const Inside& group : more) {
      const auto end = inside.begin() + static_cast<std::ptrdiff_t>(own);
      const auto same = std::find_if(inside.begin(), end,
                                     [&](const Inside& known) { return known.name == group.name; });
      if (same == end) {
        inside.push_back(group);
        continue;
      }
      if (group.first < same->first) same->path = group.path;
      same->first = (std::min)(same->first, group.first);
      same->tokens.add(group.tokens);
      same->tokens.compact(mask_words);
    }
    std::sort(inside.begin(), inside.end(),
              [](const Inside& a, const Inside& b) { return a.first < b.first; });
  }

  [[nodiscard]] std::size_t memory() const {
    std::size_t total = 256 + barred.capacity() * 4;
    for (const Inside& group : inside) {
      total += sizeof(Inside) + group.path.size() + group.tokens.memory();
    }
    for (const Exit& exit : exits) {
      total += sizeof(Exit) + exit.path.size() + exit.depths.size() +
               (exit.nodes.capacity() + exit.parents.size()) * 4;
    }
    return total;
  }
};

/// The `LexemeTokens` of one vocabulary, shared by all grammars and threads.
struct LexemeCache : JointCache<LexemeTokens> {
  explicit LexemeCache(const Vocabulary& /*vocabulary*/) : JointCache{default_mask_cache_bytes} {}
};

}  // namespace tokendraw::detail
