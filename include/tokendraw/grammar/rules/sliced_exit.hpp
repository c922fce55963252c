#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "tokendraw/grammar/rules/joint_cache.hpp"
#include "tokendraw/grammar/rules/lexeme_walk.hpp"

namespace tokendraw::detail {

/// The nodes of an exit, cut into slices for threads to share. Neighbours in the trie fall in one
/// slice, whatever their exit, so that the first way to a token spares the others.
class SlicedExit {
 public:
  using Node = TokenTrie::Node;

  SlicedExit(const LexemeTokens::Exit& exit, const TokenTrie& trie) : nodes_(exit.nodes.size()) {
    const auto slice_of = [&](Node node) {
      constexpr std::size_t tokens_in_run = 512;
      if (trie.tokens_under(node).size() >= large_subtree) return Share::slices;
      return trie.tokens_before(node) / tokens_in_run % Share::slices;
    };
    for (const Node node : exit.nodes) ++starts_[slice_of(node) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    auto places = starts_;
    for (const Node node : exit.nodes) nodes_[places[slice_of(node)]++] = node;
  }

  [[nodiscard]] std::span<const Node> slice(std::size_t number) const {
    return std::span{nodes_}.subspan(starts_[number], starts_[number + 1] - starts_[number]);
  }

  /// These are in no slice, since they need lexemes' masks, which all threads then find together.
  [[nodiscard]] std::span<const Node> large() const { return slice(Share::slices); }

  [[nodiscard]] std::size_t memory() const { return sizeof(SlicedExit) + nodes_.size() * 4; }

 private:
  std::vector<Node> nodes_;
  std::array<std::uint32_t, Share::slices + 2> starts_{};
};

}  // namespace tokendraw::detail
