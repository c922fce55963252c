#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"
#include "tokendraw/grammar/rules/skip_finder.hpp"

namespace tokendraw::detail {

/// Groups the tokens that stay inside a lexeme by what is left of it, as a walk of the trie meets
/// them. Ends that differ only in how many more rounds they may take have the same completion.
class EndGroups {
 public:
  EndGroups(Lexemes& terms, const TokenIndex& index, SkipFinder& skips)
      : terms_{terms}, index_{index}, trie_{index.trie()}, skips_{skips} {}

  /// Adds the tokens at the node, whose bytes are `path` and lead to `end`.
  void add(TokenTrie::Node node, std::string_view path, Lexeme end) {
    if (trie_.tokens_at(node).empty()) return;
    std::uint32_t& number = known_of(end).group;
    if (number == Memo::missing) number = numbers_.number(terms_.without_maxima(end));
    if (number == groups_.size())
      groups_.push_back({std::string{path}, terms_.hash(terms_.without_maxima(end)), {}});
    groups_[number].add(trie_.tokens_before(node), trie_.tokens_at(node).size());
  }

  /// Adds those below the node too, if they are known to be of one group that has its first token.
  bool add_all(TokenTrie::Node node, std::string_view path, Lexeme end) {
    constexpr std::size_t fewest_to_search_for = 16;
    const std::size_t count = trie_.tokens_under(node).size();
    KnownEnd& known = known_of(end);
    if (!known.steady && count >= fewest_to_search_for) known.steady = skips_.steady(end);
    if (!known.steady || !is_covered(node, path, *known.steady)) return false;
    if (known.group == Memo::missing) known.group = numbers_.find(terms_.without_maxima(end));
    if (known.group == Memo::missing) return false;
    groups_[known.group].add(trie_.tokens_before(node), count);
    return true;
  }

  std::vector<LexemeTokens::Inside> finish() && {
    std::vector<LexemeTokens::Inside> inside;
    inside.reserve(groups_.size());
    for (Group& group : groups_)
      inside.push_back({std::move(group.path), pack(group), group.name, group.runs[0].begin});
    return inside;
  }

 private:
  /// Neighbours in the order of the trie.
  struct TokenRun {
    std::size_t begin;
    std::size_t end;
  };

  struct Group {
    std::string path;
    TermHash name;
    std::vector<TokenRun> runs;
    std::size_t size = 0;

    void add(std::size_t first, std::size_t count) {
      if (runs.empty() || runs.back().end != first) runs.push_back({first, first});
      runs.back().end += count;
      size += count;
    }
  };

  struct KnownEnd {
    std::uint32_t group = Memo::missing;
    std::optional<TrieSkip> steady;
  };

  KnownEnd& known_of(Lexeme end) {
    const std::uint32_t number = end_numbers_.number(end);
    if (number == ends_.size()) ends_.emplace_back();
    return ends_[number];
  }

  /// The length in `rests` counts from the node on.
  [[nodiscard]] bool is_covered(TokenTrie::Node node, std::string_view path, TrieSkip rests) const {
    if (!trie_.can_skip(node, rests)) {
      const int length = (std::min)(rests.max_length + chars_in(path), TrieSkip::any_length - 1);
      if (!trie_.can_skip(node, {rests.groups, static_cast<std::uint8_t>(length)})) return false;
    }
    return !index_.has_unfinished_under(node);
  }

  /// A group of most tokens is made by taking the others away.
  PackedTokens pack(const Group& group) {
    const std::span<const Token> all = trie_.tokens_under(TokenTrie::root);
    terms_.spend_on_step((std::min)(group.size, all.size() - group.size) / 8);
    PackedTokens packed;
    if (group.size <= (std::max)(all.size() / 2, index_.mask_words())) {
      packed.list.reserve(group.size);
      for (const TokenRun run : group.runs) {
        const std::span<const Token> tokens = all.subspan(run.begin, run.end - run.begin);
        packed.list.insert(packed.list.end(), tokens.begin(), tokens.end());
      }
      packed.compact(index_.mask_words());
      return packed;
    }
    packed.words.assign(index_.text_tokens().begin(), index_.text_tokens().end());
    std::size_t at = 0;
    for (const TokenRun run : group.runs) {
      for (; at < run.begin; ++at) forbid_token(packed.words, all[at]);
      at = run.end;
    }
    for (; at < all.size(); ++at) forbid_token(packed.words, all[at]);
    return packed;
  }

  Lexemes& terms_;
  const TokenIndex& index_;
  const TokenTrie& trie_;
  SkipFinder& skips_;
  Memo end_numbers_;
  std::vector<KnownEnd> ends_;
  Memo numbers_;  // of the groups
  std::vector<Group> groups_;
};

}  // namespace tokendraw::detail
