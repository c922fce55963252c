#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/lexeme_answers.hpp"
#include "tokendraw/grammar/rules/machine.hpp"

namespace tokendraw::detail {

/// What the threads of a machine do with tokens, from which masks and groups alike are made.
class ThreadTokens {
 public:
  using Node = TokenTrie::Node;

  ThreadTokens(Lexemes& lexemes, Machine& reader, const Vocabulary& vocabulary)
      : terms{lexemes},
        machine{reader},
        index{TokenIndex::of(vocabulary)},
        answers_{lexemes, vocabulary} {}

  LexemeAnswers::Answer tokens_in(const Thread& thread, Node node, bool by_completion) {
    return answers_.answer({thread.lexeme, node, machine.goes_on(thread), by_completion});
  }

  /// Those of the nodes, which are sorted by their byte, that the state can read.
  std::vector<Node> legal_among(State state, std::span<const Node> by_label) {
    const TokenTrie& trie = index.trie();
    std::vector<Node> legal;
    if (state == dead) return legal;
    auto at = by_label.begin();
    machine.next_bytes(state).for_each([&](std::uint8_t byte) {
      if (at == by_label.end() || trie.label(*at) > byte) return;
      const auto is_below = [&](Node node) { return trie.label(node) < byte; };
      at = std::partition_point(at, by_label.end(), is_below);
      for (; at != by_label.end() && trie.label(*at) == byte; ++at) legal.push_back(*at);
    });
    return legal;
  }

  /// The state once the thread has left its lexeme by that exit.
  State state_after(Thread thread, const LexemeTokens::Exit& exit) {
    const Lexeme at_exit = terms.step(thread.lexeme, exit.path);
    thread.lexeme = terms.front(at_exit).exit;
    return machine.state_of(thread);
  }

  [[nodiscard]] PackedTokens tokens_of(const TokenEdge& edge) {
    if (edge.tokens->is_one_token() || terms.exhausted()) return {{edge.tokens->example()}, {}};
    terms.spend_on_step(index.mask_words() / 32);
    PackedTokens tokens{{}, MaskWords(index.mask_words())};
    edge.tokens->fill(tokens.words);
    return tokens;
  }

  [[nodiscard]] std::size_t memory() const { return answers_.memory(); }

  Lexemes& terms;
  Machine& machine;
  const TokenIndex& index;

 private:
  LexemeAnswers answers_;
};

}  // namespace tokendraw::detail
