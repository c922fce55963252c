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
#include "tokendraw/grammar/base/check_limits.hpp"
#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/limits.hpp"
#include "tokendraw/grammar/rules/machine.hpp"
#include "tokendraw/grammar/rules/state_masks.hpp"
#include "tokendraw/grammar/rules/term_transfer.hpp"
#include "tokendraw/simd/compiler.hpp"

namespace tokendraw::detail {

/// What an engine is made from.
class MachineSource {
 public:
  virtual ~MachineSource() = default;

  /// Fails if the grammar names a token that the vocabulary lacks.
  [[nodiscard]] virtual Result<std::unique_ptr<Machine>> make_machine(
      Lexemes& lexemes, const Vocabulary& vocabulary) const = 0;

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
  /// The automaton, for as long as `Engine::run` holds the lock.
  struct Access {
    Access(Lexemes& store, std::unique_ptr<Machine> made, const Vocabulary& vocabulary)
        : terms{store},
          machine{std::move(made)},
          transitions{*machine},
          masks{store, *machine, transitions, vocabulary} {}

    State after(State state, Token token, std::string_view bytes) {
      State next = bytes.empty() ? dead : state;
      for (const char byte : bytes) next = transitions.step(next, static_cast<std::uint8_t>(byte));
      if (token == no_token) return next;
      for (const TokenEdge& edge : machine->token_edges(state)) {
        const bool taken =
            edge.negated ? edge.token != token && !bytes.empty() : edge.token == token;
        if (taken) next = next == dead ? edge.target : machine->unite(next, edge.target);
      }
      return next;
    }

    Terms& terms;
    std::unique_ptr<Machine> machine;
    Transitions transitions;
    StateMasks masks;
    Memo completion_bounds;
  };

  static Result<std::shared_ptr<Engine>> make(const MachineSource& source,
                                              const Vocabulary& vocabulary) {
    auto engine = std::make_shared<Engine>(source);
    if (const Status status = engine->start_afresh(vocabulary); !status) return status.error();
    engine->kept_ = engine->memory();
    return engine;
  }

  explicit Engine(const MachineSource& source) : source_{source}, lexemes_{source.regexes} {}

  [[nodiscard]] bool is_full() const { return full_.load(std::memory_order_relaxed); }

  /// Runs a task under the lock, within `work` and what is left of the step's.
  template <std::invocable<Access&> Task>
  Status run(const Vocabulary& vocabulary, Count work, Work& step, Task task) {
    if (step.exhausted()) return step.status();
    const std::lock_guard lock{mutex_};
    if (!access_) start_afresh(vocabulary).value();
    // Held here for the task, so that an exception takes the half-written caches with it.
    std::unique_ptr<Access> access = std::move(access_);
    lexemes_.allow_work(work, step);
    task(*access);
    step = lexemes_.step_work();
    access_ = std::move(access);
    const std::uint64_t cap =
        2 * std::uint64_t{kept_} + static_cast<std::uint64_t>(source_.limits.cache_bytes);
    if (lexemes_.exhausted() || (!is_full() && memory() > cap)) retire();
    if (lexemes_.term_work().exhausted()) return source_.out_of_work("this step");
    return step.status();
  }

  std::vector<std::uint32_t> export_states(std::span<const State> states, Term shared) {
    const std::lock_guard lock{mutex_};
    return export_terms(lexemes_, states, shared);
  }

  /// What matchers bring along is no cache, so it does not count against the cap.
  std::optional<std::vector<State>> import_states(std::span<const std::uint32_t> words, Term shared,
                                                  std::size_t history_bytes) {
    const std::lock_guard lock{mutex_};
    const std::size_t before = memory();
    auto states = import_terms(lexemes_, words, shared);
    lexemes_.facts(lexemes_.size() - 1);  // Gathers them all now, so that they count as kept.
    kept_ += memory() - before;
    kept_ = std::max(kept_, history_bytes);
    return states;
  }

 private:
  Status start_afresh(const Vocabulary& vocabulary) {
    lexemes_.forget();
    Result<std::unique_ptr<Machine>> machine = source_.make_machine(lexemes_, vocabulary);
    if (!machine) return machine.error();
    access_ = std::make_unique<Access>(lexemes_, std::move(*machine), vocabulary);
    return {};
  }

  /// Keeps only the terms, for matchers that have yet to move on. All else is large, and wrong if
  /// the work ran out; a term never is.
  TOKENDRAW_COLD void retire() {
    full_.store(true, std::memory_order_relaxed);
    access_.reset();
    lexemes_.forget();
  }

  [[nodiscard]] std::size_t memory() const {
    if (!access_) return lexemes_.lexeme_memory();
    return lexemes_.lexeme_memory() + access_->machine->memory() + access_->transitions.memory() +
           access_->masks.memory() + access_->completion_bounds.memory();
  }

  const MachineSource& source_;
  std::mutex mutex_;
  Lexemes lexemes_;
  std::unique_ptr<Access> access_;  // null once dropped
  std::size_t kept_ = 0;            // bytes that the next generation would need again
  std::atomic<bool> full_ = false;
};

/// The newest engine of one grammar for each vocabulary that is still alive.
class EnginePool {
 public:
  Result<std::shared_ptr<Engine>> newest(const MachineSource& source,
                                         const Vocabulary& vocabulary) {
    const std::weak_ptr<const void> identity = VocabularyAccess::identity(vocabulary);
    const std::lock_guard lock{mutex_};
    std::erase_if(entries_, [](const Entry& entry) {
      return entry.vocabulary.expired() || entry.engine->is_full();
    });
    for (const Entry& entry : entries_) {
      if (!entry.vocabulary.owner_before(identity) && !identity.owner_before(entry.vocabulary)) {
        return entry.engine;
      }
    }
    Result<std::shared_ptr<Engine>> made = Engine::make(source, vocabulary);
    if (made) entries_.push_back({identity, *made});
    return made;
  }

 private:
  struct Entry {
    std::weak_ptr<const void> vocabulary;
    std::shared_ptr<Engine> engine;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace tokendraw::detail
