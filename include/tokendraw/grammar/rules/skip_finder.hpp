#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/lexemes.hpp"

namespace tokendraw::detail {

/// Finds the tokens that a walk need not visit. It asks, for each alphabet of the `TokenIndex`, up
/// to what length a lexeme takes all its texts.
class SkipFinder {
 public:
  SkipFinder(Lexemes& terms, const TokenIndex& index) : terms_{terms}, index_{index} {}

  /// Tokens that stay inside a lexeme which begins to read at the node. They are whole groups, so
  /// there are some only at the root and after a first space.
  TrieSkip inside(Lexeme lexeme, TokenTrie::Node node) {
    const bool is_root = node == TokenTrie::root;
    if (!is_root && node != index_.trie().child(TokenTrie::root, ' ')) return {};
    if (terms_.is_inside_char(lexeme)) return {};
    const Lexeme after_space = is_root ? terms_.step(lexeme, ' ') : lexeme;
    Lengths lengths{};
    for (std::size_t group = 0; group < lengths.size(); ++group) {
      if (!TokenIndex::follows_space(group)) {
        if (is_root) lengths[group] = free_length(lexeme, index_.alphabet(group), false);
      } else if (after_space != Regexes::nothing) {
        const int letters = free_length(after_space, index_.alphabet(group), false);
        lengths[group] = letters < ReadyMasks::max_length ? letters + 1 : letters;
      }
    }
    return best_skip(lengths);
  }

  /// The rests of tokens that change nothing in the lexeme but its maximum counts.
  TrieSkip steady(Lexeme lexeme) {
    if (const TrieSkip* known = steady_.find(lexeme)) return *known;
    // A walk asks for many lexemes, so the search must not outgrow it.
    constexpr std::uint32_t most_parts = 64;
    if (terms_.is_inside_char(lexeme) || terms_.facts(lexeme).size > most_parts) return {};
    Lengths lengths{};
    for (std::size_t group = 0; group < lengths.size(); ++group) {
      lengths[group] = TokenIndex::follows_space(group)
                           ? lengths[group - 1]
                           : free_length(lexeme, index_.alphabet(group), true);
    }
    return steady_.add(lexeme, best_skip(lengths));
  }

  [[nodiscard]] std::size_t memory() const { return steady_.memory(); }

 private:
  using Lengths = std::array<int, TokenIndex::group_count>;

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

  /// A length up to which every text over the alphabet is legal, and steady if that is asked.
  int free_length(Lexeme from, const CharSet& alphabet, bool must_be_steady) {
    const std::size_t most_states = must_be_steady ? 40 : 256;
    const auto differs = [&](Regex regex) {
      return terms_.without_maxima(regex) != terms_.without_maxima(from);
    };
    std::vector<Regex> reached{from};
    std::size_t at = 0;
    for (int length = 0; length < ReadyMasks::max_length; ++length) {
      for (const std::size_t end = reached.size(); at < end; ++at) {
        if (reached.size() > most_states || !takes_all(reached[at], alphabet, reached)) {
          return length;
        }
      }
      if (at == reached.size()) return TrieSkip::any_length;
      const auto first_new = reached.begin() + static_cast<std::ptrdiff_t>(at);
      if (must_be_steady && std::any_of(first_new, reached.end(), differs)) return length;
    }
    return ReadyMasks::max_length;
  }

  /// One length must serve all groups, so those whose length is far below the best are left out.
  static TrieSkip best_skip(const Lengths& lengths) {
    constexpr int least_useful = 3;
    constexpr int most_tokens_fit = 16;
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

  Lexemes& terms_;
  const TokenIndex& index_;
  TermCache<TrieSkip> steady_;
};

}  // namespace tokendraw::detail
