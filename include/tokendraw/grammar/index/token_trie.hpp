#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// A token to put in a trie. The last two members matter only to `TrieSkip`.
struct TrieEntry {
  std::string_view bytes;
  Token token = 0;
  std::uint8_t group = 0xFF;  ///< The token's group, as a bit.
  std::uint8_t length = 0;    ///< Its characters, up to 255.
};

/// Tokens that a walk may pass over, because the caller has dealt with them in bulk.
struct TrieSkip {
  static constexpr std::uint8_t any_length = 255;

  std::uint8_t groups = 0;
  std::uint8_t max_length = any_length;
};

/// Tokens by their bytes, so that a grammar reads a shared prefix once, and a byte that it refuses
/// rules out all the tokens below.
///
/// Siblings lie side by side, and so do the tokens under a node. It is built by a radix sort, in
/// time linear in the bytes of the tokens, and takes 21 bytes a node.
class TokenTrie {
 public:
  using Node = std::uint32_t;
  static constexpr Node root = 0;
  static constexpr Node none = ~Node{0};

  /// Entries may be empty or repeat. Their bytes are not kept.
  explicit TokenTrie(std::vector<TrieEntry> entries = {}) : nodes_(1), labels_(1) {
    std::vector<TrieEntry> spare(entries.size());
    tokens_.reserve(entries.size());
    build(root, entries, spare, 0);
    nodes_ = std::vector<NodeData>(nodes_);  // `shrink_to_fit` would hide a failed allocation.
  }

  /// The children of a node are numbered from `first_child` up to `end_child`, by byte.
  [[nodiscard]] Node first_child(Node node) const { return nodes_[node].first_child; }
  [[nodiscard]] Node end_child(Node node) const {
    return first_child(node) + nodes_[node].children;
  }
  [[nodiscard]] bool is_leaf(Node node) const { return nodes_[node].children == 0; }

  /// The byte that leads to a node.
  [[nodiscard]] std::uint8_t label(Node node) const { return labels_[node]; }

  /// The child that `byte` leads to, or `none`.
  [[nodiscard]] Node child(Node node, std::uint8_t byte) const {
    const void* found =
        std::memchr(labels_.data() + first_child(node), byte, nodes_[node].children);
    if (found == nullptr) return none;
    return static_cast<Node>(static_cast<const std::uint8_t*>(found) - labels_.data());
  }

  [[nodiscard]] Node find(std::string_view bytes) const {
    Node node = root;
    for (const char byte : bytes) {
      node = child(node, static_cast<std::uint8_t>(byte));
      if (node == none) break;
    }
    return node;
  }

  /// The tokens that end at a node: several if the vocabulary repeats one.
  [[nodiscard]] std::span<const Token> tokens_at(Node node) const {
    return {tokens_.data() + nodes_[node].first_token, nodes_[node].tokens_at};
  }

  /// The tokens that end at a node or below it.
  [[nodiscard]] std::span<const Token> tokens_under(Node node) const {
    return {tokens_.data() + nodes_[node].first_token, nodes_[node].tokens_under};
  }

  /// How many tokens sort before those under the node.
  [[nodiscard]] std::size_t tokens_before(Node node) const { return nodes_[node].first_token; }

  /// Whether `skip` covers every token at or under the node.
  [[nodiscard]] bool can_skip(Node node, TrieSkip skip) const {
    return (nodes_[node].groups & ~skip.groups) == 0 && nodes_[node].longest <= skip.max_length;
  }

  [[nodiscard]] std::size_t memory() const {
    return nodes_.capacity() * sizeof(NodeData) + labels_.capacity() +
           tokens_.capacity() * sizeof(Token);
  }

 private:
  struct NodeData {
    Node first_child = 0;
    std::uint32_t first_token = 0;
    std::uint32_t tokens_at = 0;
    std::uint32_t tokens_under = 0;
    std::uint16_t children = 0;
    std::uint8_t groups = 0;   // of all tokens under the node
    std::uint8_t longest = 0;  // likewise
  };

  /// 0 for an entry that ends at `depth`, else its byte there plus one.
  static std::size_t key(const TrieEntry& entry, std::size_t depth) {
    return depth == entry.bytes.size() ? 0 : 1U + static_cast<std::uint8_t>(entry.bytes[depth]);
  }

  /// One round of a stable radix sort.
  static void sort_by_key(std::span<TrieEntry> entries, std::span<TrieEntry> spare,
                          std::size_t depth) {
    if (entries.size() <= 32) {
      for (std::size_t i = 1; i < entries.size(); ++i) {
        for (std::size_t j = i; j > 0 && key(entries[j], depth) < key(entries[j - 1], depth); --j) {
          std::swap(entries[j], entries[j - 1]);
        }
      }
      return;
    }
    std::vector<std::uint32_t> starts(258);
    for (const TrieEntry& entry : entries) ++starts[key(entry, depth) + 1];
    for (std::size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
    for (const TrieEntry& entry : entries) spare[starts[key(entry, depth)]++] = entry;
    std::copy_n(spare.begin(), entries.size(), entries.begin());
  }

  /// Fills in `node` and all below it, from the entries that share its first `depth` bytes.
  void build(Node node, std::span<TrieEntry> entries, std::span<TrieEntry> spare,
             std::size_t depth) {
    sort_by_key(entries, spare, depth);
    NodeData record{.first_child = static_cast<Node>(nodes_.size()),
                    .first_token = static_cast<std::uint32_t>(tokens_.size()),
                    .tokens_under = static_cast<std::uint32_t>(entries.size())};
    std::size_t last_key = 0;
    for (const TrieEntry& entry : entries) {
      record.groups |= entry.group;
      record.longest = (std::max)(record.longest, entry.length);
      const std::size_t entry_key = key(entry, depth);
      if (entry_key == 0) {
        tokens_.push_back(entry.token);
        ++record.tokens_at;
      } else if (entry_key != last_key) {
        labels_.push_back(static_cast<std::uint8_t>(entry_key - 1));
        ++record.children;
      }
      last_key = entry_key;
    }
    nodes_.resize(labels_.size());
    nodes_[node] = record;
    entries = entries.subspan(record.tokens_at);
    for (Node at = record.first_child; !entries.empty(); ++at) {
      std::size_t count = 1;
      while (count < entries.size() && key(entries[count], depth) == label(at) + 1U) ++count;
      build(at, entries.first(count), spare, depth + 1);
      entries = entries.subspan(count);
    }
  }

  std::vector<NodeData> nodes_;
  std::vector<std::uint8_t> labels_;
  std::vector<Token> tokens_;
};

}  // namespace tokendraw::detail
