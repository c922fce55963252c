#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/automaton/machine.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"
#include "tokendraw/grammar/rules/shortest_text.hpp"
#include "tokendraw/grammar/rules/thread_set.hpp"

namespace tokendraw::detail {

/// An Earley parser without positions, so that places with the same future are the same state.
///
/// A state is a set of threads: what is left of a rule, and the call that it serves. A call is a
/// rule with the threads that go on when it ends. The rules that a call can begin with, at any
/// depth, all serve that one call, which is how left recursion needs no cycle. A call in last place
/// takes over its caller's threads, which is how right recursion needs no stack.
class RuleMachine final : public Machine {
 public:
  /// `tokens` has the id that each token symbol names, and `token_for` one that it takes.
  RuleMachine(Lexemes& lexemes, const RuleSet& rules, std::vector<Token> tokens,
              std::vector<Token> token_for)
      : rx_{lexemes},
        rules_{rules},
        tokens_{std::move(tokens)},
        token_for_{std::move(token_for)},
        shortest_{lexemes, rules, token_for_},
        openings_(rules.bodies.size()) {}

  State start() override { return state_of({rules_.start, whole_text, no_call}); }

  State step(State state, std::uint8_t byte) override {
    found_.clear();
    for_each_thread(state, [&](Thread thread) {
      if (!rx_.front(thread.lexeme).bytes.contains(byte)) return;
      thread.lexeme = rx_.step(thread.lexeme, byte);
      found_.add(thread);
    });
    return close();
  }

  ByteSet next_bytes(State state) override {
    ByteSet bytes;
    for_each_thread(state, [&](const Thread& thread) { bytes |= rx_.front(thread.lexeme).bytes; });
    return bytes;
  }

  bool is_final(State state) override { return rx_.value(state) != 0; }

  std::vector<Thread> threads(State state) override {
    std::vector<Thread> all;
    all.reserve(rx_.link_count(state) / 2);
    for_each_thread(state, [&](const Thread& thread) { all.push_back(thread); });
    return all;
  }

  bool goes_on(const Thread& thread) override {
    return thread.rule != whole_text || rx_.facts(thread.lexeme).has_symbols;
  }

  State state_of(const Thread& thread) override {
    found_.clear();
    found_.add(thread);
    return close();
  }

  std::vector<TokenEdge> token_edges(State state) override {
    std::vector<TokenEdge> edges;
    if (tokens_.empty()) return edges;
    for_each_thread(state, [&](const Thread& thread) {
      for (const Front::Symbol& symbol : rx_.front(thread.lexeme).symbols) {
        if (symbol.id < RuleSet::first_token) continue;
        const std::size_t at = symbol.id - RuleSet::first_token;
        edges.push_back({tokens_[at], rules_.tokens[at].negated,
                         state_of({symbol.rest, thread.rule, thread.call})});
      }
    });
    return edges;
  }

  State unite(State a, State b) override {
    kept_.clear();
    for (const State state : {a, b}) {
      for_each_thread(state, [&](const Thread& thread) { kept_.push_back(thread); });
    }
    return pack(TermKind::items, is_final(a) || is_final(b) ? 1 : 0);
  }

  /// Dijkstra's search, from the threads out through their calls.
  bool complete(State state, Completion& completion) override {
    if (is_final(state)) return true;
    struct Visit {
      Thread thread;
      std::size_t parent;
      Cost cost;
    };
    std::vector<Visit> visits(1);
    LeastFirst<Cost> queue;
    std::size_t at = 0;
    const auto reach = [&](const Thread& thread) {
      const Cost cost = add_costs(visits[at].cost, shortest_.cost(thread.lexeme));
      queue.push(cost, visits.size());
      visits.push_back({thread, at, cost});
    };
    for_each_thread(state, reach);
    for (Memo ended; visits[at].thread.rule != whole_text;) {
      if (queue.empty() || rx_.exhausted()) return false;
      at = queue.pop();
      const Thread thread = visits[at].thread;
      if (thread.rule == whole_text || !ended.insert(Memo::key(thread.call, thread.rule))) continue;
      for_each_after(thread, reach);
    }
    std::vector<Lexeme> path;
    for (; at != 0; at = visits[at].parent) path.push_back(visits[at].thread.lexeme);
    return std::all_of(path.rbegin(), path.rend(),
                       [&](Lexeme lexeme) { return shortest_.append(lexeme, completion); });
  }

  [[nodiscard]] std::size_t memory() const override { return opening_bytes_ + shortest_.memory(); }

 private:
  static constexpr std::uint32_t whole_text = RuleSet::first_token - 1;
  static constexpr Term no_call = Regexes::nothing;

  /// A thread that goes on once the rule `awaited` ends.
  struct Waiter {
    std::uint32_t awaited;
    Thread thread;

    bool operator<(const Waiter& other) const { return awaited < other.awaited; }
  };

  /// The rules that one rule can begin with, itself included. Their threads lack only the call.
  struct Opening {
    std::vector<Thread> readers;
    std::vector<Waiter> waiters;  // by the rule awaited
  };

  /// States and calls alike: links are lexeme and call by turns; values a head, then the rules.
  template <std::invocable<Thread> Visit>
  void for_each_thread(Term set, Visit visit) {
    const std::size_t count = rx_.link_count(set) / 2;
    rx_.spend(count);
    for (std::size_t at = 0; at < count; ++at) {
      visit(Thread{rx_.link(set, 2 * at), rx_.value(set, at + 1), rx_.link(set, 2 * at + 1)});
    }
  }

  Term pack(TermKind kind, std::uint32_t head) {
    std::sort(kept_.begin(), kept_.end(), [&](const Thread& a, const Thread& b) {
      if (a.rule != b.rule) return a.rule < b.rule;
      return a.call != b.call ? rx_.precedes(a.call, b.call) : rx_.precedes(a.lexeme, b.lexeme);
    });
    kept_.erase(std::unique(kept_.begin(), kept_.end()), kept_.end());
    links_.clear();
    values_.assign(1, head);
    for (const Thread& thread : kept_) {
      links_.push_back(thread.lexeme);
      links_.push_back(thread.call);
      values_.push_back(thread.rule);
    }
    return rx_.make(kind, Terms::Words{links_}, Terms::Words{values_});
  }

  static bool reads(const Front& front) {
    const auto is_token = [](Front::Symbol symbol) { return symbol.id >= RuleSet::first_token; };
    return !front.bytes.empty() ||
           std::any_of(front.symbols.begin(), front.symbols.end(), is_token);
  }

  const Opening& opening(std::uint32_t called) {
    if (openings_[called]) return *openings_[called];
    Opening found;
    Memo seen;
    seen.insert(called);
    for (std::vector<std::uint32_t> pending{called}; !pending.empty() && !rx_.exhausted();) {
      const std::uint32_t rule = pending.back();
      pending.pop_back();
      const Front& front = rx_.front(rules_.bodies[rule]);
      rx_.spend(4 + 4 * front.symbols.size());
      if (reads(front)) found.readers.push_back({rules_.bodies[rule], rule, no_call});
      for (const Front::Symbol& symbol : front.symbols) {
        if (symbol.id >= RuleSet::first_token) continue;
        found.waiters.push_back({symbol.id, {symbol.rest, rule, no_call}});
        if (seen.insert(symbol.id)) pending.push_back(symbol.id);
      }
    }
    std::sort(found.waiters.begin(), found.waiters.end());
    opening_bytes_ += 96 + (found.readers.capacity() + found.waiters.capacity()) * sizeof(Waiter);
    return *(openings_[called] = std::make_unique<Opening>(std::move(found)));
  }

  /// The threads that go on when the rule of `ended` ends.
  template <std::invocable<Thread> Visit>
  void for_each_after(const Thread& ended, Visit visit) {
    const std::uint32_t called = rx_.value(ended.call);
    const std::vector<Waiter>& waiters = opening(called).waiters;
    auto waiter = std::lower_bound(waiters.begin(), waiters.end(), Waiter{ended.rule, {}});
    for (; waiter != waiters.end() && waiter->awaited == ended.rule; ++waiter) {
      rx_.spend(2);
      visit(Thread{waiter->thread.lexeme, waiter->thread.rule, ended.call});
    }
    if (ended.rule == called) for_each_thread(ended.call, visit);
  }

  /// A thread with nothing left gives way to those that follow it.
  Term make_call(std::span<const Waiter> waiters) {
    const std::uint32_t called = waiters[0].awaited;
    found_.clear();
    kept_.clear();
    const auto add = [&](const Thread& thread) { found_.add(thread); };
    for (const Waiter& waiter : waiters) add(waiter.thread);
    for (std::size_t at = 0; at < found_.size() && !rx_.exhausted(); ++at) {
      const Thread thread = found_[at];
      if (thread.lexeme != Regexes::empty_text || thread.rule == whole_text) {
        kept_.push_back(thread);
      } else if (thread.rule == called && rx_.value(thread.call) == called) {
        // The new call brings the rule's own left recursion again, so `e ::= e "+" e` stays small.
        for_each_thread(thread.call, add);
      } else {
        for_each_after(thread, add);
      }
    }
    return pack(TermKind::call, called);
  }

  /// The state of the threads in `found_`, and of all that follow from them without reading.
  State close() {
    bool may_end = false;
    readers_.clear();
    waiters_.clear();
    for (std::size_t at = 0; at < found_.size() && !rx_.exhausted(); ++at) {
      const Thread thread = found_[at];
      const Front& front = rx_.front(thread.lexeme);
      rx_.spend(2 + front.symbols.size());
      if (reads(front)) readers_.push_back(thread);
      for (const Front::Symbol& symbol : front.symbols) {
        if (symbol.id >= RuleSet::first_token) continue;
        waiters_.push_back({symbol.id, {symbol.rest, thread.rule, thread.call}});
      }
      if (!rx_.is_nullable(thread.lexeme)) continue;
      may_end = may_end || thread.rule == whole_text;
      if (thread.rule == whole_text) continue;
      for_each_after(thread, [&](const Thread& next) { found_.add(next); });
    }
    open_calls();
    if (rx_.exhausted() || (readers_.empty() && !may_end)) return dead;
    kept_.swap(readers_);
    return pack(TermKind::items, may_end ? 1 : 0);
  }

  void open_calls() {
    std::sort(waiters_.begin(), waiters_.end());
    for (auto first = waiters_.begin(); first != waiters_.end() && !rx_.exhausted();) {
      const auto last = std::upper_bound(first, waiters_.end(), *first);
      const Term call = make_call({first, last});
      for (const Thread& reader : opening(first->awaited).readers) {
        rx_.spend(2);
        readers_.push_back({reader.lexeme, reader.rule, call});
      }
      first = last;
    }
  }

  Lexemes& rx_;
  const RuleSet& rules_;
  std::vector<Token> tokens_;
  std::vector<Token> token_for_;
  ShortestText shortest_;
  std::vector<std::unique_ptr<Opening>> openings_;
  std::size_t opening_bytes_ = 0;
  // Scratch.
  ThreadSet found_;
  std::vector<Thread> readers_;
  std::vector<Thread> kept_;
  std::vector<Waiter> waiters_;
  std::vector<std::uint32_t> links_;
  std::vector<std::uint32_t> values_;
};

}  // namespace tokendraw::detail
