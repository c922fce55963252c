#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/ready_masks.hpp"
#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/mask/letters.hpp"
#include "tokendraw/grammar/schema/mask/mask_cache.hpp"
#include "tokendraw/grammar/schema/text/string_decoder.hpp"

namespace tokendraw::detail::schema {

struct SizedToken {
  Count size = 0;
  Token token = 0;
};

/// What a token does when it begins inside a string.
struct StringToken {
  StringToken(std::string_view bytes, StringDecoder decoder = {}) {
    for (; size < bytes.size(); ++size) {
      outcome = decoder.step(static_cast<std::uint8_t>(bytes[size]));
      if (outcome == StringDecoder::invalid || outcome == StringDecoder::closed) return;
      if (outcome != StringDecoder::whole) continue;
      append_utf8(text, decoder.code());
      ++chars;
    }
    chars += Count{outcome == StringDecoder::partial};
  }

  [[nodiscard]] bool stays_inside() const {
    return outcome == StringDecoder::whole || outcome == StringDecoder::partial;
  }

  StringDecoder::Outcome outcome = StringDecoder::whole;
  std::size_t size = 0;  ///< Bytes before the closing quote.
  std::string text;      ///< Decoded.
  Count chars = 0;       ///< An unfinished one counts.
};

/// A vocabulary as seen from inside a JSON string. Built once, and shared by all schemas.
class StringTokens {
 public:
  static constexpr Count max_ready_chars = ReadyMasks::max_length;

  /// What a token that closes the string holds before its quote.
  struct Head {
    std::string text;
    Count chars = 0;
  };

  struct Closer {
    Token token = 0;
    std::uint32_t head = 0;
    /// It reaches into a later string of the container, which may have to differ from this one.
    bool reaches_sibling = false;
  };

  explicit StringTokens(const Vocabulary& vocabulary)
      : words_{static_cast<std::size_t>(vocabulary.mask_words())},
        ready_{2 * slots, words_},
        cache{std::max<std::size_t>(MaskCache::capacity_of(cache_bytes, vocabulary.mask_words()),
                                    8)} {
    plain = whole_plain = after_backslash = MaskWords(words_);
    Pending pending;
    for_each_bit(TokenIndex::of(vocabulary).text_tokens(),
                 [&](Token token) { file(token, vocabulary.bytes(token), pending); });
    ready_.finish();
    escaped = TokenTrie{std::move(pending.escaped)};
    quoted = TokenTrie{std::move(pending.quoted)};
    file_closers(vocabulary, pending.closers);
  }

  /// The tokens that stay inside the string and have at most so many characters, if that is at
  /// most `max_ready_chars`; otherwise however many.
  [[nodiscard]] const MaskWords& within(Count chars) const { return ready_.within(chars); }

  /// Takes the tokens of more than `chars` characters out of what `within` gave.
  void drop_longer(Count chars, std::span<std::uint32_t> words) const {
    if (chars <= max_ready_chars || chars >= longest) return;
    for (const auto& [size, token] : long_tokens_) {
      if (size > chars) forbid_token(words, token);
    }
  }

  enum Where : std::uint8_t { first, later };

  /// The plain tokens whose first character, or any later one, is among `letters`.
  SharedMask having(Where where, const Letters& letters) {
    return cache.get({where, letters.low, letters.high, 0}, [&] {
      MaskWords words(words_);
      for (unsigned letter = 0; letter < 128; ++letter) {
        if (letters.has(letter) && Letters::all().has(letter))
          unite_masks(words, ready_.of_class(slot(where, letter)));
      }
      return MadeMask{std::move(words), letters.size() * static_cast<Count>(words_) / 64};
    });
  }

 private:
  static constexpr Count cache_bytes = 16 << 20;

  struct Pending {
    std::vector<TrieEntry> escaped;
    std::vector<TrieEntry> quoted;
    std::vector<std::pair<std::string, Token>> closers;  // by head
  };

  static constexpr std::size_t slots = 128 - ' ' + 3;

  static std::size_t slot(Where where, unsigned letter) {
    return where * slots + (letter >= ' ' ? letter - ' ' + 3 : letter);
  }

  void file(Token token, std::string_view bytes, Pending& pending) {
    if (bytes.find('"') != std::string_view::npos) pending.quoted.push_back({bytes, token});
    StringDecoder escaping;
    escaping.step('\\');
    if (StringToken{bytes, escaping}.stays_inside()) allow_token(after_backslash, token);
    longest = std::max<Count>(longest, std::ssize(bytes));
    const StringToken read{bytes};
    if (read.outcome == StringDecoder::closed) pending.closers.push_back({read.text, token});
    if (!read.stays_inside()) return;
    ready_.add(token, read.chars);
    if (read.chars > max_ready_chars) long_tokens_.push_back({read.chars, token});
    if (bytes.find('\\') != std::string_view::npos)
      return pending.escaped.push_back({bytes, token});
    allow_token(plain, token);
    if (read.outcome == StringDecoder::whole) allow_token(whole_plain, token);
    for (Where where = first; !bytes.empty(); where = later) {
      const Utf8Char next = read_utf8(bytes);
      ready_.put_in_class(token, slot(where, Letters::letter_of(next)));
      bytes.remove_prefix(static_cast<std::size_t>(next.size));
      if (next.kind != Utf8Char::whole) unfinished[ending_of(next)].push_back(token);
    }
  }

  /// One for each count of missing bytes, and for the two leads that 0x80 may not follow.
  static std::size_t ending_of(const Utf8Char& last) {
    if (last.size == 1 && last.low == 0x800) return 0;
    if (last.size == 1 && last.low == 0x10000) return 4;
    return static_cast<std::size_t>(utf8_size(last.low) - last.size);
  }

  void file_closers(const Vocabulary& vocabulary,
                    std::vector<std::pair<std::string, Token>>& by_head) {
    std::sort(by_head.begin(), by_head.end());
    std::vector<TrieEntry> entries;
    for (const auto& [text, token] : by_head) {
      const StringToken read{vocabulary.bytes(token)};
      if (heads.empty() || heads.back().text != text) heads.push_back({text, read.chars});
      const std::string_view tail = vocabulary.bytes(token).substr(read.size + 1);
      const std::size_t sibling = tail.find('"', std::min(tail.find(','), tail.size()));
      entries.push_back({tail, static_cast<Token>(closers.size())});
      closers.push_back({token, static_cast<std::uint32_t>(heads.size() - 1),
                         sibling != std::string_view::npos && sibling + 1 < tail.size()});
    }
    tails = TokenTrie{std::move(entries)};
  }

  std::size_t words_;
  ReadyMasks ready_;  // a class for each letter in each `Where`
  std::vector<SizedToken> long_tokens_;

 public:
  Count longest = 0;      ///< Bytes of the longest token.
  MaskWords plain;        ///< They stay inside and have no backslash.
  MaskWords whole_plain;  ///< Those that do not end in the middle of a character.
  /// Those that do, by the least bytes that finish it.
  std::array<std::vector<Token>, 5> unfinished;
  MaskWords after_backslash;  ///< They finish an escape and stay inside.
  TokenTrie escaped;          ///< They stay inside and have a backslash.
  TokenTrie quoted;           ///< All that have a quote.
  std::vector<Head> heads;    ///< Sorted.
  std::vector<Closer> closers;
  TokenTrie tails;  ///< What follows the closing quote. Its "tokens" are places in `closers`.
  MaskCache cache;  ///< For sets of letters, and for the states of formats.
};

}  // namespace tokendraw::detail::schema
