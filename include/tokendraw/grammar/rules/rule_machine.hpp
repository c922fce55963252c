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
#include "tokendraw/grammar/rules/least_first.hpp"
#include "tokendraw/grammar/rules/lexeme_check.hpp"
#include "tokendraw/grammar/rules/machine.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"
#include "tokendraw/grammar/rules/shortest_text.hpp"
#include "tokendraw/grammar/rules/term_transfer.hpp"
#include "tokendraw/grammar/rules/thread_terms.hpp"

namespace tokendraw::detail {

/// An Earley parser without positions, so that places with the same future are the same state.
///
/// A state is a set of threads: what is left of a rule, and the call that it serves. A call is a
/// rule with the threads that go on when it ends. The rules that a call can begin with, at any
/// depth, all serve that one call, which is how left recursion needs no cycle. A call in last place
/// takes over its caller's threads, which is how right recursion needs no stack.
///
/// With `root ::= "(" root ")" | "x"`, the state after `(` has one thread, the body of `root`. Its
/// call holds the thread that has `")"` left, which links to the call before. A step moves each
/// lexeme by the byte, and then follows the rules that end or begin there. It costs about the
/// threads that it meets, however deep the text is. A lone regex is one thread without a call.
class RuleMachine final : public Machine {
 public:
  /// `tokens` has the class of each token symbol.
  RuleMachine(Lexemes& terms, const RuleSet& rules, std::vector<TokenClass> tokens)
      : Machine{ByteClasses{terms}},
        terms_{terms},
        rules_{rules},
        tokens_{std::move(tokens)},
        shortest_{terms, rules, tokens_},
        openings_(rules.bodies.size()) {}

  State start(std::size_t entry) override {
    return state_of({rules_.starts[entry], whole_text, no_call});
  }

  State find_step(State state, std::uint8_t byte) override {
    seeds_.clear();
    sets_.for_each(state, [&](Thread thread) {
      if (!terms_.front(thread.lexeme).bytes.contains(byte)) return;
      thread.lexeme = terms_.step(thread.lexeme, byte);
      seeds_.push_back(thread);
    });
    return close();
  }

  ByteSet find_next_bytes(State state) override {
    ByteSet bytes;
    sets_.for_each(state,
                   [&](const Thread& thread) { bytes |= terms_.front(thread.lexeme).bytes; });
    return bytes;
  }

  bool is_final(State state) override { return state != dead && terms_.value(state) != 0; }

  std::vector<Thread> threads(State state) override {
    std::vector<Thread> all;
    all.reserve(terms_.link_count(state) / 2);
    sets_.append(state, all);
    return all;
  }

  bool goes_on(const Thread& thread) override {
    return thread.rule != whole_text || terms_.facts(thread.lexeme).has_symbols;
  }

  State state_of(const Thread& thread) override {
    seeds_.assign(1, thread);
    return close();
  }

  std::vector<TokenEdge> token_edges(State state) override {
    std::vector<TokenEdge> edges;
    if (tokens_.empty()) return edges;
    sets_.for_each(state, [&](const Thread& thread) {
      for (const FirstSymbol& symbol : terms_.front(thread.lexeme).symbols) {
        if (RuleSet::is_rule(symbol.id)) continue;
        const std::size_t at = symbol.id - RuleSet::first_token;
        const State target = state_of({symbol.rest, thread.rule, thread.call});
        edges.push_back({&tokens_[at], target});
      }
    });
    return edges;
  }

  State unite(State a, State b) override {
    kept_.clear();
    sets_.append(a, kept_);
    sets_.append(b, kept_);
    return sets_.make(TermKind::items, is_final(a) || is_final(b) ? 1 : 0, kept_);
  }

  /// Dijkstra's search, from the threads out through their calls.
  bool complete(State state, Completion& completion) override {
    if (is_final(state)) return true;
    struct WayOut {
      Thread thread;
      std::size_t parent;
      Cost cost;  // up to the end of the thread's rule
    };
    std::vector<WayOut> visits(1);  // The first stands for the state itself.
    LeastFirst queue;
    std::size_t at = 0;
    const auto reach = [&](const Thread& thread) {
      const Cost cost = add_costs(visits[at].cost, shortest_.cost(thread.lexeme));
      queue.push(visits.size(), cost);
      visits.push_back({thread, at, cost});
    };
    sets_.for_each(state, reach);
    for (Memo ended; visits[at].thread.rule != whole_text;) {
      if (queue.empty() || terms_.exhausted()) return false;
      at = queue.pop();
      const Thread thread = visits[at].thread;
      if (thread.rule == whole_text || !ended.insert(Memo::key(thread.call, thread.rule))) continue;
      for_each_after(thread, reach);
    }
    std::vector<Lexeme> path;
    for (; at != 0; at = visits[at].parent) path.push_back(visits[at].thread.lexeme);
    for (; !path.empty(); path.pop_back()) {
      if (!shortest_.append(path.back(), completion)) return false;
    }
    return true;
  }

  bool is_sound(Term term) override {
    if (terms_.kind(term) != TermKind::items || terms_.value(term) > 1) return false;
    const LexemeCheck check{terms_, rules_};
    Memo places;
    for (const Term part : terms_under(terms_, {&term, 1}, 0, places)) {
      const bool is_set = terms_.kind(part) == TermKind::call || part == term;
      if (!(is_set ? is_sound_set(part, check) : check.is_sound_part(part))) return false;
    }
    return !terms_.exhausted();
  }

  [[nodiscard]] std::size_t memory() const override {
    return Machine::memory() + opening_bytes_ + shortest_.memory() + sets_.memory() +
           after_call_.memory();
  }

 private:
  /// The rule of the threads that began as one of `RuleSet::starts`, which nothing called.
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

  /// Whether a byte or a token can come first, and not only rules.
  static bool reads(const Front& front) {
    const auto is_token = [](FirstSymbol symbol) { return !RuleSet::is_rule(symbol.id); };
    return !front.bytes.empty() ||
           std::any_of(front.symbols.begin(), front.symbols.end(), is_token);
  }

  const Opening& opening(std::uint32_t called) {
    if (openings_[called]) return *openings_[called];
    Opening found;
    Memo seen;
    seen.insert(called);
    for (std::vector<std::uint32_t> pending{called}; !pending.empty() && !terms_.exhausted();) {
      const std::uint32_t rule = pending.back();
      pending.pop_back();
      const Front& front = terms_.front(rules_.bodies[rule]);
      terms_.spend(4 + 4 * front.symbols.size());
      if (reads(front)) found.readers.push_back({rules_.bodies[rule], rule, no_call});
      for (const FirstSymbol& symbol : front.symbols) {
        if (!RuleSet::is_rule(symbol.id)) continue;
        found.waiters.push_back({symbol.id, {symbol.rest, rule, no_call}});
        if (seen.insert(symbol.id)) pending.push_back(symbol.id);
      }
    }
    // Their order decides among equally short completions.
    fixed_sort<Waiter>(found.waiters);
    opening_bytes_ += 96 + (found.readers.capacity() + found.waiters.capacity()) * sizeof(Waiter);
    openings_[called] = std::make_unique<Opening>(std::move(found));
    return *openings_[called];
  }

  /// Whether the thread's rule is one that its call waits for. The call is known to be sound.
  bool serves_its_call(const Thread& thread) {
    if (thread.rule == whole_text) return thread.call == no_call;
    if (terms_.kind(thread.call) != TermKind::call) return false;
    const std::vector<Waiter>& waiters = opening(terms_.value(thread.call)).waiters;
    return ends_call(thread) ||
           std::binary_search(waiters.begin(), waiters.end(), Waiter{thread.rule, {}});
  }

  /// For a state or a call whose parts are sound.
  bool is_sound_set(Term set, const LexemeCheck& check) {
    const bool is_call = terms_.kind(set) == TermKind::call;
    if (is_call && !rules_.derives_text(terms_.value(set))) return false;
    const std::vector<Thread> all = threads(set);
    if (all.empty()) return !is_call && is_final(set);
    for (const Thread& thread : all) {
      if (terms_.exhausted() || !serves_its_call(thread) || !check.can_run(thread.lexeme))
        return false;
      if (!is_call && !reads(terms_.front(thread.lexeme))) return false;
    }
    return true;
  }

  /// Whether the thread's rule is the one called, and not one that it begins with.
  [[nodiscard]] bool ends_call(const Thread& ended) const {
    return ended.rule == terms_.value(ended.call);
  }

  /// The threads of the same call that go on when the rule of `ended` ends.
  template <std::invocable<Thread> Visit>
  void for_each_waiter(const Thread& ended, Visit visit) {
    const std::vector<Waiter>& waiters = opening(terms_.value(ended.call)).waiters;
    auto waiter = std::lower_bound(waiters.begin(), waiters.end(), Waiter{ended.rule, {}});
    for (; waiter != waiters.end() && waiter->awaited == ended.rule; ++waiter) {
      terms_.spend(2);
      visit(Thread{waiter->thread.lexeme, waiter->thread.rule, ended.call});
    }
  }

  /// Those, and the threads of the call itself if it ends too.
  template <std::invocable<Thread> Visit>
  void for_each_after(const Thread& ended, Visit visit) {
    for_each_waiter(ended, visit);
    if (ends_call(ended)) sets_.for_each(ended.call, visit);
  }

  /// The call for waiters that all await one rule. A thread with nothing left gives way to those
  /// that follow it.
  Term make_call(std::span<const Waiter> waiters) {
    const std::uint32_t called = waiters[0].awaited;
    found_.clear();
    kept_.clear();
    const auto add = [&](const Thread& thread) { found_.add(thread); };
    for (const Waiter& waiter : waiters) add(waiter.thread);
    for (std::size_t at = 0; at < found_.size() && !terms_.exhausted(); ++at) {
      const Thread thread = found_[at];
      if (thread.lexeme != Regexes::empty_text || thread.rule == whole_text) {
        kept_.push_back(thread);
      } else if (thread.rule == called && terms_.value(thread.call) == called) {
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
    while (!terms_.exhausted()) {
      found_.clear();
      if (wanted_.empty()) {
        for (const Thread& seed : seeds_) found_.add(seed);
        if (const std::optional<State> state = try_close()) return *state;
      } else if (const Term call = wanted_.back(); after_call_.find(call) != Memo::missing) {
        wanted_.pop_back();
      } else {
        sets_.for_each(call, [&](const Thread& thread) { found_.add(thread); });
        if (const std::optional<State> state = try_close()) after_call_[call] = *state;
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
    for (std::size_t at = 0; at < found_.size() && !terms_.exhausted(); ++at) {
      const Thread thread = found_[at];
      const Front& front = terms_.front(thread.lexeme);
      terms_.spend(2 + front.symbols.size());
      if (reads(front)) readers_.push_back(thread);
      for (const FirstSymbol& symbol : front.symbols) {
        if (!RuleSet::is_rule(symbol.id)) continue;
        waiters_.push_back({symbol.id, {symbol.rest, thread.rule, thread.call}});
      }
      if (terms_.is_nullable(thread.lexeme) && follow_end(thread)) may_end = true;
    }
    if (wanted_.size() > wanted_before) return std::nullopt;
    open_calls();
    if (terms_.exhausted() || (readers_.empty() && !may_end)) return dead;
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
    sets_.append(after, readers_);
    return is_final(after);
  }

  /// Makes one call for each rule that is awaited, and adds the readers of its opening.
  void open_calls() {
    fixed_sort<Waiter>(waiters_);
    for (auto first = waiters_.begin(); first != waiters_.end() && !terms_.exhausted();) {
      const auto last = std::upper_bound(first, waiters_.end(), *first);
      const Term call = make_call({&*first, static_cast<std::size_t>(last - first)});
      for (const Thread& reader : opening(first->awaited).readers) {
        terms_.spend(2);
        readers_.push_back({reader.lexeme, reader.rule, call});
      }
      first = last;
    }
  }

  Lexemes& terms_;
  const RuleSet& rules_;
  std::vector<TokenClass> tokens_;
  ThreadTerms sets_{terms_};
  ShortestText shortest_;
  std::vector<std::unique_ptr<Opening>> openings_;
  std::size_t opening_bytes_ = 0;
  Memo after_call_;  // the state once a call has ended
  // Scratch.
  std::vector<Thread> seeds_;    // the threads that `close` starts from
  std::vector<Term> wanted_;     // the calls that `after_call_` must learn first
  ThreadSet found_;              // the threads reached so far
  std::vector<Thread> readers_;  // those that can read, and so make up the state
  std::vector<Waiter> waiters_;  // those that wait for a rule
  std::vector<Thread> kept_;     // the threads of a call or a union
};

}  // namespace tokendraw::detail
