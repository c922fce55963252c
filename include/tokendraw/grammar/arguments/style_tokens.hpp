#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/arguments/reading.hpp"
#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/grammar/schema/mask/string_tokens.hpp"

// What a vocabulary's tokens are to one style. Built once, and shared by all schemas.

namespace tokendraw::detail::arguments {

constexpr bool is_word_char(char32_t code) {
  return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z') ||
         (code >= '0' && code <= '9') || code == '_';
}

/// The tokens that may mean something else in one kind of string than in a JSON string: those with
/// a quote, a backslash, a control character, or a byte that can begin the string's end.
struct TellingTokens {
  TellingTokens(const Vocabulary& vocabulary, std::string_view end_bytes)
      : mask(static_cast<std::size_t>(vocabulary.mask_words())),
        raw_text(mask.size()),
        whole_raw_text(mask.size()) {
    const TokenIndex& index = TokenIndex::of(vocabulary);
    const MaskWords& plain = TokenIndex::table<schema::StringTokens>(vocabulary).plain;
    std::vector<TrieEntry> entries;
    for_each_bit(index.text_tokens(), [&](Token token) {
      const std::string_view bytes = vocabulary.bytes(token);
      const bool may_end = bytes.find_first_of(end_bytes) != std::string_view::npos;
      if (!may_end && has_bit(plain, token)) return;
      allow_token(mask, token);
      entries.push_back({bytes, token});
      if (may_end || !has_bit(index.valid_utf8_tokens(), token)) return;
      allow_token(raw_text, token);
      if (is_valid_utf8(bytes)) allow_token(whole_raw_text, token);
      const auto begins_char = [](char byte) {
        return !is_continuation(static_cast<std::uint8_t>(byte));
      };
      const auto chars =
          static_cast<std::size_t>(std::count_if(bytes.begin(), bytes.end(), begins_char));
      if (chars >= raw_text_by_chars.size()) raw_text_by_chars.resize(chars + 1);
      raw_text_by_chars[chars].push_back(token);
    });
    trie = TokenTrie{std::move(entries)};
    others = plain;
    subtract_mask(others, mask);
    any_raw_text = others;
    unite_masks(any_raw_text, raw_text);
  }

  /// Takes out the tokens of `raw_text` that have more than `room` characters.
  void drop_raw_text_beyond(Count room, std::span<std::uint32_t> words) const {
    for (Count chars = room + 1; chars < std::ssize(raw_text_by_chars); ++chars) {
      for (const Token token : raw_text_by_chars[schema::index(chars)]) forbid_token(words, token);
    }
  }

  MaskWords mask;
  TokenTrie trie;
  MaskWords raw_text;        ///< Those that a raw string can hold, and that have no such byte.
  MaskWords whole_raw_text;  ///< Of these, those that end between characters.
  std::vector<std::vector<Token>> raw_text_by_chars;
  // What a string that takes any text takes in bulk.
  MaskWords others;        ///< All tokens that are not telling.
  MaskWords any_raw_text;  ///< Those and `raw_text`.
};

class StyleTokens {
 public:
  StyleTokens(const ArgumentStyle& style, const Vocabulary& vocabulary)
      : markers{style, vocabulary.special_tokens()},
        in_keys_{vocabulary, markers.key_ends},
        in_strings_{vocabulary,
                    markers.is(ArgumentSyntax::python) ? "'" : markers.closing_tag.substr(0, 1)} {
    const TokenIndex& index = TokenIndex::of(vocabulary);
    for (const MarkerName name : all_markers) {
      Completion text;
      markers[name].write(text);
      Work work;
      const auto tokens = spell(index, text, unknown_size, work);
      marker_tokens.push_back(tokens ? std::ssize(*tokens) : schema::infinite);
    }
    const std::string key_ends = markers.key_ends + "\"'";
    for_each_bit(index.text_tokens(),
                 [&](Token token) { measure_reach(vocabulary.bytes(token), key_ends); });
    if (markers.is(ArgumentSyntax::python)) find_spaced_names(vocabulary);
  }

  /// For a reading that `takes_text`.
  [[nodiscard]] const TellingTokens& telling(const Reading& reading) const {
    return reading.mode == Mode::bare_key ? in_keys_ : in_strings_;
  }

  Markers markers;
  std::vector<Count> marker_tokens;  ///< The fewest that spell each marker.
  MaskWords spaced_names;            ///< For Python: the tokens of a space and then an identifier.
  Count longest_token = 0;           ///< In bytes.
  /// A key that a token holds whole, after an earlier value, has fewer bytes.
  std::size_t longest_later_key = 0;
  bool has_token_past_tag = false;  ///< Some token holds the closing tag, and goes on.

 private:
  void measure_reach(std::string_view bytes, std::string_view key_ends) {
    longest_token = std::max<Count>(longest_token, std::ssize(bytes));
    const std::string_view solid = without_padding(bytes);
    const std::size_t tag =
        markers.closing_tag.empty() ? bytes.npos : solid.find(markers.closing_tag);
    const bool goes_past_tag = tag != bytes.npos && tag + markers.closing_tag.size() < solid.size();
    has_token_past_tag = has_token_past_tag || goes_past_tag;
    const std::size_t start = goes_past_tag ? 0 : bytes.find(',');
    if (start == bytes.npos) return;
    const std::size_t end = bytes.find_last_of(key_ends);
    if (end != bytes.npos && end > start)
      longest_later_key = (std::max)(longest_later_key, end - start);
  }

  void find_spaced_names(const Vocabulary& vocabulary) {
    spaced_names.resize(in_keys_.mask.size());
    for_each_bit(TokenIndex::of(vocabulary).text_tokens(), [&](Token token) {
      const std::string_view bytes = vocabulary.bytes(token);
      if (bytes.size() < 2 || bytes[0] != ' ' || (bytes[1] >= '0' && bytes[1] <= '9')) return;
      const auto is_of_name = [](char byte) {
        return is_word_char(static_cast<std::uint8_t>(byte));
      };
      if (std::all_of(bytes.begin() + 1, bytes.end(), is_of_name)) allow_token(spaced_names, token);
    });
  }

  TellingTokens in_keys_;
  TellingTokens in_strings_;
};

/// A table of a vocabulary: its `StyleTokens` for the styles that were used lately.
class StyleShelf {
 public:
  explicit StyleShelf(const Vocabulary& /*vocabulary*/) {}

  std::shared_ptr<const StyleTokens> get(const ArgumentStyle& style, std::string_view name,
                                         const Vocabulary& vocabulary) {
    constexpr std::size_t most_kept = 16;
    const std::lock_guard lock{mutex_};
    if (const auto known = styles_.find(name); known != styles_.end()) return known->second;
    auto made = std::make_shared<const StyleTokens>(style, vocabulary);
    if (styles_.size() == most_kept) styles_.clear();
    return styles_.emplace(name, std::move(made)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const StyleTokens>, std::less<>> styles_;
};

}  // namespace tokendraw::detail::arguments
