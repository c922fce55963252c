#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/number/search.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"

// How the threads of a number take bytes. A thread lives only while it can end.

namespace tokendraw::detail::schema {

inline const TextSet& used_numbers(const Cursor& at, const ScalarThread& thread) {
  static const TextSet none;
  return at.frame->offers[thread.owner].distinct ? at.frame->seen : none;
}

inline bool is_any_integer(const Cursor& at, const ScalarThread& thread) {
  return at.number.part == NumberSyntax::whole && thread.number_rule().takes_any_integer &&
         used_numbers(at, thread).empty();
}

/// Charges a step for a search that is over.
inline bool charge(const NumberSearch& search, Work& work) {
  return work.spend(24 + 6 * search.work());
}

/// Moves to just before a number's first byte. `start` is how the number begins, if that is known.
inline bool open_number(Stacks& stacks, Cursor& at, std::string_view start, Work& work) {
  at.phase = JsonPhase::in_number;
  at.number = {};
  at.threads_begin = at.threads_end;
  at.text_begin = at.text_end;
  for (std::uint32_t offer = 0; offer < at.frame->offers.size(); ++offer) {
    const std::vector<NumberRule>& rules = at.frame->offers[offer].values->numbers;
    work.spend(1 + rules.size() / 2);
    for (const NumberRule& rule : rules) {
      if (rule.may_begin_with(start))
        stacks.add_thread(at, {&rule, ScalarThread::number, offer, 0, max_digits});
    }
  }
  return at.threads_end > at.threads_begin;
}

/// `at.number` has taken the byte already.
inline bool take_number_byte(Stacks& stacks, Cursor& at, std::uint8_t byte, Work& work) {
  const std::size_t begin = at.threads_begin;
  const std::size_t end = at.threads_begin = at.threads_end;
  stacks.add_byte(at, static_cast<char>(byte));
  const std::string_view text = stacks.text_of(at);
  for (std::size_t i = begin; i < end; ++i) {
    ScalarThread thread = stacks.threads[i];
    const NumberRule& rule = thread.number_rule();
    const TextSet& used = used_numbers(at, thread);
    DigitRun run{max_digits, max_digits};
    if ((is_digit(byte) && thread.second == 0) || !rule.may_begin_with(text)) continue;
    if (is_digit(byte) && thread.first > 0) {
      run = {thread.first - 1, thread.second - 1};
    } else if (rule.is_single && used.empty() && rule.shortest.starts_with(text)) {
      run = {};
    } else if (!is_any_integer(at, thread)) {
      NumberSearch search{rule, text, used};
      const bool can_go_on = search.can_go_on();
      if (!charge(search, work)) return false;
      if (!can_go_on) continue;
      run = search.digit_run();
    }
    thread.first = static_cast<std::uint32_t>(run.sure);
    thread.second = static_cast<std::uint32_t>(run.most);
    stacks.add_thread(at, thread);
  }
  return at.threads_end > at.threads_begin;
}

inline bool can_end_number(const Stacks& stacks, const Cursor& at, const ScalarThread& thread,
                           Work& work) {
  const NumberRule& rule = thread.number_rule();
  const std::string_view text = stacks.text_of(at);
  if (!at.number.can_end() || text.size() < rule.shortest.size()) return false;
  if (is_any_integer(at, thread)) return true;
  work.spend(16 + 4 * rule.shape.avoided.size());
  return NumberSearch{rule, text, used_numbers(at, thread)}.can_end();
}

}  // namespace tokendraw::detail::schema
