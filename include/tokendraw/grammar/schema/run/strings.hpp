#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"

// How the threads of a string or a key take characters. A thread of words narrows its range by
// binary search, and a thread of text steps its automaton.
//
// A thread lives only while its string can still end. That includes ending as a string that is not
// *used*: an earlier key, an earlier item under `uniqueItems`, or a name that has its own rule.
// With keys of the pattern `^a[bc]$`, once "ab" has come, `"a` lives and `"ab` does not. Most rules
// have too many strings to be used up, and skip that search.

namespace tokendraw::detail::schema {

/// Whether a thread's string must differ from the used ones.
inline bool avoids_used(const Cursor& at, const ScalarThread& thread) {
  return at.is_in_key() || at.offer_of(thread).distinct;
}

inline UsedStrings used_strings(const Cursor& at, const ScalarThread& thread, Work& work) {
  if (at.is_in_key()) return {at.alternative_of(thread).object->names, &at.frame->seen, &work};
  return {{}, &at.offer_of(thread).used, &work};
}

/// Whether the first of a thread's words may stand here: it is not used, nor a key out of turn.
inline bool admits_first_word(const Cursor& at, const ScalarThread& thread, Work& work) {
  work.spend(1);
  if (at.is_in_key()) return at.frame->admits_name(at.alternative_of(thread), thread.words.first);
  if (!avoids_used(at, thread)) return true;
  const std::string text = concat('"', thread.words.front());
  work.spend(8 + text.size() / 32);
  return !at.offer_of(thread).used.contains(text);
}

/// Drops words from the front until one may stand here. Whether any is left.
inline bool skip_barred_words(const Cursor& at, ScalarThread& thread, Work& work) {
  while (!thread.words.empty() && !admits_first_word(at, thread, work)) ++thread.words.first;
  return !thread.words.empty();
}

/// The first word whose character at byte `offset` is `code` or above, or else `words.end`.
inline std::uint32_t first_word_from(const WordRange& words, std::size_t offset, char32_t code) {
  const auto is_before = [&](std::string_view word) {
    if (word.size() == offset) return true;
    const auto byte = static_cast<std::uint8_t>(word[offset]);
    const bool byte_decides = byte < 0x80 || code <= 0x80;
    return (byte_decides ? byte : read_utf8(word.substr(offset)).low) < code;
  };
  const std::string_view* found =
      std::partition_point(words.sorted + words.first, words.sorted + words.end, is_before);
  return static_cast<std::uint32_t>(found - words.sorted);
}

/// Keeps the words whose character at byte `offset` lies in `range`.
inline void narrow_words(WordRange& words, std::size_t offset, CharRange range) {
  words.first = first_word_from(words, offset, range.low);
  words.end = first_word_from(words, offset, range.high + 1);
}

class StringThreads {
 public:
  /// With `one_spelling`, a word may not escape plain ASCII (`\u0061` for `a`). The rest of a word
  /// is then often the only way to go on, and can be forced.
  StringThreads(Stacks& stacks, Work& work, bool one_spelling)
      : stacks_{stacks}, work_{work}, one_spelling_{one_spelling} {}

  /// Moves to just after the opening quote of a value, if some string may stand here.
  bool open_value(Cursor& at) {
    begin(at, JsonPhase::in_string);
    for (std::uint32_t owner = 0; owner < at.frame->offers.size(); ++owner) {
      const Values& values = *at.frame->offers[owner].values;
      add_words(at, owner, values.words);
      for (const StringRule& rule : values.strings) add_text(at, owner, rule, 0);
    }
    return at.thread_count() > 0;
  }

  /// Likewise for a key.
  bool open_key(Cursor& at) {
    begin(at, JsonPhase::in_key);
    for (std::uint32_t owner = 0; owner < at.frame->alternatives.size(); ++owner) {
      const Alternative& alternative = at.frame->alternatives[owner];
      const ObjectRule& rule = *alternative.object;
      work_.spend(rule.classes.size());
      const std::uint16_t co_owners = count_co_owners(*at.frame, owner);
      add_words(at, owner, rule.names, co_owners);
      owner += co_owners;  // which have no classes
      auto slot = static_cast<std::uint32_t>(rule.names.size());
      for (const ObjectRule::KeyClass& others : rule.classes) {
        if (at.frame->admits(alternative, others.slot)) add_text(at, owner, others.keys, slot);
        ++slot;
      }
    }
    return at.thread_count() > 0;
  }

  bool take_char(Cursor& at, char32_t code) {
    const std::size_t offset = at.decoded_bytes;
    ++at.chars;
    at.decoded_bytes += static_cast<std::size_t>(utf8_size(code));
    if (at.keeps_text()) stacks_.add_char(at, code);
    return stacks_.advance_threads(at, [&](ScalarThread& thread) {
      return thread.is_text() ? advance_text(at, thread, code)
                              : advance_words(at, thread, code, offset);
    });
  }

  /// In the middle of an escape or of a UTF-8 sequence: whether it can become a character that some
  /// thread takes. The threads stay as they are until it is whole.
  bool can_finish_char(const Cursor& at) {
    for (const CharRange range : at.decoder.outlook()) {
      if (range.low > range.high) continue;
      for (const ScalarThread& thread : stacks_.threads_of(at)) {
        if (thread.is_text() ? text_takes(at, thread, range) : words_take(at, thread, range))
          return true;
      }
    }
    return false;
  }

  /// Whether the string may end here under this thread.
  bool can_close(const Cursor& at, const ScalarThread& thread) {
    if (!thread.is_text()) return thread.words.front().size() == at.decoded_bytes;
    if (thread.text.rule->remaining(thread.text.state, at.chars) != 0) return false;
    return !avoids_used(at, thread) ||
           !used_strings(at, thread, work_).contains(stacks_.text_of(at));
  }

 private:
  void begin(Cursor& at, JsonPhase phase) {
    at.begin(phase);
    at.chars = 0;
    at.decoded_bytes = 0;
    at.decoder = {};
    stacks_.add_byte(at, '"');
  }

  /// Such alternatives have had the same keys too, so they agree on the next.
  static std::uint16_t count_co_owners(const Frame& frame, std::uint32_t owner) {
    // One rule may stand twice in a row, under two offers, and then have classes of keys.
    if (!frame.barred_names.empty() || !frame.alternatives[owner].object->classes.empty()) return 0;
    const std::span<const Alternative> ways = std::span{frame.alternatives}.subspan(owner);
    const std::size_t most = std::min<std::size_t>(ways.size() - 1, 0xFFFF);
    std::uint16_t count = 0;
    while (count < most && ways[count + 1U].object->same_keys == ways[0].object->same_keys) ++count;
    return count;
  }

  void add_words(Cursor& at, std::uint32_t owner, std::span<const std::string_view> sorted,
                 std::uint16_t co_owners = 0) {
    work_.spend(1 + co_owners / 8);
    const WordRange all{sorted.data(), 0, static_cast<std::uint32_t>(sorted.size())};
    ScalarThread thread{
        .kind = ScalarKind::words, .co_owners = co_owners, .owner = owner, .words = all};
    if (skip_barred_words(at, thread, work_)) stacks_.add_thread(at, thread);
  }

  void add_text(Cursor& at, std::uint32_t owner, const StringRule& rule, std::uint32_t key_slot) {
    const TextProgress start{&rule, rule.dfa->start(), key_slot};
    const ScalarThread thread{.kind = ScalarKind::text, .owner = owner, .text = start};
    if (can_end_unused(at, thread, {start.state, 0}, "\"")) stacks_.add_thread(at, thread);
  }

  /// `code` is the string's last character, and began at byte `offset`.
  bool advance_words(const Cursor& at, ScalarThread& thread, char32_t code, std::size_t offset) {
    if (!may_spell(at, code)) return false;
    WordRange& words = thread.words;
    // After a few characters one word is usually left, and needs no search.
    if (words.end - words.first == 1 && code < 0x80) {
      const std::string_view word = words.front();
      const bool matches = offset < word.size() && word[offset] == static_cast<char>(code);
      return matches && admits_first_word(at, thread, work_);
    }
    narrow_words(words, offset, {code, code});
    return skip_barred_words(at, thread, work_);
  }

  bool advance_text(const Cursor& at, ScalarThread& thread, char32_t code) {
    const StringRule& rule = *thread.text.rule;
    const TextPlace place{rule.dfa->next(thread.text.state, code), at.chars};
    thread.text.state = place.state;
    if (!rule.is_live(place.state, place.length)) return false;
    return !at.keeps_text() || can_end_unused(at, thread, place, stacks_.text_of(at));
  }

  /// Whether a word may have this character written as the decoder is reading it.
  [[nodiscard]] bool may_spell(const Cursor& at, char32_t code) const {
    if (!one_spelling_ || !at.decoder.is_escaped()) return true;
    return code < ' ' || code == '"' || code == '\\' || code >= 0x7F;
  }

  static bool may_be_used_up(const Cursor& at, const ScalarThread& thread, TextPlace place) {
    return !thread.text.rule->is_roomy(place.state, place.length) && avoids_used(at, thread);
  }

  /// Whether `text`, which leads to the live `place`, begins a string that may still come.
  bool can_end_unused(const Cursor& at, const ScalarThread& thread, TextPlace place,
                      std::string_view text) {
    if (!may_be_used_up(at, thread, place)) return true;
    const UsedStrings used = used_strings(at, thread, work_);
    if (!used.has_prefix(text)) return true;
    std::string longer{text};
    return leave_used(*thread.text.rule, place, used, longer).has_value();
  }

  /// Whether some word goes on with a character of `range`.
  bool words_take(const Cursor& at, ScalarThread thread, CharRange range) {
    narrow_words(thread.words, at.decoded_bytes, range);
    for (; skip_barred_words(at, thread, work_); ++thread.words.first) {
      const auto lead = static_cast<std::uint8_t>(thread.words.front()[at.decoded_bytes]);
      if (may_spell(at, lead)) return true;
    }
    return false;
  }

  /// Whether the text can go on with a character of `range`.
  bool text_takes(const Cursor& at, const ScalarThread& thread, CharRange range) {
    const StringRule& rule = *thread.text.rule;
    for (const Dfa::Edge& edge : rule.dfa->edges_from(thread.text.state, range.low)) {
      if (edge.low > range.high || !work_.spend(1)) break;
      const TextPlace place{edge.target, at.chars + 1};
      if (!rule.is_live(place.state, place.length)) continue;
      if (!may_be_used_up(at, thread, place)) return true;
      const char32_t last = (std::min)(edge.high, range.high);
      for (char32_t code = (std::max)(edge.low, range.low); code <= last; ++code) {
        std::string longer{stacks_.text_of(at)};
        append_utf8(longer, code);
        if (can_end_unused(at, thread, place, longer)) return true;
      }
    }
    return false;
  }

  Stacks& stacks_;
  Work& work_;
  bool one_spelling_;
};

}  // namespace tokendraw::detail::schema
