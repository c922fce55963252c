#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/core/grammar_limits.hpp"
#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/index/token_trie.hpp"
#include "tokendraw/grammar/regex/terms.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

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
    std::string path;  ///< The bytes of one of them.
    PackedTokens tokens;
  };

  /// The places at which tokens may leave the lexeme by the same exit.
  struct Exit {
    std::string path;                      ///< Bytes that lead to that exit.
    std::vector<TokenTrie::Node> nodes;    ///< Each one byte past the exit, by label.
    std::vector<TokenTrie::Node> parents;  ///< Nodes at the exit with too much below to list.
    std::vector<std::uint8_t> depths;      ///< For each of `nodes`, the characters before the exit.

    /// Without the nodes that leave after more than so many characters.
    [[nodiscard]] Exit within(std::uint8_t chars) const {
      Exit kept{path, {}, parents, {}};
      for (std::size_t at = 0; at < nodes.size(); ++at) {
        if (depths[at] > chars) continue;
        kept.nodes.push_back(nodes[at]);
        kept.depths.push_back(depths[at]);
      }
      return kept;
    }
  };

  std::vector<Inside> inside;  ///< All in one, unless they were sorted by completion.
  std::vector<Exit> exits;

  [[nodiscard]] std::size_t memory() const {
    std::size_t total = 256;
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

/// The `LexemeTokens` of one vocabulary, shared by all grammars and threads. Emptied when full.
class LexemeCache {
 public:
  explicit LexemeCache(const Vocabulary& /*vocabulary*/) {}

  std::shared_ptr<const LexemeTokens> find(const TermHash& key) {
    const std::lock_guard lock{mutex_};
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second;
  }

  void add(const TermHash& key, const std::shared_ptr<const LexemeTokens>& tokens) {
    const std::size_t bytes = tokens->memory();
    const std::lock_guard lock{mutex_};
    if (bytes > cap_) return;
    if (bytes_ + bytes > cap_) clear();
    if (entries_.emplace(key, tokens).second) bytes_ += bytes;
  }

  /// Gives the bytes in use.
  std::size_t set_cap(std::size_t bytes) {
    const std::lock_guard lock{mutex_};
    cap_ = bytes;
    if (bytes_ > cap_) clear();
    return bytes_;
  }

 private:
  struct HalfOfHash {
    std::size_t operator()(const TermHash& key) const { return static_cast<std::size_t>(key.high); }
  };

  void clear() {
    entries_.clear();
    bytes_ = 0;
  }

  std::mutex mutex_;
  std::unordered_map<TermHash, std::shared_ptr<const LexemeTokens>, HalfOfHash> entries_;
  std::size_t bytes_ = 0;
  std::size_t cap_ = default_mask_cache_bytes;
};

}  // namespace tokendraw::detail
