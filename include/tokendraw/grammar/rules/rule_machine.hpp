#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/rules/fixed_sort.hpp"
#include "tokendraw/grammar/rules/lexeme_check.hpp"
#include "tokendraw/grammar/rules/machine.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"
#include "tokendraw/grammar/rules/shortest_text.hpp"
#include "tokendraw/grammar/rules/term_transfer.hpp"
#include "tokendraw/grammar/rules/thread_set.hpp"
#include "tokendraw/grammar/rules/thread_terms.hpp"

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
    seeds_.clear();
    sets_.for_each(state, [&](Thread thread) {
      if (!rx_.front(thread.lexeme).bytes.contains(byte)) return;
      thread.lexeme = rx_.step(thread.lexeme, byte);
      seeds_.push_back(thread);
    });
    return close();
  }

  ByteSet next_bytes(State state) override {
    ByteSet bytes;
    sets_.for_each(state, [&](const Thread& thread) { bytes |= rx_.front(thread.lexeme).bytes; });
    return bytes;
  }

  bool is_final(State state) override { return state != dead && rx_.value(state) != 0; }

  std::vector<Thread> threads(State state) override {
    std::vector<Thread> all;
    all.reserve(rx_.link_count(state) / 2);
    sets_.for_each(state, [&](const Thread& thread) { all.push_back(thread); });
    return all;
  }

  bool goes_on(const Thread& thread) override {
    return thread.rule != whole_text || rx_.facts(thread.lexeme).has_symbols;
  }

  State state_of(const Thread& thread) override {
    seeds_.assign(1, thread);
    return close();
  }

  std::vector<TokenEdge> token_edges(State state) override {
    std::vector<TokenEdge> edges;
    if (tokens_.empty()) return edges;
    sets_.for_each(state, [&](const Thread& thread) {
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
      sets_.for_each(state, [&](const Thread& thread) { kept_.push_back(thread); });
    }
    return sets_.make(TermKind::items, is_final(a) || is_final(b) ? 1 : 0, kept_);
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
    sets_.for_each(state, reach);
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

  bool is_sound(Term term) override {
    if (rx_.kind(term) != TermKind::items || rx_.value(term) > 1) return false;
    const LexemeCheck check{rx_, rules_};
    for (const Term part : terms_under(rx_, term)) {
      const bool is_set = rx_.kind(part) == TermKind::call || part == term;
      if (!(is_set ? is_sound_set(part, check) : check.is_sound_part(part))) return false;
    }
    return !rx_.exhausted();
  }

  [[nodiscard]] std::size_t memory() const override {
    return opening_bytes_ + shortest_.memory() + sets_.memory() + after_call_.memory();
  }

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
    // Their order decides among equally short completions.
    fixed_sort<Waiter>(found.waiters);
    opening_bytes_ += 96 + (found.readers.capacity() + found.waiters.capacity()) * sizeof(Waiter);
    return *(openings_[called] = std::make_unique<Opening>(std::move(found)));
  }

  /// Whether the thread's rule is one that its call waits for. The call is known to be sound.
  bool serves_its_call(const Thread& thread) {
    if (thread.rule == whole_text) return thread.call == no_call;
    if (rx_.kind(thread.call) != TermKind::call) return false;
    const std::vector<Waiter>& waiters = opening(rx_.value(thread.call)).waiters;
    return ends_call(thread) ||
           std::binary_search(waiters.begin(), waiters.end(), Waiter{thread.rule, {}});
  }

  /// For a state or a call whose parts are sound.
  bool is_sound_set(Term set, const LexemeCheck& check) {
    const bool is_call = rx_.kind(set) == TermKind::call;
    if (is_call && !rules_.derives_text(rx_.value(set))) return false;
    const std::vector<Thread> all = threads(set);
    if (all.empty()) return !is_call && is_final(set);
    return std::all_of(all.begin(), all.end(), [&](const Thread& thread) {
      return !rx_.exhausted() && serves_its_call(thread) && check.can_run(thread.lexeme) &&
             (is_call || reads(rx_.front(thread.lexeme)));
    });
  }

  [[nodiscard]] bool ends_call(const Thread& ended) const {
    return ended.rule == rx_.value(ended.call);
  }

  /// The threads of the same call that go on when the rule of `ended` ends.
  template <std::invocable<Thread> Visit>
  void for_each_waiter(const Thread& ended, Visit visit) {
    const std::vector<Waiter>& waiters = opening(rx_.value(ended.call)).waiters;
    auto waiter = std::lower_bound(waiters.begin(), waiters.end(), Waiter{ended.rule, {}});
    for (; waiter != waiters.end() && waiter->awaited == ended.rule; ++waiter) {
      rx_.spend(2);
      visit(Thread{waiter->thread.lexeme, waiter->thread.rule, ended.call});
    }
  }

  template <std::invocable<Thread> Visit>
  void for_each_after(const Thread& ended, Visit visit) {
    for_each_waiter(ended, visit);
    if (ends_call(ended)) sets_.for_each(ended.call, visit);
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
        sets_.for_each(thread.call, add);
      } else {
        for_each_after(thread, add);
      }
    }
    return sets_.make(TermKind::call, called, kept_);
  }

  /// The state of the seeds, and of all that follow from them without reading. The state after
  /// each call is kept, so that a long chain of calls that may all end here is followed only once.
  State close() {
    wanted_.clear();
    while (!rx_.exhausted()) {
      found_.clear();
      if (wanted_.empty()) {
        for (const Thread& seed : seeds_) found_.add(seed);
        if (const std::optional<State> state = try_close()) return *state;
      } else if (const Term call = wanted_.back(); after_call_.find(call) != Memo::missing) {
        wanted_.pop_back();
      } else {
        sets_.for_each(call, [&](const Thread& thread) { found_.add(thread); });
        if (const std::optional<State> state = try_close()) after_call_.set(call, *state);
      }
    }
    return dead;
  }

  /// The same for `found_`. Nothing if it needs the state after some calls, which it then asks for.
  std::optional<State> try_close() {
    const std::size_t wanted_before = wanted_.size();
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
      if (rx_.is_nullable(thread.lexeme) && follow_end(thread)) may_end = true;
    }
    if (wanted_.size() > wanted_before) return std::nullopt;
    open_calls();
    if (rx_.exhausted() || (readers_.empty() && !may_end)) return dead;
    return sets_.make(TermKind::items, may_end ? 1 : 0, readers_);
  }

  /// Adds what follows the end of the thread's rule, and says whether the text may end with it.
  bool follow_end(const Thread& ended) {
    if (ended.rule == whole_text) return true;
    for_each_waiter(ended, [&](const Thread& next) { found_.add(next); });
    if (!ends_call(ended)) return false;
    const State after = after_call_.find(ended.call);
    if (after == Memo::missing) wanted_.push_back(ended.call);
    if (after == Memo::missing || after == dead) return false;
    sets_.for_each(after, [&](const Thread& reader) { readers_.push_back(reader); });
    return is_final(after);
  }

  void open_calls() {
    std::sort(waiters_.begin(), waiters_.end());
    for (auto first = waiters_.begin(); first != waiters_.end() && !rx_.exhausted();) {
      const auto last = std::upper_bound(first, waiters_.end(), *first);
      const Term call = make_call({&*first, static_cast<std::size_t>(last - first)});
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
  ThreadTerms sets_{rx_};
  ShortestText shortest_;
  std::vector<std::unique_ptr<Opening>> openings_;
  std::size_t opening_bytes_ = 0;
  Memo after_call_;
  // Scratch.
  std::vector<Thread> seeds_;
  std::vector<Term> wanted_;
  ThreadSet found_;
  std::vector<Thread> readers_;
  std::vector<Thread> kept_;
  std::vector<Waiter> waiters_;
};

}  // namespace tokendraw::detail
