#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tokendraw/grammar/schema/number/search.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"

// How the threads of a number take bytes. A thread lives only while some number of its rule begins
// with the text so far: for the integers from 10 to 19, `1` lives and `2` does not.
//
// In general that takes a `NumberSearch` for each thread and byte, which is slow. So a search also
// tells how many more digits are sure to be legal, and those need no search of their own.

namespace tokendraw::detail::schema {

/// The numbers that may not come again.
inline const TextSet& used_numbers(const Cursor& at, const ScalarThread& thread) {
  return at.offer_of(thread).used;
}

/// Whether the text so far is an integer, and the thread takes every integer.
inline bool is_any_integer(const Cursor& at, const ScalarThread& thread) {
  return at.number.part == NumberSyntax::whole && thread.number.rule->takes_any_integer &&
         used_numbers(at, thread).empty();
}

/// Pays for a search that is over. False if the work has run out.
inline bool charge(const NumberSearch& search, Work& work) {
  return work.spend(24 + 6 * search.work());
}

/// Moves to just before a number's first byte. `start` is how the number begins, if that is known.
inline bool open_number(Stacks& stacks, Cursor& at, std::string_view start, Work& work) {
  at.begin(JsonPhase::in_number);
  at.number = {};
  for (std::uint32_t offer = 0; offer < at.frame->offers.size(); ++offer) {
    const Values& values = *at.frame->offers[offer].values;
    if (const auto& members = values.number_index.members; !members.empty()) {
      work.spend(1);
      stacks.add_thread(at, {.kind = ScalarKind::members,
                             .owner = offer,
                             .members = {members.data(), members.size()}});
      continue;
    }
    const auto& rules = values.numbers;
    work.spend(1 + rules.size() / 2);
    for (const NumberRule& rule : rules) {
      if (!rule.may_begin_with(start)) continue;
      const NumberProgress progress{&rule, 0, max_digits};
      stacks.add_thread(at, {.kind = ScalarKind::number, .owner = offer, .number = progress});
    }
  }
  return at.thread_count() > 0;
}

/// The digits that may follow `text`, of which the thread has seen all but the last byte. Nothing
/// if that byte ends the thread.
inline std::optional<DigitRun> digits_after(const Cursor& at, const ScalarThread& thread,
                                            std::string_view text, Work& work) {
  const auto [rule, sure_digits, most_digits] = thread.number;
  const bool got_digit = is_digit(static_cast<std::uint8_t>(text.back()));
  if ((got_digit && most_digits == 0) || !rule->may_begin_with(text)) return std::nullopt;
  if (got_digit && sure_digits > 0) return DigitRun{sure_digits - 1, most_digits - 1};
  const TextSet& used = used_numbers(at, thread);
  if (rule->is_single && used.empty() && rule->shortest.starts_with(text)) return DigitRun{};
  if (is_any_integer(at, thread)) return DigitRun{max_digits, max_digits};
  // So many integers begin with these digits that they cannot all be used.
  constexpr Count spare_digits = 16;
  const bool is_short_integer =
      at.number.part == NumberSyntax::whole && got_digit && at.number.room() > 2 * spare_digits;
  if (is_short_integer && rule->takes_long_integers(text[0] == '-'))
    return DigitRun{spare_digits, max_digits};
  if (work.exhausted()) return std::nullopt;
  NumberSearch search{*rule, text, used};
  const bool can_go_on = search.can_go_on();
  if (!charge(search, work) || !can_go_on) return std::nullopt;
  return search.digit_run();
}

/// A thread for one rule of the offer that `thread` serves.
inline ScalarThread thread_of_rule(const Cursor& at, const ScalarThread& thread,
                                   std::uint32_t rule) {
  const NumberProgress progress{&at.offer_of(thread).values->numbers[rule], 0, max_digits};
  return {.kind = ScalarKind::number, .owner = thread.owner, .number = progress};
}

/// Keeps the members that may begin with `text`. Whether one of them does.
inline bool advance_members(const Cursor& at, ScalarThread& thread, std::string_view text,
                            Work& work) {
  const auto members = MemberIndex::matching(thread.members.members(), text);
  thread.members = {members.data(), members.size()};
  work.spend(4);
  for (const MemberIndex::Member& member : members) {
    if (digits_after(at, thread_of_rule(at, thread, member.rule), text, work)) return true;
    if (!work.spend(1)) break;
  }
  return false;
}

/// `at.number` has taken the byte already.
inline bool take_number_byte(Stacks& stacks, Cursor& at, std::uint8_t byte, Work& work) {
  stacks.add_byte(at, static_cast<char>(byte));
  const std::string_view text = stacks.text_of(at);
  return stacks.advance_threads(at, [&](ScalarThread& thread) {
    if (thread.kind == ScalarKind::members) return advance_members(at, thread, text, work);
    const std::optional<DigitRun> run = digits_after(at, thread, text, work);
    if (!run) return false;
    thread.number.sure_digits = static_cast<std::uint32_t>(run->sure);
    thread.number.most_digits = static_cast<std::uint32_t>(run->most);
    return true;
  });
}

/// Whether `text`, the number at `at`, fits the thread's rule as it stands.
inline bool can_end_number(const Cursor& at, const ScalarThread& thread, std::string_view text,
                           Work& work) {
  if (thread.kind == ScalarKind::members) {
    for (const auto& member : MemberIndex::spelled_out(thread.members.members(), text)) {
      if (can_end_number(at, thread_of_rule(at, thread, member.rule), text, work)) return true;
    }
    return false;
  }
  const NumberRule& rule = *thread.number.rule;
  if (rule.shortest == text && used_numbers(at, thread).empty()) return true;
  if (!at.number.can_end() || text.size() < rule.shortest.size()) return false;
  if (is_any_integer(at, thread)) return true;
  work.spend(16 + 4 * rule.shape.avoided.size());
  return NumberSearch{rule, text, used_numbers(at, thread)}.can_end();
}

}  // namespace tokendraw::detail::schema
