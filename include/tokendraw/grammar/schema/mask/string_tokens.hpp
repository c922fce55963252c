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
#include "tokendraw/grammar/schema/mask/letters.hpp"
#include "tokendraw/grammar/schema/mask/mask_cache.hpp"
#include "tokendraw/grammar/schema/mask/wide_chars.hpp"
#include "tokendraw/grammar/schema/text/string_decoder.hpp"

namespace tokendraw::detail::schema {

/// What a token's bytes do when they begin inside a JSON string.
struct StringToken {
  explicit StringToken(std::string_view bytes, StringDecoder decoder = {}) {
    for (; size < bytes.size(); ++size) {
      outcome = decoder.step(static_cast<std::uint8_t>(bytes[size]));
      if (outcome == StringDecoder::invalid || outcome == StringDecoder::closed) return;
      if (outcome != StringDecoder::whole) continue;
      append_utf8(text, decoder.code());
      ++chars;
    }
    if (outcome == StringDecoder::partial) ++chars;
  }

  [[nodiscard]] bool stays_inside() const {
    return outcome == StringDecoder::whole || outcome == StringDecoder::partial;
  }

  StringDecoder::Outcome outcome = StringDecoder::whole;  ///< Of the last byte that was read.
  std::size_t size = 0;                                   ///< Bytes before the closing quote.
  std::string text;                                       ///< Their whole characters, decoded.
  Count chars = 0;                                        ///< An unfinished one counts.
};

/// The tokens that stay inside a JSON string, which is nearly all of a vocabulary. They are filed
/// by length and by letter, so that a mask is a copy or a few passes over masks. A *plain* token is
/// one of them without a backslash. Built once, in one pass, and shared by all schemas.
class StringTokens {
 public:
  static constexpr Count max_ready_chars = ReadyMasks::max_length;

  explicit StringTokens(const Vocabulary& vocabulary)
      : plain(static_cast<std::size_t>(vocabulary.mask_words())),
        whole_plain(plain.size()),
        after_backslash(plain.size()),
        cache{std::max<std::size_t>(MaskCache::capacity_of(cache_bytes, std::ssize(plain)), 8)},
        ready_{2 * letter_count, plain.size()} {
    StringDecoder in_escape;
    in_escape.step('\\');
    std::vector<TrieEntry> escaped_entries;
    for_each_bit(TokenIndex::of(vocabulary).text_tokens(), [&](Token token) {
      const std::string_view bytes = vocabulary.bytes(token);
      longest = std::max<Count>(longest, std::ssize(bytes));
      if (StringToken{bytes, in_escape}.stays_inside()) allow_token(after_backslash, token);
      const StringToken read{bytes};
      if (!read.stays_inside()) return;
      ready_.add(token, read.chars);
      if (read.chars > max_ready_chars) long_tokens_.push_back({token, read.chars});
      if (bytes.find('\\') == std::string_view::npos) return add_plain(token, bytes);
      escaped_entries.push_back({bytes, token});
    });
    ready_.finish();
    wide_chars.finish();
    for (const Where where : {first, later}) unite_runs(where);
    escaped = TokenTrie{std::move(escaped_entries)};
  }

  /// The tokens of at most so many characters. Past `max_ready_chars`, those of any length.
  [[nodiscard]] const MaskWords& within(Count chars) const { return ready_.within(chars); }

  /// Overwrites `mask` with the tokens of at most so many characters, however many that is.
  void fill_within(Count chars, std::span<std::uint32_t> mask) const {
    std::copy_n(within(chars).begin(), mask.size(), mask.begin());
    if (chars <= max_ready_chars || chars >= longest) return;
    for (const LongToken& long_token : long_tokens_) {
      if (long_token.chars > chars) forbid_token(mask, long_token.token);
    }
  }

  enum Where : std::uint8_t { first, later };

  /// The plain tokens whose first character, or any later one, is among `letters`.
  SharedMask having(Where where, const Letters& letters) {
    return cache.get({where, letters.low, letters.high, 0}, [&] {
      MaskWords mask(plain.size());
      Letters wanted = letters & Letters::all();
      for (const LetterRun& run : runs_[where]) {
        if ((wanted & run.letters) != run.letters) continue;
        unite_masks(mask, run.tokens);
        wanted &= ~run.letters;
      }
      for (unsigned letter = 0; letter < 128; ++letter) {
        if (wanted.has(letter)) unite_masks(mask, ready_.of_class(class_of(where, letter)));
      }
      return MadeMask{std::move(mask), letters.size() * Count{std::ssize(plain)} / 64};
    });
  }

  Count longest = 0;  ///< Bytes of the vocabulary's longest token.
  MaskWords plain;
  MaskWords whole_plain;  ///< The plain tokens that end between characters.
  /// The other plain tokens. The same bytes finish the last character of all in one list.
  std::array<std::vector<Token>, 5> unfinished;
  TokenTrie escaped;          ///< The tokens that are not plain.
  MaskWords after_backslash;  ///< The tokens that stay inside if they begin after a backslash.
  WideCharIndex wide_chars;   ///< Of the plain tokens.
  MaskCache cache;  ///< For masks that no schema owns: by letters, and by the states of formats.

 private:
  struct LongToken {
    Token token = 0;
    Count chars = 0;
  };

  /// Letters that patterns mostly take or leave together, and the tokens that have any of them.
  struct LetterRun {
    Letters letters;
    MaskWords tokens;
  };

  static constexpr Count cache_bytes = 16 << 20;

  /// ASCII from the space on, after the classes that `Letters` has in place of control characters.
  static constexpr std::size_t letter_count = Letters::class_count + 128 - ' ';

  static std::size_t class_of(Where where, unsigned letter) {
    return where * letter_count + (letter >= ' ' ? Letters::class_count + letter - ' ' : letter);
  }

  void unite_runs(Where where) {
    for (const std::string_view ends : {"az", "AZ", "09", "!,", ":@", "[^", "{\x7F"}) {
      LetterRun run{Letters::ascii(static_cast<char32_t>(ends[0]), static_cast<char32_t>(ends[1])),
                    MaskWords(plain.size())};
      for (unsigned letter = ' '; letter < 128; ++letter) {
        if (run.letters.has(letter))
          unite_masks(run.tokens, ready_.of_class(class_of(where, letter)));
      }
      runs_[where].push_back(std::move(run));
    }
  }

  void add_plain(Token token, std::string_view bytes) {
    allow_token(plain, token);
    for (Where where = first; !bytes.empty(); where = later) {
      const Utf8Char next = read_utf8(bytes);
      ready_.put_in_class(token, class_of(where, Letters::letter_of(next)));
      if (next.kind != Utf8Char::whole) {
        wide_chars.add_unfinished(token, {next.low, next.high});
        return unfinished[list_for(next)].push_back(token);
      }
      if (next.low >= 128) wide_chars.add(token, next.low);
      bytes.remove_prefix(static_cast<std::size_t>(next.size));
    }
    allow_token(whole_plain, token);
  }

  /// Lists 1 to 3 lack so many bytes, for which 0x80 will do. The lead bytes 0xE0 and 0xF0 may not
  /// be followed by 0x80, and have lists 0 and 4.
  static std::size_t list_for(const Utf8Char& last) {
    if (last.size == 1 && last.low == 0x800) return 0;
    if (last.size == 1 && last.low == 0x10000) return 4;
    return static_cast<std::size_t>(utf8_size(last.low) - last.size);
  }

  ReadyMasks ready_;                            // a class for each letter in each `Where`
  std::array<std::vector<LetterRun>, 2> runs_;  // by `Where`
  std::vector<LongToken> long_tokens_;          // those of more than `max_ready_chars`
};

}  // namespace tokendraw::detail::schema
