#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/number/prefix.hpp"
#include "tokendraw/grammar/schema/run/frame.hpp"
#include "tokendraw/grammar/schema/text/string_decoder.hpp"

namespace tokendraw::detail::schema {

/// One way in which the open string or number may still fit.
struct ScalarThread {
  enum ScalarKind : std::uint8_t { words, text, number };

  [[nodiscard]] const auto& word_list() const {
    return *static_cast<const std::vector<std::string_view>*>(rule);
  }
  [[nodiscard]] const auto& string_rule() const { return *static_cast<const StringRule*>(rule); }
  [[nodiscard]] const auto& number_rule() const { return *static_cast<const NumberRule*>(rule); }

  const void* rule = nullptr;
  ScalarKind kind = words;
  std::uint32_t owner = 0;  ///< An offer; in a key, an alternative.
  /// Words: the range that begins with the text so far. Text: the automaton's state, and in a key
  /// the slot. Number: a `DigitRun`.
  std::uint32_t first = 0;
  std::uint32_t second = 0;

  friend bool operator==(const ScalarThread&, const ScalarThread&) = default;
};

/// What comes next.
enum class JsonPhase : std::uint8_t {
  // clang-format off
  value, first_item, first_key, key, colon, after_value,  // whitespace may come first
  in_string, in_key, in_number, in_literal,
  opening, closing,  // the text before and after the top-level value
  // clang-format on
};

/// A place in the text: a small value whose threads, text and frames lie on the `Stacks`.
struct Cursor {
  [[nodiscard]] bool is_in_quotes() const {
    return phase == JsonPhase::in_string || phase == JsonPhase::in_key;
  }
  [[nodiscard]] bool keeps_text() const {
    return phase == JsonPhase::in_key || frame->keeps_values;
  }

  /// The items or members that are finished, before a comma or a closing bracket.
  [[nodiscard]] Count done() const {
    return frame->count + Count{frame->kind == Frame::array && phase == JsonPhase::after_value};
  }

  const Frame* frame = nullptr;
  /// Characters of a string, or letters of a literal; spaces so far; a place in the envelope.
  Count length = 0;
  std::size_t word_bytes = 0;  ///< Decoded bytes of a string. Of a literal: which one.
  std::size_t threads_begin = 0;
  std::size_t threads_end = 0;
  std::size_t text_begin = 0;
  std::size_t text_end = 0;
  std::uint32_t frames_end = 0;
  std::uint32_t calls = 0;  ///< Finished top-level values.
  StringDecoder decoder;
  NumberSyntax number;
  JsonPhase phase = JsonPhase::value;
};

/// A step writes only above its cursor's ends. So all cursors along one path stay valid, which
/// makes rollback and the backtracking of a trie walk free, and a step from any of them overwrites
/// those that came after it.
struct Stacks {
  [[nodiscard]] std::span<const ScalarThread> threads_of(const Cursor& at) const {
    return {threads.data() + at.threads_begin, at.threads_end - at.threads_begin};
  }

  [[nodiscard]] std::string_view text_of(const Cursor& at) const {
    return {text.data() + at.text_begin, at.text_end - at.text_begin};
  }

  void add_thread(Cursor& at, const ScalarThread& thread) {
    if (at.threads_end == threads.size()) return add_thread_slowly(at, thread);
    threads[at.threads_end++] = thread;
  }

  void add_byte(Cursor& at, char byte) {
    if (at.text_end == text.size()) text.resize(2 * text.size() + 64);
    text[at.text_end++] = byte;
  }

  void add_char(Cursor& at, char32_t code) {
    if (code < 0x80) return add_byte(at, static_cast<char>(code));
    std::string bytes;
    append_utf8(bytes, code);
    for (const char byte : bytes) add_byte(at, byte);
  }

  void enter(Cursor& at, std::shared_ptr<const Frame> frame) {
    at.frame = frame.get();
    while (frames.size() > at.frames_end) frames.pop_back();
    ++at.frames_end;
    frames.push_back(std::move(frame));
  }

  /// Frees what only the cursors before `oldest` needed. All others must `follow_drop`.
  void drop_below(const Cursor& oldest) {
    frames[oldest.frames_end - 1] = oldest.frame->shared_from_this();
    frames.erase(frames.begin(),
                 frames.begin() + static_cast<std::ptrdiff_t>(oldest.frames_end - 1));
    threads.erase(threads.begin(),
                  threads.begin() + static_cast<std::ptrdiff_t>(oldest.threads_begin));
    text.erase(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(oldest.text_begin));
  }

  static void follow_drop(Cursor& at, const Cursor& oldest) {
    at.frames_end -= oldest.frames_end - 1;
    at.threads_begin -= oldest.threads_begin;
    at.threads_end -= oldest.threads_begin;
    at.text_begin -= oldest.text_begin;
    at.text_end -= oldest.text_begin;
  }

  std::vector<ScalarThread> threads;
  std::vector<char> text;
  std::vector<std::shared_ptr<const Frame>> frames;

 private:
  void add_thread_slowly(Cursor& at, ScalarThread thread) {
    threads.resize(2 * threads.size() + 32);
    threads[at.threads_end++] = thread;
  }
};

}  // namespace tokendraw::detail::schema
