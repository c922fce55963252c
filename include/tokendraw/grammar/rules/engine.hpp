#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/base/check_limits.hpp"
#include "tokendraw/grammar/base/short_wait.hpp"
#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/limits.hpp"
#include "tokendraw/grammar/rules/automaton.hpp"
#include "tokendraw/grammar/rules/term_transfer.hpp"

// The engine for regexes, GBNF and choices, from the bottom up. `Lexemes` step regexes by bytes; a
// `Machine` makes states of them; an `Automaton` adds tokens and their masks; an `Engine` locks
// that and bounds its memory; `Lanes` give busy threads an engine each; and a `MachineParser` is
// one text's way through them.

namespace tokendraw::detail {

/// What an engine is made from: the grammar's regexes, its limits, and a way to make its machine.
class MachineSource {
 public:
  virtual ~MachineSource() = default;

  /// Fails if the grammar names a token that the vocabulary lacks.
  [[nodiscard]] virtual Result<std::unique_ptr<Machine>> make_machine(
      Lexemes& terms, const Vocabulary& vocabulary) const = 0;

  /// Sets the limits, and lets the first terms be made within them.
  Status set_limits(const GrammarLimits& given, std::size_t source_bytes) {
    limits = given;
    if (Status status = check_limits(given); !status) return status;
    if (std::cmp_greater(source_bytes, limits.source_bytes)) {
      return make_error(ErrorCode::limit_exceeded, "grammar: the source has ", source_bytes,
                        " bytes; the limit is ", limits.source_bytes);
    }
    limits.work += limits.work_per_byte * static_cast<Count>(source_bytes);
    regexes.allow_work(limits.work);
    return {};
  }

  [[nodiscard]] Error out_of_work(std::string_view task) const {
    return make_error(ErrorCode::limit_exceeded, "grammar: ", task,
                      " takes more than the work limit of ", limits.work);
  }

  Regexes regexes;  ///< Every engine starts with a copy, so these terms keep their ids.
  GrammarLimits limits;
};

/// One generation of the states and masks of a grammar over a vocabulary, shared by its matchers.
/// It only grows; once past the cap it is full, and each matcher carries its states to the next.
///
/// The terms are sound whatever fails. All else is a cache, which is dropped if a task runs out of
/// work or memory, and made again by the next.
class Engine {
 public:
  /// The team outlives the engine.
  static Result<std::shared_ptr<Engine>> make(const MachineSource& source,
                                              const Vocabulary& vocabulary, Team& team) {
    auto engine = std::make_shared<Engine>(source, team);
    if (const Status status = engine->start_afresh(vocabulary); !status) return status.error();
    engine->kept_bytes_ = engine->memory();
    return engine;
  }

  Engine(const MachineSource& source, Team& team)
      : source_{source}, team_{team}, terms_{source.regexes} {}

  [[nodiscard]] bool is_full() const { return full_.load(std::memory_order_relaxed); }

  /// Whether another thread is running a task just now.
  [[nodiscard]] bool is_busy() const { return busy_.load(std::memory_order_relaxed); }

  /// Runs a task under the lock, within `work` and what is left of the step's.
  template <std::invocable<Automaton&> Task>
  Status run(const Vocabulary& vocabulary, Count work, Work& step, Task task) {
    const std::unique_lock lock = lock_briefly(mutex_);
    return run_locked(vocabulary, work, step, task);
  }

  /// The same, but nothing is done if another thread has the lock.
  template <std::invocable<Automaton&> Task>
  std::optional<Status> run_if_idle(const Vocabulary& vocabulary, Count work, Work& step,
                                    Task task) {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock) return std::nullopt;
    return run_locked(vocabulary, work, step, task);
  }

  std::vector<std::uint32_t> export_states(std::span<const State> states, Term shared) {
    const std::unique_lock lock = lock_briefly(mutex_);
    return export_terms(terms_, states, shared);
  }

  /// What matchers bring along is no cache, so it does not count against the cap.
  std::optional<std::vector<State>> import_states(std::span<const std::uint32_t> words, Term shared,
                                                  std::size_t history_bytes) {
    const std::unique_lock lock = lock_briefly(mutex_);
    const std::size_t before = memory();
    const Term first_new = terms_.size();
    // A state from outside may bring a set that the machine's classes of bytes do not know.
    const OnExit check{[&] {
      for (Term term = first_new; term < terms_.size(); ++term) {
        if (terms_.kind(term) == TermKind::chars) automaton_.reset();
      }
    }};
    auto states = import_terms(terms_, words, shared);
    terms_.facts(terms_.size() - 1);  // Gathers them all now, so that they count as kept.
    kept_bytes_ += memory() - before;
    kept_bytes_ = (std::max)(kept_bytes_, history_bytes);
    return states;
  }

 private:
  template <std::invocable<Automaton&> Task>
  Status run_locked(const Vocabulary& vocabulary, Count work, Work& step, Task& task) {
    if (step.exhausted()) return step.status();
    busy_.store(true, std::memory_order_relaxed);
    const OnExit done{[&] { busy_.store(false, std::memory_order_relaxed); }};
    if (!automaton_) start_afresh(vocabulary).value();
    // Held here for the task, so that an exception takes the half-written caches with it.
    std::unique_ptr<Automaton> automaton = std::move(automaton_);
    terms_.allow_work(work, step);
    const Count lent = step.left();
    task(*automaton);
    automaton_.swap(automaton);
    // The terms spent from a copy of the meter, and a task's callbacks from the meter itself.
    step.spend(lent - terms_.step_work().left());
    return finish_task(step);
  }

  Status start_afresh(const Vocabulary& vocabulary) {
    terms_.forget();
    Result<std::unique_ptr<Machine>> machine = source_.make_machine(terms_, vocabulary);
    if (!machine) return machine.error();
    automaton_ = std::make_unique<Automaton>(terms_, std::move(*machine), vocabulary, team_);
    return {};
  }

  Status finish_task(const Work& step) {
    const std::uint64_t cap = 2 * std::uint64_t{kept_bytes_} + team_.bytes_for_each();
    if (terms_.exhausted() || (!is_full() && memory() > cap)) retire();
    if (terms_.term_work().exhausted()) return source_.out_of_work("this step");
    return step.status();
  }

  /// Keeps only the terms, for matchers that have yet to move on. All else is large, and wrong if
  /// the work ran out; a term never is.
  void retire() {
    full_.store(true, std::memory_order_relaxed);
    automaton_.reset();
    terms_.forget();
  }

  [[nodiscard]] std::size_t memory() const {
    return terms_.memory() + (automaton_ ? automaton_->memory() : 0);
  }

  const MachineSource& source_;
  Team& team_;
  std::mutex mutex_;
  Lexemes terms_;
  std::unique_ptr<Automaton> automaton_;  // null once dropped
  std::size_t kept_bytes_ = 0;            // what the next generation would need again
  std::atomic<bool> full_ = false;
  std::atomic<bool> busy_ = false;
};

}  // namespace tokendraw::detail
