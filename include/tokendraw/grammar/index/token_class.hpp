#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/token_symbol.hpp"
#include "tokendraw/grammar/index/token_index.hpp"

namespace tokendraw::detail {

/// The tokens that a `TokenSymbol` stands for in one vocabulary: at least one, and no stop id.
/// It is of use only while that vocabulary lives.
class TokenClass {
 public:
  static Result<TokenClass> bind(const TokenSymbol& symbol, const Vocabulary& vocabulary) {
    TokenClass bound{symbol.sense, vocabulary};
    if (const Status listed = bound.list(symbol, vocabulary); !listed) return listed.error();
    bound.merge_ranges();
    bound.example_ = bound.find_example(vocabulary);
    if (bound.example_ != no_token) return bound;
    return make_error(ErrorCode::bad_vocabulary, symbol.format,
                      ": the vocabulary has no text token but those that a set leaves out");
  }

  /// The token is no stop id.
  [[nodiscard]] bool contains(Token token, bool is_special) const {
    if (is_special && sense_ == Sense::other_text) return false;
    const auto below = [token](const TokenRange& range) { return range.last < token; };
    const auto range = std::partition_point(ranges_.begin(), ranges_.end(), below);
    return (range != ranges_.end() && range->first <= token) == (sense_ == Sense::listed);
  }

  /// The one that stands for the class in a completion.
  [[nodiscard]] Token example() const { return example_; }

  /// Whether `example` is all that it holds.
  [[nodiscard]] bool is_one_token() const {
    return sense_ == Sense::listed && ranges_.size() == 1 && ranges_[0].first == ranges_[0].last;
  }

  /// Overwrites `words`, which has the vocabulary's size.
  void fill(std::span<std::uint32_t> words) const {
    if (sense_ == Sense::other_text) {
      std::copy_n(text_tokens_.begin(), words.size(), words.begin());
    } else {
      std::fill(words.begin(), words.end(), 0);
    }
    if (sense_ == Sense::any_other) put_range(words, {0, last_token_}, true);
    for (const TokenRange range : ranges_) put_range(words, range, sense_ == Sense::listed);
    for (const Token stop : stop_ids_) forbid_token(words, stop);
  }

 private:
  using Sense = TokenSymbol::Sense;

  TokenClass(Sense sense, const Vocabulary& vocabulary)
      : sense_{sense},
        text_tokens_{TokenIndex::of(vocabulary).text_tokens()},
        stop_ids_{vocabulary.stop_ids()},
        last_token_{static_cast<Token>(vocabulary.size() - 1)} {}

  static void put_range(std::span<std::uint32_t> words, TokenRange range, bool value) {
    for (Token token = range.first; token <= range.last;) {
      if (token % 32 == 0 && range.last - token >= 31) {
        words[static_cast<std::size_t>(token / 32)] = value ? ~0U : 0;
        token += 32;
      } else {
        put_bit(words, token++, value);
      }
    }
  }

  static std::optional<Token> find_named(std::string_view name, const Vocabulary& vocabulary) {
    if (const std::optional<Token> special = vocabulary.find_special(name)) return special;
    const TokenTrie& trie = TokenIndex::of(vocabulary).trie();
    const TokenTrie::Node node = trie.find(name);
    if (node == TokenTrie::none || trie.tokens_at(node).empty()) return std::nullopt;
    return trie.tokens_at(node)[0];
  }

  Status list(const TokenSymbol& symbol, const Vocabulary& vocabulary) {
    const auto add = [&](TokenRange range, const std::string& written) -> Status {
      if (!vocabulary.contains(range.first) || !vocabulary.contains(range.last)) {
        return make_error(ErrorCode::bad_vocabulary, symbol.format,
                          ": the vocabulary has no token ", written);
      }
      if (sense_ == Sense::listed && range.first == range.last && vocabulary.is_stop(range.first)) {
        return make_error(ErrorCode::unsupported, symbol.format, ": ", written,
                          " is a stop id, which may come only when the text is complete");
      }
      ranges_.push_back(range);
      return {};
    };
    for (const TokenRange range : symbol.ranges) {
      if (Status added = add(range, concat("<[", range.last, "]>")); !added) return added;
    }
    for (const std::string& name : symbol.names) {
      const Token token = find_named(name, vocabulary).value_or(no_token);
      if (Status added = add({token, token}, name); !added) return added;
    }
    return {};
  }

  void merge_ranges() {
    std::sort(ranges_.begin(), ranges_.end(),
              [](const TokenRange& a, const TokenRange& b) { return a.first < b.first; });
    std::vector<TokenRange> merged;
    for (const TokenRange range : ranges_) {
      if (merged.empty() || range.first > merged.back().last) merged.push_back(range);
      merged.back().last = (std::max)(merged.back().last, range.last);
    }
    ranges_.swap(merged);
  }

  [[nodiscard]] Token find_example(const Vocabulary& vocabulary) const {
    if (sense_ != Sense::listed) {
      for (const Token token : TokenIndex::of(vocabulary).trie().tokens_under(TokenTrie::root)) {
        if (contains(token, false)) return token;
      }
    }
    for (Token token = sense_ == Sense::listed && !ranges_.empty() ? ranges_[0].first : 0;
         token < vocabulary.size(); ++token) {
      if (!vocabulary.is_stop(token) && contains(token, vocabulary.is_special(token))) return token;
    }
    return no_token;
  }

  Sense sense_;
  std::span<const std::uint32_t> text_tokens_;
  std::span<const Token> stop_ids_;
  Token last_token_;
  std::vector<TokenRange> ranges_;  // ascending and apart
  Token example_ = no_token;
};

}  // namespace tokendraw::detail
