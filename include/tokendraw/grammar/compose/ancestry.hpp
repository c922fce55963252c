#pragma once

// What the parses of a text have behind them: the calls that they are in, and their captures.
//
// Parses share both. All that call one rule at one place of the text share the call, as in Earley's
// parser, so left recursion ends and ambiguity stays polynomial. Both lists only grow with the
// text, so a rollback is a truncation.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/program.hpp"

namespace tokendraw::detail::compose {

using CallId = std::uint32_t;
using MarkId = std::uint32_t;

/// Never all ones, so that it can be the key of a `Memo`.
inline std::uint64_t hash_words(std::initializer_list<std::uint64_t> words) {
  std::uint64_t hash = 0x243F6A8885A308D3;
  for (const std::uint64_t word : words) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
    hash ^= hash >> 29;
  }
  return hash >> 1;
}

/// One way to read the text so far.
struct Parse {
  NodeId node = 0;
  std::uint32_t round = 0;  ///< How many of its rule's rounds have begun.
  CallId call = 0;
  MarkId marks = 0;  ///< The last since the call began.

  [[nodiscard]] Parse at(NodeId other) const { return {other, round, call, marks}; }
};

struct Call {
  std::uint32_t rule = 0;
  std::uint64_t key = 0;         ///< Equal for calls after which the same texts may follow.
  std::vector<Parse> waiters{};  ///< They go on when the rule ends. The preferred one is first.
  MarkId empty_marks = none;     ///< Those with which the rule ended where it began, if it did.
  // Worked out when a completion is wanted.
  bool is_measured = false;
  Count rest_size = unknown_size;  ///< Of the shortest text after the rule.
  std::size_t rest_waiter = 0;     ///< By which that text goes.
};

/// A link in a chain of the places where captures began and ended.
struct Mark {
  enum class Kind : std::uint8_t { open, close, chain };

  Kind kind = Kind::close;
  std::uint32_t item = 0;  ///< The name that opens, or the last mark of a call that has ended.
  MarkId before = 0;
  std::size_t offset = 0;
};

/// Call 0 is that of the whole text, and mark 0 is the empty chain.
struct Ancestry {
  /// How many of each there were at some place.
  struct Sizes {
    CallId calls = 1;
    MarkId marks = 1;
  };

  /// The new number of each that is kept, and so also the new size for each old one.
  struct Renumbering {
    std::vector<CallId> calls;
    std::vector<MarkId> marks;

    void apply(Parse& parse) const {
      parse.call = calls[parse.call];
      parse.marks = marks[parse.marks];
    }
  };

  [[nodiscard]] Sizes sizes() const {
    return {static_cast<CallId>(calls.size()), static_cast<MarkId>(marks.size())};
  }

  void truncate(Sizes to) {
    calls.resize(to.calls);
    marks.resize(to.marks);
  }

  MarkId add(Mark mark) {
    marks.push_back(mark);
    return static_cast<MarkId>(marks.size() - 1);
  }

  MarkId join(MarkId first, MarkId second) {
    if (first == 0 || second == 0) return first + second;
    return add({Mark::Kind::chain, second, first});
  }

  /// Drops all that these parses do not lead to. It changes nothing if it runs out of memory.
  Renumbering keep_only(std::vector<Parse> parses) {
    Renumbering kept{std::vector<CallId>(calls.size() + 1), std::vector<MarkId>(marks.size() + 1)};
    kept.calls[0] = kept.marks[0] = 1;
    while (!parses.empty()) {
      const Parse parse = parses.back();
      parses.pop_back();
      kept.marks[parse.marks] = 1;
      if (std::exchange(kept.calls[parse.call], 1) == 1) continue;
      const std::vector<Parse>& waiters = calls[parse.call].waiters;
      parses.insert(parses.end(), waiters.begin(), waiters.end());
    }
    for (std::size_t at = marks.size(); at-- > 1;) {
      if (kept.marks[at] == 0) continue;
      kept.marks[marks[at].before] = 1;
      if (marks[at].kind == Mark::Kind::chain) kept.marks[marks[at].item] = 1;
    }
    compact(calls, kept.calls);
    compact(marks, kept.marks);
    for (Call& call : calls) {
      for (Parse& waiter : call.waiters) kept.apply(waiter);
    }
    for (Mark& mark : marks) {
      mark.before = kept.marks[mark.before];
      if (mark.kind == Mark::Kind::chain) mark.item = kept.marks[mark.item];
    }
    return kept;
  }

  std::vector<Call> calls{Call{.is_measured = true, .rest_size = 0}};
  std::vector<Mark> marks{Mark{}};

 private:
  /// Keeps the items whose flag is 1, and turns each flag into the number of those before it.
  template <std::movable Item>
  static void compact(std::vector<Item>& items, std::span<std::uint32_t> flags) {
    std::uint32_t count = 0;
    for (std::size_t at = 0; at < flags.size(); ++at) {
      if (std::exchange(flags[at], count) == 0) continue;
      if (count != at) items[count] = std::move(items[at]);
      ++count;
    }
    items.resize(count);
  }
};

}  // namespace tokendraw::detail::compose
