#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"

// How the threads of a string or a key take characters. A thread lives only while it can end.

namespace tokendraw::detail::schema {

/// Whether a thread's string must differ from others.
inline bool avoids_used(const Cursor& at, const ScalarThread& thread) {
  return at.phase == JsonPhase::in_key || at.frame->offers[thread.owner].distinct;
}

inline UsedStrings used_strings(const Cursor& at, const ScalarThread& thread, Work& work) {
  const Frame& frame = *at.frame;
  if (at.phase == JsonPhase::in_key)
    return {frame.alternatives[thread.owner].object->names, &frame.seen, &work};
  return {{}, avoids_used(at, thread) ? &frame.seen : nullptr, &work};
}

inline bool admits_word(const Cursor& at, const ScalarThread& thread, std::size_t word,
                        Work& work) {
  const Frame& frame = *at.frame;
  work.spend(1);
  if (at.phase == JsonPhase::in_key)
    return frame.admits_name(frame.alternatives[thread.owner], word);
  if (!avoids_used(at, thread)) return true;
  const std::string text = concat('"', thread.word_list()[word]);
  work.spend(8 + text.size() / 32);
  return !frame.seen.contains(text);
}

/// Drops the leading words that may not come. Whether any is left.
inline bool skip_barred_words(const Cursor& at, ScalarThread& thread, Work& work) {
  while (thread.first < thread.second && !admits_word(at, thread, thread.first, work))
    ++thread.first;
  return thread.first < thread.second;
}

/// Keeps the words whose character at `offset` lies in `range`.
inline void narrow_words(ScalarThread& thread, std::size_t offset, CharRange range) {
  const std::string_view* words = thread.word_list().data();
  const auto first_from = [&](char32_t code) {
    const auto is_before = [&](std::string_view word) {
      if (word.size() == offset) return true;
      const auto byte = static_cast<std::uint8_t>(word[offset]);
      return (byte < 0x80 || code <= 0x80 ? byte : read_utf8(word.substr(offset)).low) < code;
    };
    return static_cast<std::uint32_t>(
        std::partition_point(words + thread.first, words + thread.second, is_before) - words);
  };
  thread.first = first_from(range.low);
  thread.second = first_from(range.high + 1);
}

/// Whether a character of a name or a word may be an escape when there is only one way to write.
constexpr bool is_worth_escaping(char32_t code) {
  return code < ' ' || code == '"' || code == '\\' || code >= 0x7F;
}

class StringThreads {
 public:
  /// With `one_spelling`, a name or a word does not escape plain ASCII, so that it can be forced.
  StringThreads(Stacks& stacks, Work& work, bool one_spelling)
      : stacks_{stacks}, work_{work}, one_spelling_{one_spelling} {}

  /// Whether the last step failed because every ending was used, rather than by the rule alone.
  bool met_used = false;

  /// Moves to just after an opening quote. `phase` tells a key from a value.
  bool open(Cursor& at, JsonPhase phase) {
    at.phase = phase;
    at.length = 0;
    at.word_bytes = 0;
    at.decoder = {};
    at.threads_begin = at.threads_end;
    at.text_begin = at.text_end;
    stacks_.add_byte(at, '"');
    const Frame& frame = *at.frame;
    if (phase == JsonPhase::in_key) {
      for (std::uint32_t i = 0; i < frame.alternatives.size(); ++i) open_key(at, i);
    } else {
      for (std::uint32_t i = 0; i < frame.offers.size(); ++i) {
        add_words(at, i, frame.offers[i].values->words);
        for (const StringRule& rule : frame.offers[i].values->strings) add_text(at, i, rule, 0);
      }
    }
    return at.threads_end > at.threads_begin;
  }

  bool take_char(Cursor& at, char32_t code) {
    const std::size_t offset = at.word_bytes;
    const std::size_t begin = at.threads_begin;
    const std::size_t end = at.threads_begin = at.threads_end;
    ++at.length;
    at.word_bytes += static_cast<std::size_t>(utf8_size(code));
    const bool keeps_text = at.keeps_text();
    if (keeps_text) stacks_.add_char(at, code);
    for (std::size_t i = begin; i < end; ++i) {
      ScalarThread thread = stacks_.threads[i];
      if (thread.kind == ScalarThread::words) {
        if (one_spelling_ && at.decoder.is_escaped() && !is_worth_escaping(code)) continue;
        narrow_words(thread, offset, {code, code});
        if (!skip_barred_words(at, thread, work_)) continue;
      } else {
        const StringRule& rule = thread.string_rule();
        thread.first = rule.dfa->next(thread.first, code);
        if (!rule.is_live(thread.first, at.length)) continue;
        if (keeps_text && !is_fresh(at, thread, {thread.first, at.length}, stacks_.text_of(at)))
          continue;
      }
      stacks_.add_thread(at, thread);
    }
    return at.threads_end > at.threads_begin;
  }

  /// In the middle of a character. The threads stay as they are until it is whole.
  bool can_finish_char(const Cursor& at) {
    for (const CharRange range : at.decoder.outlook()) {
      if (range.low > range.high) continue;
      for (const ScalarThread& thread : stacks_.threads_of(at)) {
        if (thread.kind == ScalarThread::words ? words_take(at, thread, range)
                                               : text_takes(at, thread, range)) {
          return true;
        }
      }
    }
    return false;
  }

  [[nodiscard]] bool can_close(const Cursor& at, const ScalarThread& thread) const {
    if (thread.kind == ScalarThread::words)
      return thread.word_list()[thread.first].size() == at.word_bytes;
    return thread.string_rule().remaining(thread.first, at.length) == 0 &&
           !(avoids_used(at, thread) &&
             used_strings(at, thread, work_).contains(stacks_.text_of(at)));
  }

 private:
  void open_key(Cursor& at, std::uint32_t owner) {
    const Alternative& alternative = at.frame->alternatives[owner];
    const ObjectRule& rule = *alternative.object;
    work_.spend(rule.classes.size());
    add_words(at, owner, rule.names);
    auto slot = static_cast<std::uint32_t>(rule.names.size());
    for (const ObjectRule::KeyClass& others : rule.classes) {
      if (at.frame->admits(alternative, others.slot)) add_text(at, owner, others.keys, slot);
      ++slot;
    }
  }

  void add_words(Cursor& at, std::uint32_t owner, const std::vector<std::string_view>& words) {
    work_.spend(1);
    ScalarThread thread{&words, ScalarThread::words, owner, 0,
                        static_cast<std::uint32_t>(words.size())};
    if (skip_barred_words(at, thread, work_)) stacks_.add_thread(at, thread);
  }

  void add_text(Cursor& at, std::uint32_t owner, const StringRule& rule, std::uint32_t slot) {
    const ScalarThread thread{&rule, ScalarThread::text, owner, rule.dfa->start(), slot};
    if (is_fresh(at, thread, {thread.first, 0}, "\"")) stacks_.add_thread(at, thread);
  }

  bool is_fresh(const Cursor& at, const ScalarThread& thread, TextPlace place,
                std::string_view text) {
    const StringRule& rule = thread.string_rule();
    if (rule.is_roomy(place.state, place.length) || !avoids_used(at, thread)) return true;
    const bool has_ending = has_unused(rule, place, used_strings(at, thread, work_), text);
    met_used = met_used || !has_ending;
    return has_ending;
  }

  [[nodiscard]] bool words_take(const Cursor& at, ScalarThread thread, CharRange range) const {
    narrow_words(thread, at.word_bytes, range);
    for (; skip_barred_words(at, thread, work_); ++thread.first) {
      if (!one_spelling_ || !at.decoder.is_escaped()) return true;
      const std::string_view word = thread.word_list()[thread.first];
      if (is_worth_escaping(static_cast<std::uint8_t>(word[at.word_bytes]))) return true;
    }
    return false;
  }

  bool text_takes(const Cursor& at, const ScalarThread& thread, CharRange range) {
    const StringRule& rule = thread.string_rule();
    for (const Dfa::Edge& edge : rule.dfa->edges_from(thread.first, range.low)) {
      if (edge.low > range.high || !work_.spend(1)) break;
      const TextPlace place{edge.target, at.length + 1};
      if (!rule.is_live(place.state, place.length)) continue;
      if (!avoids_used(at, thread) || rule.is_roomy(place.state, place.length)) return true;
      const char32_t last = std::min(edge.high, range.high);
      for (char32_t code = std::max(edge.low, range.low); code <= last; ++code) {
        std::string longer{stacks_.text_of(at)};
        append_utf8(longer, code);
        if (is_fresh(at, thread, place, longer)) return true;
      }
    }
    return false;
  }

  Stacks& stacks_;
  Work& work_;
  bool one_spelling_;
};

}  // namespace tokendraw::detail::schema
