#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"
#include "tokendraw/grammar/rules/lexeme_walk.hpp"
#include "tokendraw/grammar/rules/machine.hpp"
#include "tokendraw/grammar/rules/team.hpp"

namespace tokendraw::detail {

/// The tokens that each state of a machine allows.
///
/// Most tokens stay inside the lexeme of one of the state's threads, and those come ready from the
/// vocabulary's `LexemeCache`. Only the few that leave it, like `",` at the end of a string, are
/// walked through the machine, from the state at their exit. The result is kept as a recipe of
/// ready masks and listed tokens, so a state that is met again costs about one copy of a mask.
class StateMasks {
 public:
  StateMasks(Lexemes& terms, Machine& machine, const Vocabulary& vocabulary, Team& team)
      : terms_{terms},
        machine_{machine},
        index_{TokenIndex::of(vocabulary)},
        trie_{index_.trie()},
        shared_{TokenIndex::table<LexemeCache>(vocabulary)},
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
    if (recipe.ready.size() > 1 || recipe.listed.size() > words.size() / 16) {
      bytes_ -= recipe.memory();
      recipe.flatten(words);
      bytes_ += recipe.memory();
    }
  }

  /// Groups all legal tokens by what completes the text after them.
  void group(State state, TokenGroups& groups) {
    TokensByEnd walked;
    const std::vector<Thread> threads = machine_.threads(state);
    if (threads.empty()) walk_to_ends(state, TokenTrie::root, walked);
    for (const Thread& thread : threads) group_thread(thread, groups, walked);
    for (const auto& [end, tokens] : walked.lists) report(end, tokens, groups);
    for (const TokenEdge& edge : machine_.token_edges(state)) {
      report(edge.target, tokens_of(edge), groups);
    }
  }

  [[nodiscard]] std::size_t memory() const {
    return bytes_ + recipes_.memory() + query_numbers_.memory();
  }

 private:
  using Node = TokenTrie::Node;

  /// The union of ready masks and listed tokens.
  struct Recipe {
    std::vector<const MaskWords*> ready;
    std::vector<Token> listed;
    std::unique_ptr<MaskWords> own;  // the one ready mask, once it is flattened

    void write(std::span<std::uint32_t> words) const {
      if (ready.empty()) {
        std::fill(words.begin(), words.end(), 0);
      } else {
        std::copy(ready[0]->begin(), ready[0]->end(), words.begin());
      }
      for (std::size_t at = 1; at < ready.size(); ++at) unite_masks(words, *ready[at]);
      allow_tokens(words, listed);
    }

    void flatten(std::span<const std::uint32_t> words) {
      own = std::make_unique<MaskWords>(words.begin(), words.end());
      ready = {own.get()};
      listed = std::vector<Token>{};
    }

    [[nodiscard]] std::size_t memory() const {
      return 64 + ready.capacity() * 8 + (listed.capacity() + (own ? own->size() : 0)) * 4;
    }
  };

  /// A node whose byte is legal in the state before it.
  struct Subtree {
    State before;
    Node node;
  };

  /// Tokens by the state that they lead to, in the order in which the states were met.
  struct TokensByEnd {
    std::vector<std::pair<State, PackedTokens>> lists;
    Memo numbers;
    std::uint32_t last = 0;  // Neighbours in the trie mostly end in the same state.

    void add(Token token, State end) {
      if (lists.empty() || lists[last].first != end) {
        last = numbers.number(end);
        if (last == lists.size()) lists.push_back({end, {}});
      }
      lists[last].second.list.push_back(token);
    }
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
      const PackedTokens tokens = tokens_of(edge);
      allow_tokens(words, tokens.list);
      if (!tokens.words.empty()) unite_masks(words, tokens.words);
    }
    Recipe recipe;
    recipe.flatten(words);
    return recipe;
  }

  [[nodiscard]] PackedTokens tokens_of(const TokenEdge& edge) {
    if (edge.tokens->is_one_token() || terms_.exhausted()) return {{edge.tokens->example()}, {}};
    terms_.spend_on_step(index_.mask_words() / 32);
    PackedTokens tokens{{}, MaskWords(index_.mask_words())};
    edge.tokens->fill(tokens.words);
    return tokens;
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
      const LexemeTokens& tokens = tokens_in(thread, node, false);
      const PackedTokens& inside = tokens.inside[0].tokens;
      draft_.listed.insert(draft_.listed.end(), inside.list.begin(), inside.list.end());
      const bool is_new = std::count(draft_.ready.begin(), draft_.ready.end(), &inside.words) == 0;
      if (!inside.words.empty() && is_new) draft_.ready.push_back(&inside.words);
      terms_.spend(8 + inside.list.size() / 16 + draft_.ready.size());
      terms_.spend_on_step(inside.list.size() / 2);
    }
    for (const Thread& thread : threads) {
      if (terms_.exhausted()) return;
      for (const LexemeTokens::Exit& exit : tokens_in(thread, node, false).exits) {
        const State after = state_after(thread, exit);
        for (const Node parent : exit.parents) collect(after, parent);
        for (const Node child : legal_among(after, exit.nodes)) {
          if (trie_.tokens_under(child).size() >= large_subtree) {
            enter(after, child);
          } else {
            put_off_.push_back({after, child});
          }
        }
      }
    }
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
    const std::shared_ptr<const PackedTokens> found = jointly(team_.walks, draft_name_, find, join);
    draft_.listed.insert(draft_.listed.end(), found->list.begin(), found->list.end());
  }

  /// As `JointCache::get`, but if some share failed, this thread does all again at no extra charge.
  template <class Value, std::invocable<Share> Find, std::invocable<Value&, Value> Join>
  std::shared_ptr<const Value> jointly(JointCache<Value>& cache, const TermHash& key, Find find,
                                       Join join) {
    const Work before = terms_.step_work();
    const auto find_share = [&](Share share) {
      std::optional<Value> found = find(share);
      if (terms_.exhausted()) found.reset();
      return found;
    };
    if (std::shared_ptr<const Value> found = cache.get(key, find_share, join)) return found;
    if (!terms_.exhausted()) terms_.step_work() = before;
    return std::make_shared<const Value>(find(Share{}));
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
    for (const MaskWords* words :
         std::span{draft_.ready}.first((std::min)(draft_.ready.size(), most_to_try))) {
      if (std::all_of(below.begin(), below.end(),
                      [&](Token token) { return has_bit(*words, token); }))
        return true;
    }
    return false;
  }

  /// Those of the nodes, which are sorted by their byte, that the state can read.
  std::vector<Node> legal_among(State state, std::span<const Node> by_label) {
    std::vector<Node> legal;
    if (state == dead) return legal;
    auto at = by_label.begin();
    machine_.next_bytes(state).for_each([&](std::uint8_t byte) {
      if (at == by_label.end() || trie_.label(*at) > byte) return;
      at = std::partition_point(at, by_label.end(), [&](Node n) { return trie_.label(n) < byte; });
      for (; at != by_label.end() && trie_.label(*at) == byte; ++at) legal.push_back(*at);
    });
    return legal;
  }

  /// The state once the thread has left its lexeme by that exit.
  State state_after(Thread thread, const LexemeTokens::Exit& exit) {
    const Lexeme at_exit = terms_.step(thread.lexeme, exit.path);
    thread.lexeme = terms_.front(at_exit).exit;
    return machine_.state_of(thread);
  }

  /// From this engine's own list, or else the vocabulary's cache, or else a walk.
  const LexemeTokens& tokens_in(const Thread& thread, Node node, bool by_completion) {
    const auto reach = static_cast<std::uint32_t>(index_.longest_token());
    const Lexeme relaxed = terms_.relax(thread.lexeme, reach, !by_completion);
    return answer({relaxed, node, machine_.goes_on(thread), by_completion});
  }

  static std::uint32_t question_of(const LexemeQuery& query) {
    return query.node * 4 + (query.wants_exits ? 2 : 0) + (query.by_completion ? 1 : 0);
  }

  const LexemeTokens& answer(const LexemeQuery& query) {
    const std::uint64_t key = Memo::key(query.lexeme, question_of(query));
    if (const std::uint32_t number = query_numbers_.find(key); number != Memo::missing)
      return *answers_[number];
    TermHash shared_key = terms_.hash(query.lexeme);
    shared_key.mix(question_of(query));
    std::shared_ptr<const LexemeTokens> tokens = jointly(
        shared_, shared_key, [&](Share share) { return find_tokens(query, share); },
        [&](LexemeTokens& sum, LexemeTokens more) { sum.join(std::move(more), index_); });
    terms_.spend(tokens->memory() / 64);
    bytes_ += tokens->memory();
    query_numbers_[key] = static_cast<std::uint32_t>(answers_.size());
    return *answers_.emplace_back(std::move(tokens));
  }

  /// A walk that cannot be cut up is one slice.
  LexemeTokens find_tokens(const LexemeQuery& query, Share share) {
    if (query.by_completion) {
      return share.takes(0) ? LexemeWalk{terms_, index_, query}.run() : LexemeTokens{};
    }
    if (query.node == TokenTrie::root) {
      const Widening widening{terms_, query.lexeme};
      if (widening.wider != query.lexeme && !terms_.exhausted()) {
        const LexemeTokens& wider = answer({widening.wider, query.node, query.wants_exits});
        if (!share.takes(0)) return {};
        return LexemeWalk{terms_, index_, query}.narrow(wider, widening.same_length);
      }
    }
    return LexemeWalk{terms_, index_, query}.run(share);
  }

  /// As `walk`, but it finds the state after each token too.
  void walk_to_ends(State state, Node node, TokensByEnd& walked) {
    const Node end = trie_.end_child(node);
    terms_.spend_on_step(end - trie_.first_child(node));
    if (state == dead || terms_.exhausted()) return;
    const ByteSet next = machine_.next_bytes(state);
    for (Node at = trie_.first_child(node); at != end; ++at) {
      if (next.contains(trie_.label(at))) enter_to_ends(state, at, walked);
    }
  }

  void enter_to_ends(State before, Node node, TokensByEnd& walked) {
    const State state = terms_.exhausted() ? dead : machine_.step(before, trie_.label(node));
    if (state == dead) return;
    for (const Token token : trie_.tokens_at(node)) walked.add(token, state);
    if (!trie_.is_leaf(node)) walk_to_ends(state, node, walked);
  }

  /// Reports the tokens that stay inside the lexeme, and adds those that leave it to `walked`.
  void group_thread(const Thread& thread, TokenGroups& groups, TokensByEnd& walked) {
    if (terms_.exhausted()) return;
    const LexemeTokens& tokens = tokens_in(thread, TokenTrie::root, true);
    for (const LexemeTokens::Inside& inside : tokens.inside) {
      terms_.spend_on_step(inside.path.size());
      const Thread moved{terms_.step(thread.lexeme, inside.path), thread.rule, thread.call};
      report(machine_.state_of(moved), inside.tokens, groups);
    }
    for (const LexemeTokens::Exit& exit : tokens.exits) {
      const State after = state_after(thread, exit);
      for (const Node parent : exit.parents) walk_to_ends(after, parent, walked);
      for (const Node child : legal_among(after, exit.nodes)) {
        terms_.spend_on_step(1);
        enter_to_ends(after, child, walked);
      }
    }
  }

  void report(State end, const PackedTokens& tokens, TokenGroups& groups) {
    if (terms_.exhausted()) return;
    Completion completion;
    if (!machine_.complete(end, completion)) completion.make_unknown();
    terms_.spend_on_step(8 + completion.size() / 256 + tokens.list.size() / 8 +
                         tokens.words.size() / 32);
    if (tokens.words.empty()) {
      groups.add_list(tokens.list, completion);
    } else {
      groups.add_mask(tokens.words, completion);
    }
  }

  Lexemes& terms_;
  Machine& machine_;
  const TokenIndex& index_;
  const TokenTrie& trie_;
  LexemeCache& shared_;
  Team& team_;
  TermCache<Recipe> recipes_;
  Memo query_numbers_;
  std::vector<std::shared_ptr<const LexemeTokens>> answers_;  // by the number of the query
  std::size_t bytes_ = 0;                                     // of the recipes and the answers
  // Scratch.
  Recipe draft_;
  Memo collected_;                // the pairs of state and node that are in the draft
  std::vector<Subtree> put_off_;  // what the draft still lacks
  TermHash draft_name_;           // of those pairs and subtrees, the same in every engine
};

}  // namespace tokendraw::detail
