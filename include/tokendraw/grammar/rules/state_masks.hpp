#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/recipe.hpp"
#include "tokendraw/grammar/rules/sliced_exit.hpp"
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
        trie_{tokens.index.trie()},
        team_{team} {}

  void fill(State state, std::span<std::uint32_t> words) {
    Recipe* known = recipes_.find(state);
    if (known == nullptr) {
      bytes_ += recipes_.add(state, make_recipe(state, words)).memory();
      return;
    }
    known->write(words);
    // Most states are met once. One that comes back earns a mask of its own, unless it is cheap.
    if (!known->is_cheap(words.size())) {
      bytes_ -= known->memory();
      *known = Recipe::of(std::make_shared<const MaskWords>(words.begin(), words.end()));
      bytes_ += known->memory();
    }
  }

  [[nodiscard]] std::size_t memory() const { return bytes_ + recipes_.memory(); }

 private:
  using Node = TokenTrie::Node;

  /// An exit whose small subtrees are yet to be walked, from the state there.
  struct PutOff {
    State state;
    ByteSet next_bytes;
    const SlicedExit* exit;
  };

  /// Writes the mask too.
  Recipe make_recipe(State state, std::span<std::uint32_t> words) {
    draft_.start(words);
    collected_.clear();
    draft_name_ = {};
    put_off_.clear();
    put_off_nodes_ = 0;
    collect(state, TokenTrie::root);
    constexpr std::size_t fewest_to_share = 256;
    const bool is_shared = put_off_nodes_ >= fewest_to_share && team_.size > 1;
    return is_shared ? finish_jointly(state, words) : finish_alone(state, words);
  }

  Recipe finish_alone(State state, std::span<std::uint32_t> words) {
    walk_put_off({});
    const bool names_tokens = add_named_tokens(state, words);
    if (!names_tokens && draft_.listed.size() <= words.size())
      return {draft_.ready, draft_.listed, nullptr};
    return Recipe::of(std::make_shared<const MaskWords>(words.begin(), words.end()));
  }

  /// With the team's other engines that are at this state, or from what one of them left.
  Recipe finish_jointly(State state, std::span<std::uint32_t> words) {
    const auto find = [&](Share share) {
      walk_put_off(share);
      add_named_tokens(state, words);
      return PackedTokens{{}, MaskWords(words.begin(), words.end())};
    };
    const auto join = [](PackedTokens& sum, PackedTokens more) { sum.add(std::move(more)); };
    const auto found = find_jointly(terms_, team_.masks, draft_name_, find, join);
    std::copy(found->words.begin(), found->words.end(), words.begin());
    return Recipe::of({found, &found->words});
  }

  /// False if the state names none.
  bool add_named_tokens(State state, std::span<std::uint32_t> words) {
    const std::vector<TokenEdge> edges = machine_.token_edges(state);
    for (const TokenEdge& edge : edges) {
      const PackedTokens tokens = tokens_.tokens_of(edge);
      allow_tokens(words, tokens.list);
      if (!tokens.words.empty()) unite_masks(words, tokens.words);
    }
    return !edges.empty();
  }

  /// Adds to the draft the legal tokens below `node`, whose bytes up to there have led to `state`.
  void collect(State state, Node node) {
    if (state == dead || terms_.exhausted()) return;
    if (node != TokenTrie::root && trie_.tokens_under(node).size() < large_subtree) {
      return walk(state, node);
    }
    if (!collected_.insert(Memo::key(state, node))) return;
    draft_name_.high ^= terms_.hash(state).high;
    draft_name_.mix(terms_.hash(state).low + node);
    const std::vector<Thread> threads = machine_.threads(state);
    if (threads.empty()) return walk(state, node);
    for (const Thread& thread : threads) {
      if (terms_.exhausted()) return;
      const auto [tokens, wider] = tokens_.tokens_in(thread, node, false);
      const PackedTokens& inside = wider->inside[0].tokens;
      draft_.add(inside, tokens->barred);
      terms_.spend(8 + inside.list.size() / 16 + draft_.ready.size());
      terms_.spend_on_step(inside.list.size() / 2);
    }
    for (const Thread& thread : threads) {
      if (terms_.exhausted()) return;
      for (const LexemeTokens::Exit& exit : tokens_.tokens_in(thread, node, false).tokens->exits) {
        const State after = tokens_.state_after(thread, exit);
        for (const Node parent : exit.parents) collect(after, parent);
        collect_at_exit(after, exit);
      }
    }
  }

  /// Where many of its nodes may be legal, they are walked last, when engines can share them.
  void collect_at_exit(State state, const LexemeTokens::Exit& exit) {
    constexpr int many = 64;
    if (state == dead) return;
    const ByteSet next = machine_.next_bytes(state);
    if (next.size() < many || exit.nodes.empty()) {
      for (const Node node : tokens_.legal_among(state, exit.nodes)) enter(state, node);
      return;
    }
    const auto [known, is_new] = sliced_.try_emplace(&exit, exit, trie_);
    const SlicedExit& sliced = known->second;
    if (is_new) bytes_ += sliced.memory();
    put_off_.push_back({state, next, &sliced});
    put_off_nodes_ += exit.nodes.size();
    enter_legal(state, next, sliced.large());
  }

  void walk_put_off(Share share) {
    for (std::size_t turn = 0; turn < Share::slices && !put_off_.empty(); ++turn) {
      const std::size_t slice = share.slice_for(turn);
      if (terms_.exhausted() || !share.takes(slice)) continue;
      for (const auto& [state, next, exit] : put_off_) enter_legal(state, next, exit->slice(slice));
    }
  }

  void enter_legal(State before, const ByteSet& next, std::span<const Node> nodes) {
    for (const Node node : nodes) {
      if (next.contains(trie_.label(node))) enter(before, node);
    }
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
    draft_.add(trie_.tokens_at(node));
    // In an ambiguous grammar, each byte of another reading could make a new state.
    if (trie_.is_leaf(node) || draft_.has_all(trie_.tokens_under(node))) return;
    collect(machine_.step(before, trie_.label(node)), node);
  }

  ThreadTokens& tokens_;
  Lexemes& terms_;
  Machine& machine_;
  const TokenTrie& trie_;
  Team& team_;
  TermCache<Recipe> recipes_;
  std::unordered_map<const LexemeTokens::Exit*, SlicedExit> sliced_;
  std::size_t bytes_ = 0;  // of both
  // Scratch.
  Draft draft_;
  Memo collected_;       // the pairs of state and node that are in the draft
  TermHash draft_name_;  // of those pairs, the same in every engine
  std::vector<PutOff> put_off_;
  std::size_t put_off_nodes_ = 0;
};

}  // namespace tokendraw::detail
