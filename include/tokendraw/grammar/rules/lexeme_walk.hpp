#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"
#include "tokendraw/grammar/rules/lexemes.hpp"

namespace tokendraw::detail {

/// Under this many tokens, walking a subtree is quicker than looking its masks up.
inline constexpr std::size_t large_subtree = 256;

struct LexemeQuery {
  Lexeme lexeme = 0;
  TokenTrie::Node node = TokenTrie::root;
  bool wants_exits = false;
  bool by_completion = false;
};

/// Runs one lexeme over the tokens below one node.
class LexemeWalk {
 public:
  LexemeWalk(Lexemes& lexemes, const TokenIndex& index, const LexemeQuery& query)
      : lexemes_{lexemes}, index_{index}, trie_{index.trie()}, query_{query} {}

  LexemeTokens run() && {
    lexemes_.spend_on_step((step_slots + index_.mask_words()) / 32);
    if (!query_.by_completion) {
      found_.inside.resize(1);
      if (query_.node == TokenTrie::root) skip_ = find_skip();
    }
    if (skip_.groups != 0) {
      found_.inside[0].tokens.words.resize(index_.mask_words());
      index_.fill_ready(found_.inside[0].tokens.words, skip_);
    }
    const ByteSet first = lexemes_.front(query_.lexeme).bytes;
    for (Node at = trie_.first_child(query_.node); at != trie_.end_child(query_.node); ++at) {
      if (first.contains(trie_.label(at))) enter(at, query_.lexeme);
    }
    for (LexemeTokens::Inside& group : found_.inside) group.tokens.compact(index_.mask_words());
    for (LexemeTokens::Exit& exit : found_.exits) sort_by_label(exit.nodes);
    return std::move(found_);
  }

 private:
  using Node = TokenTrie::Node;

  static constexpr int any_length = 255;
  static constexpr std::size_t step_slots = 4096;

  struct StepSlot {
    Lexeme from = Regexes::nothing;
    Lexeme to = Regexes::nothing;
  };

  /// Adds the targets that the alphabet leads to. False if some character of it is not legal.
  bool takes_all(Regex regex, const CharSet& alphabet, std::vector<Regex>& reached) {
    for (const CharRange range : alphabet.ranges()) {
      char32_t next = range.low;
      for (const RegexEdge& edge : lexemes_.edges_from(regex, next)) {
        lexemes_.spend_on_step(1 + reached.size() / 32);
        if (lexemes_.exhausted()) return false;
        if (edge.low > next || next > range.high || !lexemes_.is_live(edge.target)) break;
        if (std::find(reached.begin(), reached.end(), edge.target) == reached.end()) {
          reached.push_back(edge.target);
        }
        next = edge.high + 1;
      }
      if (next <= range.high) return false;
    }
    return true;
  }

  /// A length up to which every text over the alphabet is legal.
  int free_length(const CharSet& alphabet) {
    constexpr std::size_t most_states = 256;
    std::vector<Regex> reached{query_.lexeme};
    std::size_t at = 0;
    for (int length = 0; length < ReadyMasks::max_length; ++length) {
      for (const std::size_t end = reached.size(); at < end; ++at) {
        if (reached.size() > most_states || !takes_all(reached[at], alphabet, reached)) {
          return length;
        }
      }
      if (at == reached.size()) return any_length;
    }
    return ReadyMasks::max_length;
  }

  TrieSkip find_skip() {
    constexpr int least_useful = 3;
    constexpr int most_tokens_fit = 16;
    if (lexemes_.is_inside_char(query_.lexeme)) return {};
    std::vector<int> lengths(TokenIndex::group_count);
    for (std::size_t group = 0; group < lengths.size(); ++group)
      lengths[group] = free_length(index_.alphabet(group));
    const int wanted = std::clamp(*std::max_element(lengths.begin(), lengths.end()), least_useful,
                                  most_tokens_fit);
    TrieSkip skip;
    for (std::size_t group = 0; group < lengths.size(); ++group) {
      if (lengths[group] < wanted) continue;
      skip.groups |= static_cast<std::uint8_t>(1U << group);
      skip.max_length = std::min(skip.max_length, static_cast<std::uint8_t>(lengths[group]));
    }
    return skip;
  }

  /// The slot tells the byte, so it need only remember the lexeme.
  Lexeme step(Lexeme from, std::uint8_t byte) {
    StepSlot& slot = steps_[(from * 0x9E3779B1U / (1U << 20) + byte) % step_slots];
    if (slot.from != from) slot = {from, lexemes_.step(from, byte)};
    return slot.to;
  }

  /// Whether every token at or under the node stays inside the lexeme.
  bool enter(Node node, Lexeme before) {
    if (skip_.groups != 0 && trie_.can_skip(node, skip_)) return true;
    lexemes_.spend_on_step(1);
    const Lexeme lexeme = step(before, trie_.label(node));
    if (lexeme == Regexes::nothing || lexemes_.exhausted()) return false;
    path_ += static_cast<char>(trie_.label(node));
    for (const Token token : trie_.tokens_at(node)) group_for(lexeme).list.push_back(token);
    const std::size_t first_left = left_.size();
    for (Node at = trie_.first_child(node), end = trie_.end_child(node); at != end; ++at) {
      if (!enter(at, lexeme)) left_.push_back(at);
    }
    const bool all_inside = left_.size() == first_left;
    if (!all_inside && query_.wants_exits) note_exit(node, lexeme, first_left);
    left_.resize(first_left);
    path_.pop_back();
    return all_inside;
  }

  PackedTokens& group_for(Lexeme end) {
    if (!query_.by_completion) return found_.inside[0].tokens;
    std::uint32_t slot = group_slots_.find(end);
    if (slot == Memo::missing) {
      const Lexeme key = lexemes_.relax(end, 0, false);
      slot = group_slots_.find(key);
      if (slot == Memo::missing) {
        slot = static_cast<std::uint32_t>(found_.inside.size());
        found_.inside.push_back({path_, {}});
      }
      for (const Lexeme alike : {end, key}) group_slots_.set(alike, slot);
    }
    return found_.inside[slot].tokens;
  }

  void note_exit(Node node, Lexeme lexeme, std::size_t first_left) {
    const Front& front = lexemes_.front(lexeme);
    if (front.exit == Regexes::nothing) return;
    if (exit_slots_.find(front.exit) == Memo::missing) {
      exit_slots_.set(front.exit, static_cast<std::uint32_t>(found_.exits.size()));
      found_.exits.push_back({path_, {}, {}});
    }
    LexemeTokens::Exit& exit = found_.exits[exit_slots_.find(front.exit)];
    const auto left = std::span<const Node>{left_}.subspan(first_left);
    std::size_t leaving = 0;
    for (const Node child : left) {
      if (!front.bytes.contains(trie_.label(child))) leaving += trie_.tokens_under(child).size();
    }
    if (leaving >= large_subtree) {
      exit.parents.push_back(node);
    } else {
      exit.nodes.insert(exit.nodes.end(), left.begin(), left.end());
    }
  }

  void sort_by_label(std::vector<Node>& nodes) const {
    std::vector<std::uint32_t> starts(257);
    for (const Node node : nodes) ++starts[trie_.label(node) + 1U];
    for (std::size_t at = 1; at < starts.size(); ++at) starts[at] += starts[at - 1];
    std::vector<Node> sorted(nodes.size());
    for (const Node node : nodes) sorted[starts[trie_.label(node)]++] = node;
    nodes = std::move(sorted);
  }

  Lexemes& lexemes_;
  const TokenIndex& index_;
  const TokenTrie& trie_;
  LexemeQuery query_;
  TrieSkip skip_;
  std::vector<StepSlot> steps_ = std::vector<StepSlot>(step_slots);
  std::string path_;
  std::vector<Node> left_;  // children with tokens that do not stay inside, for each open node
  Memo group_slots_;
  Memo exit_slots_;
  LexemeTokens found_;
};

}  // namespace tokendraw::detail
