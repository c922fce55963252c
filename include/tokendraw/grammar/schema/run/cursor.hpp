#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/number/prefix.hpp"
#include "tokendraw/grammar/schema/run/frame.hpp"
#include "tokendraw/grammar/schema/text/string_decoder.hpp"

// The machine's state. A mask tries thousands of bytes from one place, so a place must be cheap to
// copy and to abandon. A `Cursor` is therefore a flat value that owns nothing, and all that has no
// fixed size lies on the `Stacks`.

namespace tokendraw::detail::schema {

/// In the order of their bits in `Values::literals`.
inline constexpr std::array<std::string_view, 3> literal_words{"null", "true", "false"};

/// The words (an enum's strings, or an object's names) that begin with the string so far.
struct WordRange {
  [[nodiscard]] bool empty() const { return first == end; }
  [[nodiscard]] std::string_view front() const { return sorted[first]; }

  const std::string_view* sorted;
  std::uint32_t first;
  std::uint32_t end;
};

/// How far the string has come under a rule of patterns and lengths.
struct TextProgress {
  friend bool operator==(const TextProgress&, const TextProgress&) = default;

  const StringRule* rule;
  DfaState state;
  std::uint32_t key_slot;  ///< In a key, the `KeyChoice::slot` that the rule stands for.
};

/// What a rule allows after the number so far.
struct NumberProgress {
  const NumberRule* rule;
  std::uint32_t sure_digits;  ///< So many more digits can follow, whichever they are.
  std::uint32_t most_digits;  ///< No more than so many can.
};

/// The members of a `MemberIndex` that the number so far may become.
struct MemberRange {
  [[nodiscard]] std::span<const MemberIndex::Member> members() const { return {first, count}; }

  const MemberIndex::Member* first;
  std::size_t count;
};

enum class ScalarKind : std::uint8_t { words, text, number, members };

/// One rule that the open string or number still fits. After `"a` under `anyOf: [{enum: ["ab",
/// "b"]}, {maxLength: 3}]` there are two threads: the words that begin with a, and the short texts.
struct ScalarThread {
  [[nodiscard]] bool is_text() const { return kind == ScalarKind::text; }

  /// The thread of one of its owners, counted from 0.
  [[nodiscard]] ScalarThread of_owner(std::uint32_t place) const {
    ScalarThread alone = *this;
    alone.owner += place;
    alone.co_owners = 0;
    return alone;
  }

  ScalarKind kind = ScalarKind::words;
  /// In a key, so many alternatives after the owner take the same names, and share the thread.
  std::uint16_t co_owners = 0;
  /// Who asked for the rule: see `Cursor::offer_of`, and in a key `Cursor::alternative_of`.
  std::uint32_t owner = 0;
  union {  // as `kind` says
    WordRange words{};
    TextProgress text;
    NumberProgress number;
    MemberRange members;
  };
};

enum class JsonPhase : std::uint8_t {
  // In a gap, where whitespace may come, and then:
  value,        ///< a value
  first_item,   ///< a value or `]`
  first_key,    ///< a key or `}`
  key,          ///< a key
  colon,        ///< `:`
  after_value,  ///< `,` or the closing bracket
  // In the middle of something:
  in_string,
  in_key,
  in_number,
  in_literal,
  at_end,  ///< After the top-level value, where nothing may come.
};

/// A place in the text.
struct Cursor {
  [[nodiscard]] bool is_in_gap() const { return phase <= JsonPhase::after_value; }
  [[nodiscard]] bool is_in_key() const { return phase == JsonPhase::in_key; }
  [[nodiscard]] bool is_in_quotes() const { return phase == JsonPhase::in_string || is_in_key(); }
  [[nodiscard]] bool is_between_chars() const {
    return is_in_quotes() && decoder.is_between_chars();
  }

  /// Whether the open string's characters go on the stack, to be compared with other strings.
  [[nodiscard]] bool keeps_text() const { return is_in_key() || frame->keeps_values; }

  /// How many items or members are finished, where a comma or a closing bracket may come.
  [[nodiscard]] Count parts_done() const {
    return frame->count + Count{frame->is_array() && phase == JsonPhase::after_value};
  }

  [[nodiscard]] std::size_t thread_count() const { return threads_end - threads_begin; }

  [[nodiscard]] const ValueOffer& offer_of(const ScalarThread& thread) const {
    return frame->offers[thread.owner];
  }

  [[nodiscard]] const Alternative& alternative_of(const ScalarThread& thread) const {
    return frame->alternatives[thread.owner];
  }

  [[nodiscard]] std::string_view rest_of_literal() const {
    return literal_words[literal].substr(literal_bytes);
  }

  /// Begins a phase, with no threads and no text.
  void begin(JsonPhase next) {
    phase = next;
    spaces = 0;
    threads_begin = threads_end;
    text_begin = text_end;
  }

  const Frame* frame = nullptr;  ///< Of the innermost open container.

  // Its parts of the `Stacks`.
  std::size_t threads_begin = 0;
  std::size_t threads_end = 0;
  std::size_t text_begin = 0;  ///< A number as written, or a quote and then a decoded string.
  std::size_t text_end = 0;
  std::uint32_t frames_end = 0;

  JsonPhase phase = JsonPhase::value;

  // Each of these is valid only in its own phases.
  NumberSyntax number;
  std::uint8_t literal = 0;        ///< Which of `literal_words`.
  std::uint8_t literal_bytes = 0;  ///< How much of it has come.
  std::uint16_t spaces = 0;        ///< Whitespace so far in a gap.
  StringDecoder decoder;
  Count chars = 0;                ///< Whole characters so far in a string.
  std::size_t decoded_bytes = 0;  ///< Their size in UTF-8.
};

template <std::movable Item>
void drop_front(std::vector<Item>& items, std::size_t count) {
  items.erase(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(count));
}

/// Holds the threads, texts and frames of the cursors along one path through a text.
///
/// A step writes only above its cursor's ends. So every earlier cursor on the path stays valid, and
/// to go back, in a rollback or in a walk over a trie, is just to use an old cursor again. A step
/// from that one overwrites what the later cursors had.
class Stacks {
 public:
  Stacks() = default;

  /// Copies what the cursors up to `last` need.
  Stacks(const Stacks& other, const Cursor& last)
      : threads_(other.threads_.data(), other.threads_.data() + last.threads_end),
        text_(other.text_.data(), other.text_.data() + last.text_end),
        frames_(other.frames_.data(), other.frames_.data() + last.frames_end) {}

  /// Valid until a thread is added.
  [[nodiscard]] std::span<const ScalarThread> threads_of(const Cursor& at) const {
    return {threads_.data() + at.threads_begin, at.thread_count()};
  }

  /// Valid until text is added.
  [[nodiscard]] std::string_view text_of(const Cursor& at) const {
    return {text_.data() + at.text_begin, at.text_end - at.text_begin};
  }

  /// Whether the way from `earlier` to `later` made this frame.
  [[nodiscard]] bool is_new(const Frame* frame, const Cursor& earlier, const Cursor& later) const {
    for (std::size_t place = earlier.frames_end; place < later.frames_end; ++place) {
      if (frames_[place].get() == frame) return true;
    }
    return false;
  }

  void add_thread(Cursor& at, ScalarThread thread) {
    if (at.threads_end == threads_.size()) threads_.resize(2 * threads_.size() + 32);
    threads_[at.threads_end++] = thread;
  }

  /// Gives `at` new threads: those of its old ones that `advance` changes and says to keep.
  /// Whether any is left.
  template <std::predicate<ScalarThread&> Advance>
  bool advance_threads(Cursor& at, const Advance& advance) {
    const std::size_t end = at.threads_end;
    for (std::size_t old = std::exchange(at.threads_begin, end); old < end; ++old) {
      if (ScalarThread thread = threads_[old]; advance(thread)) add_thread(at, thread);
    }
    return at.thread_count() > 0;
  }

  /// The place `at` with only these threads, which must lie outside the stack.
  Cursor with_threads(Cursor at, std::span<const ScalarThread> threads) {
    at.threads_begin = at.threads_end;
    for (const ScalarThread& thread : threads) add_thread(at, thread);
    return at;
  }

  /// Frees the threads of the cursors between `earlier` and `at`, by moving those of `at` down.
  void drop_between(const Cursor& earlier, Cursor& at) {
    if (at.threads_begin <= earlier.threads_end) return;
    const std::span<const ScalarThread> threads = threads_of(at);
    std::copy(threads.begin(), threads.end(), threads_.data() + earlier.threads_end);
    at.threads_begin = earlier.threads_end;
    at.threads_end = earlier.threads_end + threads.size();
  }

  void add_byte(Cursor& at, char byte) {
    if (at.text_end == text_.size()) text_.resize(2 * text_.size() + 64);
    text_[at.text_end++] = byte;
  }

  void add_char(Cursor& at, char32_t code) {
    if (code < 0x80) return add_byte(at, static_cast<char>(code));
    std::string bytes;
    append_utf8(bytes, code);
    for (const char byte : bytes) add_byte(at, byte);
  }

  void add_frame(Cursor& at, std::shared_ptr<const Frame> frame) {
    while (frames_.size() > at.frames_end) frames_.pop_back();
    frames_.push_back(std::move(frame));
    at.frame = frames_.back().get();
    ++at.frames_end;
  }

  /// Frees what only the cursors before `oldest` needed. The others must then `follow_drop`.
  void drop_below(const Cursor& oldest) {
    // After a closing bracket, a cursor's frame is the parent of the last one on the stack.
    frames_[oldest.frames_end - 1] = oldest.frame->shared_from_this();
    drop_front(frames_, oldest.frames_end - 1);
    drop_front(threads_, oldest.threads_begin);
    drop_front(text_, oldest.text_begin);
  }

  static void follow_drop(Cursor& at, const Cursor& oldest) {
    at.frames_end -= oldest.frames_end - 1;
    at.threads_begin -= oldest.threads_begin;
    at.threads_end -= oldest.threads_begin;
    at.text_begin -= oldest.text_begin;
    at.text_end -= oldest.text_begin;
  }

 private:
  std::vector<ScalarThread> threads_;
  std::vector<char> text_;
  std::vector<std::shared_ptr<const Frame>> frames_;
};

}  // namespace tokendraw::detail::schema
