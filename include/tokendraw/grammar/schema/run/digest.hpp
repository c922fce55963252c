#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/run/machine.hpp"

namespace tokendraw::detail::schema {

/// A text that leads to the same state as all that it was fed, with the loops cut out: the items
/// of an unbounded array, and the characters of an unbounded string. It is what a matcher saves of
/// the steps that it has forgotten, and it grows only with what the state has to remember.
class TextDigest {
 public:
  /// Stands in the text for a special token of the envelope. UTF-8 never has this byte.
  static constexpr char token_mark = '\xFF';

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Notes that `byte` led from `before` to `after`.
  void add(const Stacks& stacks, const Cursor& before, char byte, const Cursor& after) {
    text_ += byte;
    if (after.phase == JsonPhase::in_string) return add_in_string(stacks, before, after);
    if (after.phase == JsonPhase::first_item && byte == '[') commas_.push_back({});
    if (before.is_in_quotes()) return;
    if (byte == ']' && before.phase < JsonPhase::opening) commas_.pop_back();
    if (byte != ',' || after.phase != JsonPhase::value || after.frame->kind != Frame::array) return;
    Comma& last = commas_.back();
    if (last.frame && !after.frame->keeps_values && is_same(*last.frame, *after.frame)) {
      text_.resize(last.size);
    } else {
      last = {after.frame->shared_from_this(), text_.size()};
    }
  }

 private:
  struct Comma {
    std::shared_ptr<const Frame> frame;
    std::size_t size = 0;
  };

  static bool is_same(const Frame& earlier, const Frame& later) {
    const auto same = [&](const Alternative& a, const Alternative& b) {
      const ArrayRule& rule = *a.array;
      return a.array == b.array && a.offer == b.offer && a.tally == b.tally &&
             rule.max == infinite &&
             earlier.count >= std::max<Count>(rule.min, std::ssize(rule.positions));
    };
    return std::equal(earlier.alternatives.begin(), earlier.alternatives.end(),
                      later.alternatives.begin(), later.alternatives.end(), same);
  }

  /// Brent's method: the mark moves on after ever longer stretches, so it finds a cycle of any
  /// size.
  void add_in_string(const Stacks& stacks, const Cursor& before, const Cursor& after) {
    if (before.phase != JsonPhase::in_string) mark_.clear();
    const auto threads = stacks.threads_of(after);
    const auto is_timeless = [&](const ScalarThread& thread) {
      return thread.kind == ScalarThread::text && thread.string_rule().max == infinite &&
             thread.string_rule().min <= after.length;
    };
    if (after.keeps_text() || !after.decoder.is_between_chars() ||
        !std::all_of(threads.begin(), threads.end(), is_timeless)) {
      return;
    }
    if (std::equal(threads.begin(), threads.end(), mark_.begin(), mark_.end())) {
      text_.resize(mark_size_);
    } else if (mark_.empty() || text_.size() - mark_size_ > stretch_) {
      stretch_ = mark_.empty() ? 1 : 2 * stretch_;
      mark_ = std::vector<ScalarThread>(threads.begin(), threads.end());
      mark_size_ = text_.size();
    }
  }

  std::string text_;
  std::vector<Comma> commas_;  // the last of each open array
  std::vector<ScalarThread> mark_;
  std::size_t mark_size_ = 0;
  std::size_t stretch_ = 1;
};

}  // namespace tokendraw::detail::schema
