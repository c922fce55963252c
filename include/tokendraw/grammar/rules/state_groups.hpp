#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/end_walk.hpp"
#include "tokendraw/grammar/rules/thread_tokens.hpp"

namespace tokendraw::detail {

/// Groups the tokens that a state allows by what completes the text after them, for a budget. The
/// order of the groups decides among equally short plans, so it must never change.
class StateGroups {
 public:
  explicit StateGroups(ThreadTokens& tokens)
      : tokens_{tokens},
        terms_{tokens.terms},
        machine_{tokens.machine},
        walk_{terms_, machine_, tokens.index.trie()} {}

  void group(State state, TokenGroups& groups) {
    TokensByEnd walked;
    const std::vector<Thread> threads = machine_.threads(state);
    if (threads.empty()) walk_.add_below(state, TokenTrie::root, walked);
    for (const Thread& thread : threads) group_thread(thread, groups, walked);
    for (auto& [end, tokens] : walked.lists) report(end, {std::move(tokens), {}}, groups);
    for (const TokenEdge& edge : machine_.token_edges(state)) {
      report(edge.target, tokens_.tokens_of(edge), groups);
    }
  }

  [[nodiscard]] std::size_t memory() const { return walk_.memory(); }

 private:
  /// Reports the tokens that stay inside the lexeme, and adds those that leave it to `walked`.
  void group_thread(const Thread& thread, TokenGroups& groups, TokensByEnd& walked) {
    if (terms_.exhausted()) return;
    const LexemeTokens& tokens = *tokens_.tokens_in(thread, TokenTrie::root, true).tokens;
    for (const LexemeTokens::Inside& inside : tokens.inside) {
      terms_.spend_on_step(inside.path.size());
      const Thread moved{terms_.step(thread.lexeme, inside.path), thread.rule, thread.call};
      report(machine_.state_of(moved), inside.tokens, groups);
    }
    for (const LexemeTokens::Exit& exit : tokens.exits) {
      const State after = tokens_.state_after(thread, exit);
      for (const TokenTrie::Node parent : exit.parents) walk_.add_below(after, parent, walked);
      for (const TokenTrie::Node child : tokens_.legal_among(after, exit.nodes)) {
        terms_.spend_on_step(1);
        walk_.add_from(after, child, walked);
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

  ThreadTokens& tokens_;
  Lexemes& terms_;
  Machine& machine_;
  EndWalk walk_;
};

}  // namespace tokendraw::detail
