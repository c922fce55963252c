#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/grammar/index/ready_masks.hpp"
#include "tokendraw/grammar/index/token_trie.hpp"
#include "tokendraw/text/utf8.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

/// What both engines need to know of a vocabulary, built once: a trie of the text tokens (neither
/// special nor stop), and ready masks by alphabet and length.
///
/// There are seven groups, with alphabets from `[a-z]` to all that a quoted string may hold; three
/// are for words after a space. A token belongs to the first that holds all its characters; an
/// unfinished last character counts as one, and must be in the alphabet however it ends. A state
/// that takes any n characters of an alphabet takes that group's tokens up to length n, so a walk
/// of the trie can pass over them.
class TokenIndex {
 public:
  static constexpr std::size_t group_count = 7;

  explicit TokenIndex(const Vocabulary& vocabulary)
      : words_{static_cast<std::size_t>(vocabulary.mask_words())},
        ready_{group_count, words_},
        valid_utf8_(words_) {
    std::array<std::uint8_t, 128> ascii_groups{};
    for (char32_t code = 0; code < 128; ++code) ascii_groups[code] = groups_holding(code, code);
    MaskWords unfinished(words_);
    std::vector<TrieEntry> entries;
    entries.reserve(static_cast<std::size_t>(vocabulary.size()));
    for (Token token = 0; token < vocabulary.size(); ++token) {
      const std::uint64_t stop_mark = vocabulary.is_stop(token) ? 1 : 0;
      fingerprint_ = hash_bytes(vocabulary.bytes(token), fingerprint_ + stop_mark);
      if (vocabulary.is_special(token) || vocabulary.is_stop(token)) continue;
      entries.push_back(file_token(token, vocabulary.bytes(token), ascii_groups, unfinished));
    }
    ready_.finish();
    for (const SpecialToken& special : vocabulary.special_tokens()) {
      fingerprint_ = hash_bytes(concat(special.id, " ", special.name), fingerprint_);
    }
    trie_ = TokenTrie{std::move(entries)};
    const std::span<const Token> sorted = trie_.tokens_under(TokenTrie::root);
    for (std::size_t at = 0; at < sorted.size(); ++at) {
      if (has_bit(unfinished, sorted[at])) unfinished_.push_back(static_cast<std::uint32_t>(at));
    }
  }

  static const TokenIndex& of(const Vocabulary& vocabulary) {
    return VocabularyAccess::attachment<TokenIndex>(vocabulary);
  }

  [[nodiscard]] const TokenTrie& trie() const { return trie_; }
  [[nodiscard]] std::size_t mask_words() const { return words_; }
  [[nodiscard]] std::size_t longest_token() const { return longest_token_; }

  /// Tells vocabularies apart when a saved matcher is restored.
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

  /// Every token in the trie.
  [[nodiscard]] std::span<const std::uint32_t> text_tokens() const { return ready_.all(); }

  /// The tokens with which valid UTF-8 can begin.
  [[nodiscard]] std::span<const std::uint32_t> valid_utf8_tokens() const { return valid_utf8_; }

  /// Whether each byte that UTF-8 uses is a token, so that a text never has more tokens than bytes.
  [[nodiscard]] bool spells_every_text() const {
    ByteSet spelled = single_bytes_;
    spelled.add_range(0xC0, 0xC1);
    spelled.add_range(0xF5, 0xFF);
    return spelled.size() == 256;
  }

  /// The alphabet of the group whose bit is `1 << group`. None holds a surrogate.
  [[nodiscard]] const CharSet& alphabet(std::size_t group) const { return alphabets_[group]; }

  /// Whether the group's tokens begin with a space, which is not in its alphabet. The group
  /// before it has the same alphabet.
  static constexpr bool follows_space(std::size_t group) {
    return (spaced_groups >> group & 1U) != 0;
  }

  /// Whether some token at or under the node is not made of whole characters.
  [[nodiscard]] bool has_unfinished_under(TokenTrie::Node node) const {
    if (trie_.can_skip(node, {.groups = ascii_letter_groups})) return false;
    const std::size_t first = trie_.tokens_before(node);
    const auto next = std::lower_bound(unfinished_.begin(), unfinished_.end(), first);
    return next != unfinished_.end() && *next < first + trie_.tokens_under(node).size();
  }

  /// Overwrites `words` with the tokens that a walk may skip. The length is `TrieSkip::any_length`,
  /// or at most `ReadyMasks::max_length`.
  void fill_ready(std::span<std::uint32_t> words, TrieSkip skip) const {
    std::fill(words.begin(), words.end(), 0);
    for (std::size_t group = 0; group < group_count; ++group) {
      if ((skip.groups >> group & 1) != 0) unite_masks(words, ready_.of_class(group));
    }
    if (skip.max_length != TrieSkip::any_length)
      intersect_masks(words, ready_.within(skip.max_length));
  }

  /// The one `Table` of this vocabulary, made from it on first use by any thread. A table guards
  /// its own mutable parts, keeps no `Vocabulary`, and asks for no other table while it is made.
  template <std::constructible_from<const Vocabulary&> Table>
  static Table& table(const Vocabulary& vocabulary) {
    static char tag = 0;  // Not constant, since a linker may merge equal constants.
    const TokenIndex& index = of(vocabulary);
    const std::lock_guard lock{index.tables_mutex_};
    for (const auto& [owner, table] : index.tables_) {
      if (owner == &tag) return *static_cast<Table*>(table.get());
    }
    const auto made = std::make_shared<Table>(vocabulary);
    index.tables_.emplace_back(&tag, made);
    return *made;
  }

  [[nodiscard]] std::size_t memory() const {
    return trie_.memory() + ready_.memory() + (valid_utf8_.size() + unfinished_.capacity()) * 4;
  }

 private:
  static constexpr std::uint8_t ascii_letter_groups = 0b1111;
  static constexpr unsigned spaced_groups = 0b0101010;
  static constexpr unsigned last_group = 1U << (group_count - 1);

  static std::array<CharSet, group_count> make_alphabets() {
    const CharSet lower{{'a', 'z'}};
    const CharSet letters{{'A', 'Z'}, {'a', 'z'}};
    CharSet no_letters = unicode_spaces();
    no_letters.add({{0, 0x7F}, {first_surrogate, last_surrogate}});
    CharSet wide = no_letters.complement();  // Any script's letters, roughly.
    wide.add(letters);
    const CharSet quoting{{0, 0x1F},    {'"', '"'},       {'\\', '\\'},
                          {0x7F, 0x7F}, {0x2028, 0x2029}, {first_surrogate, last_surrogate}};
    return {lower, lower, letters, letters, wide, wide, quoting.complement()};
  }

  /// A bit for each alphabet that holds the whole range.
  [[nodiscard]] std::uint8_t groups_holding(char32_t low, char32_t high) const {
    unsigned groups = 0;
    for (std::size_t group = 0; group < group_count; ++group) {
      if (alphabet(group).covers(low, high)) groups |= 1U << group;
    }
    return static_cast<std::uint8_t>(groups);
  }

  /// Notes a text token in each table, and gives its entry for the trie.
  TrieEntry file_token(Token token, std::string_view bytes,
                       const std::array<std::uint8_t, 128>& ascii_groups, MaskWords& unfinished) {
    const bool is_spaced = bytes.starts_with(' ');
    unsigned groups = is_spaced ? spaced_groups | last_group : 0xFFU & ~spaced_groups;
    Count length = is_spaced ? 1 : 0;
    bool valid = true;
    for (auto at = static_cast<std::size_t>(length); at < bytes.size(); ++length) {
      const Utf8Char next = read_utf8(bytes.substr(at));
      valid = valid && next.kind != Utf8Char::invalid;
      if (next.kind != Utf8Char::whole) allow_token(unfinished, token);
      groups &= next.high < 128 ? ascii_groups[next.high] : groups_holding(next.low, next.high);
      at += static_cast<std::size_t>(next.size);
    }
    const std::size_t group =
        valid && groups != 0 ? static_cast<std::size_t>(std::countr_zero(groups)) : group_count;
    ready_.add(token, length);
    if (group < group_count) ready_.put_in_class(token, group);
    if (valid) allow_token(valid_utf8_, token);
    if (bytes.size() == 1) single_bytes_.add(static_cast<std::uint8_t>(bytes[0]));
    longest_token_ = (std::max)(longest_token_, bytes.size());
    return {bytes, token, static_cast<std::uint8_t>(1U << group),
            static_cast<std::uint8_t>(std::min<Count>(length, TrieSkip::any_length))};
  }

  std::size_t words_;
  std::size_t longest_token_ = 0;
  std::uint64_t fingerprint_ = 1;
  ByteSet single_bytes_;
  std::array<CharSet, group_count> alphabets_ = make_alphabets();
  ReadyMasks ready_;
  MaskWords valid_utf8_;
  TokenTrie trie_;
  std::vector<std::uint32_t> unfinished_;  // ascending places in the order of the trie
  mutable std::mutex tables_mutex_;
  mutable std::vector<std::pair<const void*, std::shared_ptr<void>>> tables_;
};

}  // namespace tokendraw::detail
