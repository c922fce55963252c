#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"
#include "tokendraw/grammar/rules/lexemes.hpp"
#include "tokendraw/grammar/rules/widening.hpp"

namespace tokendraw::detail {

/// Under this many tokens, walking a subtree is quicker than looking its masks up.
inline constexpr std::size_t large_subtree = 256;

struct LexemeQuery {
  Lexeme lexeme = 0;
  TokenTrie::Node node = TokenTrie::root;  ///< Where the lexeme begins to read.
  bool wants_exits = false;                ///< Something can follow the lexeme.
  bool by_completion = false;              ///< Tokens that stay inside are grouped, for a budget.
};

/// Runs one lexeme over the tokens below one node, to find its `LexemeTokens`.
///
/// It walks the trie depth first, and turns back where the lexeme dies. First it asks, for each
/// alphabet of the `TokenIndex`, up to what length all its texts are legal; those tokens come from
/// `ReadyMasks`, and their subtrees are skipped. So `[^"]*` visits a small part of the trie. At
/// worst it takes one step for each node.
class LexemeWalk {
 public:
  LexemeWalk(Lexemes& terms, const TokenIndex& index, const LexemeQuery& query)
      : terms_{terms}, index_{index}, trie_{index.trie()}, query_{query} {}

  /// Only a walk that is not `by_completion` can be shared.
  LexemeTokens run(Share share = {}) && {
    share_ = share;
    terms_.spend_on_step((step_slots + index_.mask_words()) / 32);
    if (!query_.by_completion) {
      found_.inside.push_back({});
      if (query_.node == TokenTrie::root) skip_ = find_skip();
    }
    if (skip_.groups != 0) {
      found_.inside[0].tokens.words.resize(index_.mask_words());
      index_.fill_ready(found_.inside[0].tokens.words, skip_);
    }
    return std::move(*this).walk();
  }

  /// The same from the answer for a wider lexeme, which differs only past `length` characters.
  /// Only the longer tokens are walked.
  LexemeTokens narrow(const LexemeTokens& wider, std::uint8_t length) && {
    terms_.spend_on_step((step_slots + wider.memory() / 4) / 32);
    found_.inside = wider.inside;
    PackedTokens& inside = found_.inside[0].tokens;
    inside.words.resize(index_.mask_words());
    allow_tokens(inside.words, std::exchange(inside.list, {}));
    skip_ = {.groups = 0xFF, .max_length = length};
    is_narrowing_ = true;
    LexemeTokens found = std::move(*this).walk();
    for (const LexemeTokens::Exit& exit : wider.exits) {
      if (chars_in(exit.path) <= length) found.exits.push_back(exit.within(length));
    }
    return found;
  }

 private:
  using Node = TokenTrie::Node;

  LexemeTokens walk() && {
    const ByteSet first = terms_.front(query_.lexeme).bytes;
    for (Node at = trie_.first_child(query_.node); at != trie_.end_child(query_.node); ++at) {
      if (first.contains(trie_.label(at))) enter(at, 1, query_.lexeme);
    }
    for (LexemeTokens::Inside& group : found_.inside) group.tokens.compact(index_.mask_words());
    for (LexemeTokens::Exit& exit : found_.exits) exit.sort_by_label(trie_);
    return std::move(found_);
  }

  static constexpr std::size_t step_slots = 4096;

  /// An entry of a small direct-mapped cache, since a walk takes the same few steps over and over.
  struct StepSlot {
    Lexeme from = Regexes::nothing;
    Lexeme to = Regexes::nothing;
  };

  /// Adds the targets that the alphabet leads to. False if some character of it is not legal.
  bool takes_all(Regex regex, const CharSet& alphabet, std::vector<Regex>& reached) {
    for (const CharRange range : alphabet.ranges()) {
      char32_t next = range.low;
      for (const RegexEdge& edge : terms_.edges_from(regex, next)) {
        terms_.spend_on_step(1 + reached.size() / 32);
        if (terms_.exhausted()) return false;
        if (edge.low > next || next > range.high || !terms_.is_live(edge.target)) break;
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
  int free_length(Lexeme from, const CharSet& alphabet) {
    constexpr std::size_t most_states = 256;
    std::vector<Regex> reached{from};
    std::size_t at = 0;
    for (int length = 0; length < ReadyMasks::max_length; ++length) {
      for (const std::size_t end = reached.size(); at < end; ++at) {
        if (reached.size() > most_states || !takes_all(reached[at], alphabet, reached)) {
          return length;
        }
      }
      if (at == reached.size()) return TrieSkip::any_length;
    }
    return ReadyMasks::max_length;
  }

  /// One length must serve all groups, so those whose length is far below the best are left out.
  TrieSkip find_skip() {
    constexpr int least_useful = 3;
    constexpr int most_tokens_fit = 16;
    if (terms_.is_inside_char(query_.lexeme)) return {};
    std::array<int, TokenIndex::group_count> lengths{};
    for (std::size_t group = 0; group < lengths.size(); ++group) {
      if (!TokenIndex::follows_space(group)) {
        lengths[group] = free_length(query_.lexeme, index_.alphabet(group));
      } else if (const Lexeme after_space = step(query_.lexeme, ' ');
                 after_space != Regexes::nothing) {
        const int letters = free_length(after_space, index_.alphabet(group));
        lengths[group] = letters < ReadyMasks::max_length ? letters + 1 : letters;
      }
    }
    const int best = *std::max_element(lengths.begin(), lengths.end());
    const int wanted = std::clamp(best, least_useful, most_tokens_fit);
    TrieSkip skip;
    for (std::size_t group = 0; group < lengths.size(); ++group) {
      if (lengths[group] < wanted) continue;
      skip.groups |= static_cast<std::uint8_t>(1U << group);
      skip.max_length = (std::min)(skip.max_length, static_cast<std::uint8_t>(lengths[group]));
    }
    return skip;
  }

  /// The slot tells the byte, so it need only remember the lexeme.
  Lexeme step(Lexeme from, std::uint8_t byte) {
    const std::uint32_t hash = from * 0x9E3779B1U >> 20;
    StepSlot& slot = steps_[(hash + byte) % step_slots];
    if (slot.from != from) slot = {from, terms_.step(from, byte)};
    return slot.to;
  }

  /// Threads divide the walk two bytes down, since one first byte may lead to half of the tokens.
  bool is_mine(Node node) {
    constexpr std::size_t tokens_in_slice = 512;
    return share_.takes(trie_.tokens_before(node) / tokens_in_slice);
  }

  /// Files the tokens at and under the node, and says whether all stay inside the lexeme.
  bool enter(Node node, std::size_t depth, Lexeme before) {
    if (skip_.groups != 0 && trie_.can_skip(node, skip_)) return true;
    terms_.spend_on_step(1);
    const Lexeme lexeme = step(before, trie_.label(node));
    if (lexeme == Regexes::nothing && is_narrowing_ && depth > skip_.max_length) {
      for (const Token token : trie_.tokens_under(node))
        forbid_token(found_.inside[0].tokens.words, token);
    }
    if (lexeme == Regexes::nothing || terms_.exhausted()) return false;
    path_[depth - 1] = static_cast<char>(trie_.label(node));
    const std::string_view path{path_.data(), depth};
    if (depth > 1 || is_mine(node)) {
      for (const Token token : trie_.tokens_at(node)) group_for(lexeme, path).list.push_back(token);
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

  /// Ends that differ only in how many more rounds they may take have the same completion.
  PackedTokens& group_for(Lexeme end, std::string_view path) {
    if (!query_.by_completion) return found_.inside[0].tokens;
    std::uint32_t group = group_of_end_.find(end);
    if (group != Memo::missing) return found_.inside[group].tokens;
    std::uint32_t& of_relaxed = group_of_end_[terms_.relax(end, 0, false)];
    if (of_relaxed == Memo::missing) {
      of_relaxed = static_cast<std::uint32_t>(found_.inside.size());
      found_.inside.push_back({std::string{path}, {}});
    }
    group = of_relaxed;
    group_of_end_[end] = group;
    return found_.inside[group].tokens;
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
  LexemeQuery query_;
  Share share_;
  TrieSkip skip_;
  bool is_narrowing_ = false;
  std::vector<StepSlot> steps_ = std::vector<StepSlot>(step_slots);
  /// Begins with the bytes from the query's node to the open one.
  std::string path_ = std::string(index_.longest_token(), '\0');
  std::vector<Node> left_;  // children with tokens that do not stay inside, for each open node
  Memo group_of_end_;
  Memo exit_numbers_;
  LexemeTokens found_;
};

}  // namespace tokendraw::detail
