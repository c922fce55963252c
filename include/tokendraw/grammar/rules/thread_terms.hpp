#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/machine.hpp"

namespace tokendraw::detail {

/// Sets of threads as terms, for states and calls alike. The links are lexeme and call by turns;
/// the values are a head, which for a call is its rule, and then the threads' rules.
///
/// Threads that differ only in who waits for the same rule become one, with the two calls merged.
/// So a set is never larger than the grammar, however many ways an ambiguous text can be read.
class ThreadTerms {
 public:
  explicit ThreadTerms(Terms& terms) : terms_{terms} {}

  template <std::invocable<Thread> Visit>
  void for_each(Term set, Visit visit) {
    const std::size_t count = terms_.link_count(set) / 2;
    terms_.spend(count);
    for (std::size_t at = 0; at < count; ++at) {
      visit(Thread{terms_.link(set, 2 * at), terms_.value(set, at + 1),
                   terms_.link(set, 2 * at + 1)});
    }
  }

  /// Leaves `threads` in any state.
  Term make(TermKind kind, std::uint32_t head, std::vector<Thread>& threads) {
    while (!join_alike(threads) && !terms_.exhausted()) merge_wanted();
    wanted_.clear();
    return write(kind, head, threads);
  }

  [[nodiscard]] std::size_t memory() const { return merged_.memory(); }

 private:
  /// A thread of the whole text has no call, and a rule of its own.
  [[nodiscard]] std::uint32_t called_by(const Thread& thread) const {
    return thread.call == Regexes::nothing ? 0 : terms_.value(thread.call);
  }

  [[nodiscard]] auto place_of(const Thread& thread) const {
    return std::tuple{thread.rule, terms_.hash(thread.lexeme).low, called_by(thread)};
  }

  /// Sorts and joins. False if it needs merges that are not made yet, which it then asks for.
  bool join_alike(std::vector<Thread>& threads) {
    terms_.spend(threads.size());
    std::sort(threads.begin(), threads.end(), [&](const Thread& a, const Thread& b) {
      return a.rule != b.rule ? a.rule < b.rule : place_of(a) < place_of(b);
    });
    const std::size_t wanted_before = wanted_.size();
    std::size_t kept = 0;
    for (const Thread thread : threads) {
      const bool alike = kept > 0 && threads[kept - 1].lexeme == thread.lexeme &&
                         place_of(threads[kept - 1]) == place_of(thread);
      if (!alike || !merge_into(threads[kept - 1].call, thread.call)) threads[kept++] = thread;
    }
    threads.resize(kept);
    return wanted_.size() == wanted_before;
  }

  static std::uint64_t key_of(Term a, Term b) { return Memo::key(std::min(a, b), std::max(a, b)); }

  bool merge_into(Term& call, Term other) {
    const Term merged = call == other ? call : merged_.find(key_of(call, other));
    if (merged == Memo::missing) {
      wanted_.emplace_back(call, other);
      return false;
    }
    call = merged;
    return true;
  }

  /// Without recursion, since calls nest as deep as the text does.
  void merge_wanted() {
    while (!wanted_.empty() && !terms_.exhausted()) {
      const auto [a, b] = wanted_.back();
      if (merged_.find(key_of(a, b)) == Memo::missing) {
        both_.clear();
        for (const Term call : {a, b})
          for_each(call, [&](Thread thread) { both_.push_back(thread); });
        if (!join_alike(both_)) continue;
        merged_.set(key_of(a, b), write(TermKind::call, terms_.value(a), both_));
      }
      wanted_.pop_back();
    }
  }

  Term write(TermKind kind, std::uint32_t head, const std::vector<Thread>& threads) {
    links_.clear();
    values_.assign(1, head);
    for (const Thread& thread : threads) {
      links_.push_back(thread.lexeme);
      links_.push_back(thread.call);
      values_.push_back(thread.rule);
    }
    return terms_.make(kind, Terms::Words{links_}, Terms::Words{values_});
  }

  Terms& terms_;
  Memo merged_;
  // Scratch.
  std::vector<std::pair<Term, Term>> wanted_;
  std::vector<Thread> both_;
  std::vector<std::uint32_t> links_;
  std::vector<std::uint32_t> values_;
};

}  // namespace tokendraw::detail
