#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/machine.hpp"

namespace tokendraw::detail {

/// Threads without repeats, in the order in which they came. A few are searched one by one, and
/// more through a hash table.
class ThreadSet {
 public:
  void add(const Thread& thread) {
    if (threads_.size() < few) {
      if (std::find(threads_.begin(), threads_.end(), thread) != threads_.end()) return;
    } else {
      for (; indexed_ < threads_.size(); ++indexed_) is_new(threads_[indexed_]);
      if (!is_new(thread)) return;
    }
    threads_.push_back(thread);
  }

  void clear() {
    threads_.clear();
    if (std::exchange(indexed_, 0) == 0) return;
    contexts_.clear();
    seen_.clear();
  }

  [[nodiscard]] std::size_t size() const { return threads_.size(); }
  Thread operator[](std::size_t at) const { return threads_[at]; }

 private:
  static constexpr std::size_t few = 24;

  bool is_new(const Thread& thread) {
    const std::uint32_t context = contexts_.number(Memo::key(thread.call, thread.rule));
    return seen_.insert(Memo::key(context, thread.lexeme));
  }

  std::vector<Thread> threads_;
  std::size_t indexed_ = 0;  // how many of them are in `seen_`
  Memo contexts_;            // numbers each pair of call and rule, so that a thread fits one key
  Memo seen_;
};

/// Sets of threads as terms, for states and calls alike. The links are lexeme and call by turns;
/// the values are a head and then the threads' rules. The head of a call is the rule called, and
/// that of a state says whether the text may end.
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
      const Lexeme lexeme = terms_.link(set, 2 * at);
      const Term call = terms_.link(set, 2 * at + 1);
      visit(Thread{lexeme, terms_.value(set, at + 1), call});
    }
  }

  void append(Term set, std::vector<Thread>& threads) {
    for_each(set, [&](const Thread& thread) { threads.push_back(thread); });
  }

  /// Uses `threads` as scratch.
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

  /// An order that is the same in every store, and in which alike threads are neighbours.
  [[nodiscard]] bool precedes(const Thread& a, const Thread& b) const {
    if (a.rule != b.rule) return a.rule < b.rule;
    return a.lexeme != b.lexeme ? terms_.precedes(a.lexeme, b.lexeme) : called_by(a) < called_by(b);
  }

  [[nodiscard]] bool are_alike(const Thread& a, const Thread& b) const {
    return a.lexeme == b.lexeme && a.rule == b.rule && called_by(a) == called_by(b);
  }

  /// Sorts and joins. False if it needs merges that are not made yet, which it then asks for.
  bool join_alike(std::vector<Thread>& threads) {
    terms_.spend(threads.size());
    std::sort(threads.begin(), threads.end(),
              [&](const Thread& a, const Thread& b) { return precedes(a, b); });
    const std::size_t wanted_before = wanted_.size();
    std::size_t kept = 0;
    for (const Thread thread : threads) {
      const bool alike = kept > 0 && are_alike(threads[kept - 1], thread);
      if (!alike || !merge_into(threads[kept - 1].call, thread.call)) threads[kept++] = thread;
    }
    threads.resize(kept);
    return wanted_.size() == wanted_before;
  }

  static std::uint64_t key_of(Term a, Term b) {
    return Memo::key((std::min)(a, b), (std::max)(a, b));
  }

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
        append(a, both_);
        append(b, both_);
        if (!join_alike(both_)) continue;
        merged_[key_of(a, b)] = write(TermKind::call, terms_.value(a), both_);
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
  Memo merged_;  // the call that two calls make together
  // Scratch.
  std::vector<std::pair<Term, Term>> wanted_;
  std::vector<Thread> both_;
  std::vector<std::uint32_t> links_;
  std::vector<std::uint32_t> values_;
};

}  // namespace tokendraw::detail
