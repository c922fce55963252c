#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/schema/mask/letters.hpp"
#include "tokendraw/grammar/schema/mask/mask_cache.hpp"
#include "tokendraw/grammar/schema/text/dfa.hpp"

namespace tokendraw::detail::schema {

/// The tokens that hold each character beyond ASCII. It finds those that fit a class such as
/// `\p{L}` from the characters that the class lacks, without reading a token.
class WideCharIndex {
 public:
  void add(Token token, char32_t code) { uses_.push_back({code, token}); }

  /// For a token that ends inside a character, which can become one of `outlook`.
  void add_unfinished(Token token, CharRange outlook) { unfinished_.push_back({outlook, token}); }

  /// Call it once, after the last token. It is a radix sort by character.
  void finish() {
    constexpr unsigned digit_bits = 11;
    std::vector<CharUse> sorted(uses_.size());
    for (const unsigned shift : {0U, digit_bits}) {
      const auto digit = [shift](CharUse use) {
        return use.code >> shift & ((1U << digit_bits) - 1);
      };
      std::vector<std::uint32_t> starts((1U << digit_bits) + 1);
      for (const CharUse use : uses_) ++starts[digit(use) + 1];
      for (std::size_t at = 1; at < starts.size(); ++at) starts[at] += starts[at - 1];
      for (const CharUse use : uses_) sorted[starts[digit(use)]++] = use;
      uses_.swap(sorted);
    }
    uses_ = std::vector<CharUse>(uses_);  // `shrink_to_fit` would hide a failed allocation.
  }

  /// The tokens with a character beyond ASCII, or a part of one, that none of the ascending edges
  /// takes.
  [[nodiscard]] MadeMask outside(std::span<const Dfa::Edge> edges, std::size_t mask_words) const {
    MadeMask made{MaskWords(mask_words), std::ssize(edges)};
    auto use = uses_.begin();
    const auto add_below = [&](char32_t end) {
      for (; use != uses_.end() && use->code < end; ++use) allow_token(made.words, use->token);
    };
    for (const Dfa::Edge& edge : edges) {
      add_below(edge.low);
      use = std::partition_point(use, uses_.end(),
                                 [&](CharUse next) { return next.code <= edge.high; });
    }
    add_below(max_code_point + 1);
    for (const auto [outlook, token] : unfinished_) {
      const auto is_below = [low = outlook.low](const Dfa::Edge& edge) { return edge.high < low; };
      const auto edge = std::partition_point(edges.begin(), edges.end(), is_below);
      if (edge == edges.end() || edge->low > outlook.high) allow_token(made.words, token);
    }
    made.work += std::ssize(uses_) / 16 + std::ssize(unfinished_);
    return made;
  }

 private:
  struct CharUse {
    char32_t code = 0;
    Token token = 0;
  };

  struct UnfinishedUse {
    CharRange outlook;
    Token token = 0;
  };

  std::vector<CharUse> uses_;
  std::vector<UnfinishedUse> unfinished_;
};

/// The letters of which all characters lead from `state` to `target`. Characters that the whole
/// automaton lacks may be among them.
inline Letters letters_between(const Dfa& dfa, DfaState state, DfaState target) {
  Letters letters;
  Letters::Census wide;
  for (const Dfa::Edge& edge : dfa.telling_edges(state)) {
    if (edge.target != target) continue;
    letters |= Letters::ascii(edge.low, edge.high);
    wide.add(edge.low, edge.high);
  }
  return letters |
         (wide.chars > 0 && !dfa.wide_class().empty() ? Letters::beyond_ascii() : wide.all());
}

}  // namespace tokendraw::detail::schema
