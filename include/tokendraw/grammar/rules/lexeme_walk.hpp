#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/end_groups.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"
#include "tokendraw/grammar/rules/lexemes.hpp"
#include "tokendraw/grammar/rules/short_tokens.hpp"
#include "tokendraw/grammar/rules/skip_finder.hpp"
#include "tokendraw/grammar/rules/widening.hpp"

namespace tokendraw::detail {

/// Under this many tokens, walking a subtree is quicker than looking its masks up.
inline constexpr std::size_t large_subtree = 256;

struct LexemeQuery {
  Lexeme lexeme = 0;
  TokenTrie::Node node = TokenTrie::root;  ///< Where the lexeme begins to read.
  bool wants_exits = false;                ///< Something can follow the lexeme.
  bool by_completion = false;              ///< Tokens that stay inside are grouped, for a budget.
  bool is_short_only = false;              ///< Of those, only up to `short_token` characters.
};

/// `Lexemes::step` behind a small direct-mapped cache, since walks take the same steps over and
/// over.
class QuickSteps {
 public:
  explicit QuickSteps(Lexemes& terms) : terms_{terms} {}

  /// Call it before a walk. An engine whose answers all come from the vocabulary never does.
  void prepare() { slots_.resize(slot_count); }

  /// The slot tells the byte, so it need only remember the lexeme.
  Lexeme step(Lexeme from, std::uint8_t byte) {
    const std::uint32_t hash = from * 0x9E3779B1U >> 20;
    Slot& slot = slots_[(hash + byte) % slot_count];
    if (slot.from != from) slot = {from, terms_.step(from, byte)};
    return slot.to;
  }

  [[nodiscard]] std::size_t memory() const { return slots_.capacity() * sizeof(Slot); }

 private:
  static constexpr std::size_t slot_count = 4096;

  struct Slot {
    Lexeme from = Regexes::nothing;
    Lexeme to = Regexes::nothing;
  };

  Lexemes& terms_;
  std::vector<Slot> slots_;
};

/// Runs one lexeme over the tokens below one node, to find its `LexemeTokens`.
///
/// It walks the trie depth first, and turns back where the lexeme dies. The tokens that a
/// `SkipFinder` vouches for are taken in bulk, and their subtrees are skipped. So `[^"]*` visits a
/// small part of the trie. At worst it takes one step for each node.
class LexemeWalk {
 public:
  LexemeWalk(Lexemes& terms, const TokenIndex& index, QuickSteps& steps, SkipFinder& skips,
             const LexemeQuery& query)
      : terms_{terms},
        index_{index},
        trie_{index.trie()},
        steps_{steps},
        skips_{skips},
        query_{query} {}

  /// For a query that is not `by_completion`.
  LexemeTokens run(Share share) && {
    share_ = share;
    skip_ = skips_.inside(query_.lexeme, query_.node);
    PackedTokens& inside = found_.inside.emplace_back().tokens;
    if (skip_.groups != 0) {
      inside.words.resize(index_.mask_words());
      index_.fill_ready(inside.words, skip_);
    }
    walk();
    inside.compact(index_.mask_words());
    return std::move(found_);
  }

  /// The same from the answer for a wider lexeme, which differs only past `length` characters.
  /// Only the longer tokens are walked.
  LexemeTokens narrow(const LexemeTokens& wider, std::uint8_t length, Share share) && {
    share_ = share;
    const bool takes_exits = share_.takes(0);
    skip_ = {.groups = 0xFF, .max_length = length};
    is_narrowing_ = true;
    walk();
    std::sort(found_.barred.begin(), found_.barred.end());
    for (const LexemeTokens::Exit& exit : wider.exits) {
      if (!takes_exits || chars_in(exit.path) > length) continue;
      terms_.spend_on_step(exit.nodes.size() / 32);
      found_.exits.push_back(exit.within(length));
    }
    return std::move(found_);
  }

  /// For a query that is `by_completion`. Given the groups of the short tokens, it walks the
  /// others.
  LexemeTokens group(const LexemeTokens* of_short) && {
    if (of_short != nullptr) skip_ = short_tokens;
    groups_.emplace(terms_, index_, skips_);
    walk();
    found_.inside = std::move(*groups_).finish();
    if (of_short != nullptr) {
      terms_.spend_on_step(of_short->memory() / 128 +
                           of_short->inside.size() * found_.inside.size() / 8);
      found_.add_groups(of_short->inside, index_.mask_words());
    }
    return std::move(found_);
  }

 private:
  using Node = TokenTrie::Node;

  static constexpr TrieSkip short_tokens{.groups = 0xFF, .max_length = short_token};

  void walk() {
    terms_.spend_on_step(128 + index_.mask_words() / 32);
    steps_.prepare();
    const ByteSet first = terms_.front(query_.lexeme).bytes;
    for (Node at = trie_.first_child(query_.node); at != trie_.end_child(query_.node); ++at) {
      if (first.contains(trie_.label(at))) enter(at, 1, query_.lexeme);
    }
    for (LexemeTokens::Exit& exit : found_.exits) exit.sort_by_label(trie_);
  }

  /// Threads divide the walk two bytes down, since one first byte may lead to half of the tokens.
  bool is_mine(Node node) {
    const std::size_t place = trie_.tokens_before(node) - trie_.tokens_before(query_.node);
    return share_.takes(place >> slice_bits_);
  }

  /// Files the tokens at and under the node, and says whether all stay inside the lexeme.
  bool enter(Node node, std::size_t depth, Lexeme before) {
    if (skip_.groups != 0 && trie_.can_skip(node, skip_)) return true;
    terms_.spend_on_step(1);
    const Lexeme lexeme = steps_.step(before, trie_.label(node));
    if (lexeme == Regexes::nothing && is_narrowing_ && depth > skip_.max_length) {
      const std::span<const Token> tokens = trie_.tokens_under(node);
      found_.barred.insert(found_.barred.end(), tokens.begin(), tokens.end());
    }
    if (lexeme == Regexes::nothing || terms_.exhausted()) return false;
    path_[depth - 1] = static_cast<char>(trie_.label(node));
    const std::string_view path{path_.data(), depth};
    if (groups_) {
      const bool is_all_wanted = !query_.is_short_only || trie_.can_skip(node, short_tokens);
      if (!is_all_wanted && chars_in(path) > short_token) return true;
      if (is_all_wanted && !trie_.is_leaf(node) && groups_->add_all(node, path, lexeme))
        return true;
      groups_->add(node, path, lexeme);
    } else if (!is_narrowing_ && (depth > 1 || is_mine(node))) {
      for (const Token token : trie_.tokens_at(node)) found_.inside[0].tokens.list.push_back(token);
    }
    const std::size_t first_left = left_.size();
    for (Node at = trie_.first_child(node), end = trie_.end_child(node); at != end; ++at) {
      if ((depth > 1 || is_mine(at)) && !enter(at, depth + 1, lexeme)) left_.push_back(at);
    }
    if (left_.size() == first_left) return true;
    if (query_.wants_exits) note_exit(node, lexeme, path, first_left);
    left_.resize(first_left);
    return false;
  }

  /// If the lexeme can be left at `node`, notes the children in `left_` from `first_left` on.
  void note_exit(Node node, Lexeme lexeme, std::string_view path, std::size_t first_left) {
    const Front& front = terms_.front(lexeme);
    if (front.exit == Regexes::nothing) return;
    const std::uint32_t number = exit_numbers_.number(front.exit);
    if (number == found_.exits.size()) {
      found_.exits.push_back({terms_.hash(front.exit), std::string{path}, {}, {}, {}});
    }
    LexemeTokens::Exit& exit = found_.exits[number];
    const std::uint8_t depth = chars_in(path);
    if (!query_.by_completion && depth < chars_in(exit.path)) exit.path = path;
    const auto left = std::span<const Node>{left_}.subspan(first_left);
    std::size_t leaving = 0;
    const auto count = [&](Node child) {
      if (!front.bytes.contains(trie_.label(child))) leaving += trie_.tokens_under(child).size();
    };
    if (path.size() > 1) {
      for (const Node child : left) count(child);
    } else {  // Other threads may have some of the children, and all must decide alike.
      for (Node at = trie_.first_child(node); at != trie_.end_child(node); ++at) count(at);
    }
    if (leaving >= large_subtree && (query_.by_completion || depth <= least_relaxed_length)) {
      exit.parents.push_back(node);
    } else {
      exit.nodes.insert(exit.nodes.end(), left.begin(), left.end());
      exit.depths.resize(exit.nodes.size(), depth);
    }
  }

  Lexemes& terms_;
  const TokenIndex& index_;
  const TokenTrie& trie_;
  QuickSteps& steps_;
  SkipFinder& skips_;
  LexemeQuery query_;
  Share share_;
  int slice_bits_ =
      static_cast<int>(std::bit_width(trie_.tokens_under(query_.node).size() / Share::slices));
  TrieSkip skip_;
  bool is_narrowing_ = false;
  std::optional<EndGroups> groups_;
  /// Begins with the bytes from the query's node to the open one.
  std::string path_ = std::string(index_.longest_token(), '\0');
  std::vector<Node> left_;  // children with tokens that do not stay inside, for each open node
  Memo exit_numbers_;
  LexemeTokens found_;
};

}  // namespace tokendraw::detail
