#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/recipe.hpp"
#include "tokendraw/grammar/rules/team.hpp"
#include "tokendraw/grammar/rules/thread_tokens.hpp"

namespace tokendraw::detail {

/// The tokens that each state of a machine allows.
///
/// Most tokens stay inside the lexeme of one of the state's threads, and those come ready from the
/// vocabulary's `LexemeCache`. Only the few that leave it, like `",` at the end of a string, are
/// walked through the machine, from the state at their exit. The result is kept as a recipe of
/// ready masks and listed tokens, so a state that is met again costs about one copy of a mask.
class StateMasks {
 public:
  StateMasks(ThreadTokens& tokens, Team& team)
      : tokens_{tokens},
        terms_{tokens.terms},
        machine_{tokens.machine},
        index_{tokens.index},
        trie_{index_.trie()},
        team_{team} {}

  void fill(State state, std::span<std::uint32_t> words) {
    Recipe* known = recipes_.find(state);
    Recipe& recipe = known != nullptr ? *known : recipes_.add(state, make_recipe(state));
    recipe.write(words);
    if (known == nullptr) {
      bytes_ += recipe.memory();
      return;
    }
    // Most states are met once. One that comes back earns a mask of its own, unless it is cheap.
    if (!recipe.is_cheap(words.size())) {
      bytes_ -= recipe.memory();
      recipe.flatten(words);
      bytes_ += recipe.memory();
    }
  }

  [[nodiscard]] std::size_t memory() const { return bytes_ + recipes_.memory(); }

 private:
  using Node = TokenTrie::Node;

  /// A node whose byte is legal in the state before it.
  struct Subtree {
    State before;
    Node node;
  };

  Recipe make_recipe(State state) {
    draft_.ready.clear();
    draft_.listed.clear();
    collected_.clear();
    put_off_.clear();
    draft_name_ = {};
    collect(state, TokenTrie::root);
    walk_put_off();
    const std::vector<TokenEdge> edges = machine_.token_edges(state);
    if (edges.empty() && draft_.listed.size() <= index_.mask_words()) {
      return {draft_.ready, draft_.listed, nullptr};
    }
    MaskWords words(index_.mask_words());
    draft_.write(words);
    for (const TokenEdge& edge : edges) {
      const PackedTokens tokens = tokens_.tokens_of(edge);
      allow_tokens(words, tokens.list);
      if (!tokens.words.empty()) unite_masks(words, tokens.words);
    }
    Recipe recipe;
    recipe.flatten(words);
    return recipe;
  }

  /// Adds to the draft the legal tokens below `node`, whose bytes up to there have led to `state`.
  void collect(State state, Node node) {
    if (state == dead || terms_.exhausted()) return;
    if (node != TokenTrie::root && trie_.tokens_under(node).size() < large_subtree) {
      return walk(state, node);
    }
    if (!collected_.insert(Memo::key(state, node))) return;
    add_to_name(state, node);
    const std::vector<Thread> threads = machine_.threads(state);
    if (threads.empty()) return walk(state, node);
    for (const Thread& thread : threads) {
      if (terms_.exhausted()) return;
      const auto [tokens, wider] = tokens_.tokens_in(thread, node, false);
      const PackedTokens& inside = wider->inside[0].tokens;
      add_inside(inside, tokens->barred);
      terms_.spend(8 + inside.list.size() / 16 + draft_.ready.size());
      terms_.spend_on_step(inside.list.size() / 2);
    }
    for (const Thread& thread : threads) {
      if (terms_.exhausted()) return;
      for (const LexemeTokens::Exit& exit : tokens_.tokens_in(thread, node, false).tokens->exits) {
        const State after = tokens_.state_after(thread, exit);
        for (const Node parent : exit.parents) collect(after, parent);
        for (const Node child : tokens_.legal_among(after, exit.nodes)) {
          if (trie_.tokens_under(child).size() >= large_subtree) {
            enter(after, child);
          } else {
            put_off_.push_back({after, child});
          }
        }
      }
    }
  }

  void add_inside(const PackedTokens& inside, std::span<const Token> barred) {
    if (!inside.words.empty()) draft_.add({&inside.words, barred});
    const auto is_barred = [&](Token token) {
      return std::binary_search(barred.begin(), barred.end(), token);
    };
    const auto first =
        draft_.listed.insert(draft_.listed.end(), inside.list.begin(), inside.list.end());
    if (barred.empty()) return;
    draft_.listed.erase(std::remove_if(first, draft_.listed.end(), is_barred), draft_.listed.end());
  }

  void add_to_name(State state, Node node) {
    draft_name_.high ^= terms_.hash(state).high;
    draft_name_.mix(terms_.hash(state).low + node);
  }

  /// The small subtrees come last. If they are many, the team's engines share them.
  void walk_put_off() {
    constexpr std::size_t subtrees_in_slice = 32;
    const auto walk_share = [&](Share share) {
      for (std::size_t at = 0; at < put_off_.size(); ++at) {
        if (share.takes(at / subtrees_in_slice)) enter(put_off_[at].before, put_off_[at].node);
      }
    };
    if (put_off_.size() < 8 * subtrees_in_slice || team_.size == 1) return walk_share({});
    for (const Subtree& subtree : put_off_) add_to_name(subtree.before, subtree.node);
    const auto find = [&](Share share) {
      std::vector<Token> earlier = std::exchange(draft_.listed, {});
      walk_share(share);
      return PackedTokens{std::exchange(draft_.listed, std::move(earlier)), {}};
    };
    const auto join = [](PackedTokens& sum, PackedTokens more) { sum.add(std::move(more)); };
    const std::shared_ptr<const PackedTokens> found =
        find_jointly(terms_, team_.walks, draft_name_, find, join);
    draft_.listed.insert(draft_.listed.end(), found->list.begin(), found->list.end());
  }

  /// The same without the cache, byte by byte.
  void walk(State state, Node node) {
    const ByteSet next = machine_.next_bytes(state);
    terms_.spend(1);
    for (Node at = trie_.first_child(node), end = trie_.end_child(node); at != end; ++at) {
      if (next.contains(trie_.label(at))) enter(state, at);
    }
  }

  /// The node's byte is known to be legal, so a leaf needs no step.
  void enter(State before, Node node) {
    terms_.spend_on_step(1);
    if (terms_.exhausted()) return;
    for (const Token token : trie_.tokens_at(node)) draft_.listed.push_back(token);
    if (trie_.is_leaf(node) || is_drafted(node)) return;
    collect(machine_.step(before, trie_.label(node)), node);
  }

  /// Whether a ready mask has all tokens below the node already. In an ambiguous grammar, to read
  /// them another way too could make a new state for each byte.
  [[nodiscard]] bool is_drafted(Node node) const {
    constexpr std::size_t most_to_try = 4;
    const std::span<const Token> below =
        trie_.tokens_under(node).subspan(trie_.tokens_at(node).size());
    for (const Recipe::Ready& ready :
         std::span{draft_.ready}.first((std::min)(draft_.ready.size(), most_to_try))) {
      if (std::all_of(below.begin(), below.end(), [&](Token token) { return ready.has(token); }))
        return true;
    }
    return false;
  }

  ThreadTokens& tokens_;
  Lexemes& terms_;
  Machine& machine_;
  const TokenIndex& index_;
  const TokenTrie& trie_;
  Team& team_;
  TermCache<Recipe> recipes_;
  std::size_t bytes_ = 0;  // of the recipes
  // Scratch.
  Recipe draft_;
  Memo collected_;                // the pairs of state and node that are in the draft
  std::vector<Subtree> put_off_;  // what the draft still lacks
  TermHash draft_name_;           // of those pairs and subtrees, the same in every engine
};

}  // namespace tokendraw::detail
