#pragma once

#include <cstdint>

#include "tokendraw/grammar/schema/number/search.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"

// How the threads of a number take bytes. A thread lives only while it can end.

namespace tokendraw::detail::schema {

inline const TextSet& used_numbers(const Cursor& at, const Thread& thread) {
  static const TextSet none;
  return at.frame->offers[thread.owner].distinct ? at.frame->seen : none;
}

inline bool is_any_integer(const Cursor& at, const Thread& thread) {
  return at.number.part == NumberSyntax::whole && thread.number_rule().takes_any_integer &&
         used_numbers(at, thread).empty();
}

/// Moves to just before a number's first byte.
inline bool open_number(Stacks& stacks, Cursor& at) {
  at.phase = Phase::in_number;
  at.number = {};
  at.threads_begin = at.threads_end;
  at.text_begin = at.text_end;
  for (std::uint32_t offer = 0; offer < at.frame->offers.size(); ++offer) {
    for (const NumberRule& rule : at.frame->offers[offer].values->numbers) {
      stacks.add_thread(at, {&rule, Thread::number, offer, 0, max_digits});
    }
  }
  return at.threads_end > at.threads_begin;
}

/// `at.number` has taken the byte already.
inline bool take_number_byte(Stacks& stacks, Cursor& at, std::uint8_t byte) {
  const std::size_t begin = at.threads_begin;
  const std::size_t end = at.threads_begin = at.threads_end;
  stacks.add_byte(at, static_cast<char>(byte));
  for (std::size_t i = begin; i < end; ++i) {
    Thread thread = stacks.threads[i];
    DigitRun run{max_digits, max_digits};
    if (is_digit(byte) && thread.second == 0) continue;
    if (is_digit(byte) && thread.first > 0) {
      run = {thread.first - 1, thread.second - 1};
    } else if (!is_any_integer(at, thread)) {
      NumberSearch search{thread.number_rule(), stacks.text_of(at), used_numbers(at, thread)};
      if (!search.can_go_on()) continue;
      run = search.digit_run();
    }
    thread.first = static_cast<std::uint32_t>(run.sure);
    thread.second = static_cast<std::uint32_t>(run.most);
    stacks.add_thread(at, thread);
  }
  return at.threads_end > at.threads_begin;
}

inline bool can_end_number(const Stacks& stacks, const Cursor& at, const Thread& thread) {
  return at.number.can_end() &&
         (is_any_integer(at, thread) ||
          NumberSearch{thread.number_rule(), stacks.text_of(at), used_numbers(at, thread)}
              .can_end());
}

}  // namespace tokendraw::detail::schema
