#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/run/machine.hpp"

// What a parser saves of the steps that it has forgotten: not its state, which is full of pointers,
// but a short text that leads to the same state.
//
// That is the text so far with its loops cut out. Once an unbounded array or string comes back to a
// state that it has been in, what lay between is dropped: `[1,2,3,4,` becomes `[1,`. So the digest
// grows only with what the state has to remember. Saved states hold these bytes.

namespace tokendraw::detail::schema {

class TextDigest {
 public:
  [[nodiscard]] const std::string& text() const { return text_; }

  /// Adds a text, and moves `at`, where the digest so far leads, past it. False if it is not legal.
  bool add(JsonMachine& machine, Cursor& at, std::string_view text) {
    for (const char byte : text) {
      const Cursor before = at;
      if (!machine.step(at, static_cast<std::uint8_t>(byte))) return false;
      text_ += byte;
      if (at.phase == JsonPhase::in_string) {
        if (before.phase != JsonPhase::in_string) marked_threads_.clear();
        cut_string_loop(at, machine.stacks.threads_of(at));
      } else if (!before.is_in_quotes()) {
        follow_arrays(byte, at);
      }
    }
    return true;
  }

 private:
  struct MarkedComma {
    std::shared_ptr<const Frame> frame;  // after the comma; null before the array's first
    std::size_t text_size = 0;
  };

  void follow_arrays(char byte, const Cursor& at) {
    if (byte == '[' && at.phase == JsonPhase::first_item) commas_.emplace_back();
    if (byte == ']') commas_.pop_back();
    if (byte != ',' || at.phase != JsonPhase::value || !at.frame->is_array()) return;
    MarkedComma& marked = commas_.back();
    if (marked.frame && is_loop(*marked.frame, *at.frame)) {
      text_.resize(marked.text_size);
    } else {
      marked = {at.frame->shared_from_this(), text_.size()};
    }
  }

  /// Whether two frames of one array differ only in a count that no longer matters.
  static bool is_loop(const Frame& earlier, const Frame& later) {
    const auto is_same = [&](const Alternative& a, const Alternative& b) {
      const ArrayRule& rule = *a.array;
      const bool counts = rule.max < infinite || earlier.count < rule.min ||
                          earlier.count < std::ssize(rule.positions);
      return !counts && a.array == b.array && a.parent_offer == b.parent_offer &&
             a.tally == b.tally;
    };
    return !later.keeps_values &&
           std::equal(earlier.alternatives.begin(), earlier.alternatives.end(),
                      later.alternatives.begin(), later.alternatives.end(), is_same);
  }

  /// Brent's method: the mark moves on after ever longer stretches, so any loop is found.
  void cut_string_loop(const Cursor& at, std::span<const ScalarThread> threads) {
    if (at.keeps_text() || !at.is_between_chars()) return;
    for (const ScalarThread& thread : threads) {
      if (!thread.is_text()) return;
      const bool length_matters =
          thread.text.rule->max < infinite || at.chars < thread.text.rule->min;
      if (length_matters) return;
    }
    const auto is_same = [](const ScalarThread& a, const ScalarThread& b) {
      return a.owner == b.owner && a.text == b.text;
    };
    if (std::equal(threads.begin(), threads.end(), marked_threads_.begin(), marked_threads_.end(),
                   is_same)) {
      text_.resize(marked_size_);
    } else if (marked_threads_.empty() || text_.size() - marked_size_ > stretch_) {
      stretch_ = marked_threads_.empty() ? 1 : 2 * stretch_;
      marked_threads_.assign(threads.begin(), threads.end());
      marked_size_ = text_.size();
    }
  }

  std::string text_;
  std::vector<MarkedComma> commas_;           // one for each open array
  std::vector<ScalarThread> marked_threads_;  // at a place in the open string
  std::size_t marked_size_ = 0;               // of `text_` there
  std::size_t stretch_ = 1;                   // bytes until that mark moves on
};

}  // namespace tokendraw::detail::schema
