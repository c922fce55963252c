#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/grammar/schema/run/machine.hpp"

// What masks and budgets ask about the threads of text in an open string, to treat tokens in bulk.

namespace tokendraw::detail::schema {

/// Whether two threads will take the same characters, used strings aside.
inline bool are_alike(const ScalarThread& a, const ScalarThread& b) {
  const StringShape& shape = *a.text.rule;
  return a.text.state == b.text.state && shape == *b.text.rule;
}

/// Whether the used strings might leave the thread no ending after some text.
inline bool can_run_out(const Cursor& at, const ScalarThread& thread) {
  return avoids_used(at, thread) && !thread.text.rule->is_endless();
}

/// Whether a string of `length` characters may end after any text of up to `more`.
inline bool may_end_after_any(const StringRule& rule, Count length, Count more) {
  return rule.dfa->takes_all() && length >= rule.min && rule.max - length >= more;
}

/// What must not follow the open string, because the whole would be a used string. In the key `"na`
/// of an object that has had "name" and "nation", these are `me` and `tion`.
class UsedRests {
 public:
  UsedRests(JsonMachine& machine, const Cursor& at, const ScalarThread& thread)
      : used_{used_strings(at, thread, machine.work)},
        text_{machine.stacks.text_of(at)},
        typed_{text_.size()} {}

  /// The first of them that is not below `least`.
  std::optional<std::string_view> first_from(std::string_view least) {
    text_.resize(typed_);
    text_ += least;
    const std::optional<std::string_view> found = used_.first_from(text_);
    const std::string_view typed{text_.data() + 1, typed_ - 1};  // as in `found`, without the quote
    if (!found || !found->starts_with(typed)) return std::nullopt;
    return found->substr(typed.size());
  }

 private:
  UsedStrings used_;
  std::string text_;
  std::size_t typed_;  // bytes of `text_` that are the open string
};

}  // namespace tokendraw::detail::schema
