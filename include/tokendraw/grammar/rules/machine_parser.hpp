#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/rules/engine.hpp"
#include "tokendraw/simd/compiler.hpp"

namespace tokendraw::detail {

/// A language that a `Machine` reads. It keeps its newest engine for each living vocabulary and
/// lane. Matchers start in lane 0, and move on to another when they keep finding theirs busy.
class MachineLanguage : public Language, public MachineSource {
 public:
  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const final {
    return start_at(0, vocabulary);
  }

  /// From one of the machine's entries.
  [[nodiscard]] inline Result<std::unique_ptr<Parser>> start_at(std::size_t entry,
                                                                const Vocabulary& vocabulary) const;

  Result<std::shared_ptr<Engine>> newest_engine(const Vocabulary& vocabulary,
                                                std::size_t lane = 0) const {
    const std::weak_ptr<const void> identity = VocabularyAccess::identity(vocabulary);
    const std::lock_guard lock{mutex_};
    std::erase_if(engines_, [](const KeptEngine& kept) {
      return kept.vocabulary.expired() || kept.engine->is_full();
    });
    for (const KeptEngine& kept : engines_) {
      const bool differs =
          kept.vocabulary.owner_before(identity) || identity.owner_before(kept.vocabulary);
      if (!differs && kept.lane == lane) return kept.engine;
    }
    Result<std::shared_ptr<Engine>> made = Engine::make(*this, vocabulary);
    if (made) engines_.push_back({identity, *made, lane});
    if (made && lane >= lanes) lanes = lane + 1;
    return made;
  }

  /// The first lane after `busy` that is idle, or else a new one. `busy` if there is neither.
  std::size_t idle_lane(std::size_t busy) const {
    const std::lock_guard lock{mutex_};
    for (std::size_t step = 1; step < lanes; ++step) {
      const std::size_t lane = (busy + step) % lanes;
      const auto is_at_work = [lane](const KeptEngine& kept) {
        return kept.lane == lane && kept.engine->is_busy();
      };
      if (std::none_of(engines_.begin(), engines_.end(), is_at_work)) return lane;
    }
    return lanes < most_lanes ? lanes.load() : busy;
  }

 private:
  struct KeptEngine {
    std::weak_ptr<const void> vocabulary;
    std::shared_ptr<Engine> engine;
    std::size_t lane = 0;
  };

  static constexpr std::size_t most_lanes = 8;

  mutable std::mutex mutex_;
  mutable std::vector<KeptEngine> engines_;
};

/// Follows a text through a machine. A place is one state id, so undoing and forking are free.
///
/// When its engine is full, it carries its states to the next. Carrying all would cost as much as
/// the text is long, so it takes only the recent ones and a checkpoint now and then. A rollback to
/// any other replays the tokens from the checkpoint before it.
class MachineParser final : public Parser {
 public:
  MachineParser(const MachineLanguage& source, std::shared_ptr<Engine> engine,
                Vocabulary vocabulary)
      : Parser{Work{source.limits.step_work}},
        source_{&source},
        engine_{std::move(engine)},
        vocabulary_{std::move(vocabulary)} {}

  Status begin(std::size_t entry) {
    MachineStep first;
    Status status = engine_->run(vocabulary_, work(), step_work(), [&](Automaton& automaton) {
      first.state = automaton.machine().start(entry);
      first.is_final = automaton.machine().is_final(first.state);
    });
    steps_.assign(1, first);
    return status;
  }

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<MachineParser>(*this);
  }

  Result<bool> push(Token token, std::string_view bytes) override {
    MachineStep next{.token = token};
    const Status status = run([&](Automaton& automaton, State state) {
      next.state = automaton.after(state, token, bytes);
      next.is_final = automaton.machine().is_final(next.state);
    });
    if (!status) return status.error();
    if (next.state != dead) steps_.push_back(next);
    return next.state != dead;
  }

  void pop(Count steps) override { steps_.resize(steps_.size() - static_cast<std::size_t>(steps)); }

  /// If the oldest place was left behind, the steps from which it can be reached again stay.
  void forget(Count steps) override {
    oldest_ += static_cast<std::size_t>(steps);
    const std::size_t unneeded = last_known(oldest_);
    steps_.erase(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(unneeded));
    oldest_ -= unneeded;
  }

  void reserve(Count steps) override {
    steps_.reserve(oldest_ + static_cast<std::size_t>(steps) + 1);
  }

  [[nodiscard]] bool is_complete() override { return steps_.back().is_final; }

  Status fill_mask(std::span<std::uint32_t> words) override {
    return run([&](Automaton& automaton, State state) { automaton.masks().fill(state, words); });
  }

  Result<ByteSet> next_bytes() override {
    return ask<ByteSet>(
        [](Automaton& automaton, State state) { return automaton.next_bytes(state); });
  }

  Result<bool> complete(Completion& completion) override {
    return ask<bool>([&](Automaton& automaton, State state) {
      return automaton.machine().complete(state, completion);
    });
  }

  Result<Count> completion_bound() override {
    return ask<Count>(
        [](Automaton& automaton, State state) { return automaton.completion_bound(state); });
  }

  Status group_tokens(TokenGroups& groups) override {
    return run([&](Automaton& automaton, State state) { automaton.masks().group(state, groups); });
  }

  std::optional<std::uint64_t> place_key() override {
    const Result<std::uint64_t> key = ask<std::uint64_t>(
        [](Automaton& automaton, State state) { return automaton.key_of(state); });
    return key ? std::optional{*key} : std::nullopt;
  }

  Result<std::string> oldest_place() override {
    recall(oldest_);
    StateWriter out;
    const State oldest = steps_[oldest_].state;
    for (const std::uint32_t word : engine_->export_states({&oldest, 1}, 0)) out.write_count(word);
    return text_of(out.bytes());
  }

  /// The state is tried in an engine of its own, so that a bad one never meets other matchers.
  Status resume(std::string_view place) override {
    std::vector<std::uint32_t> words;
    StateReader in{bytes_of_text(place)};
    while (in.ok() && !in.at_end()) {
      words.push_back(static_cast<std::uint32_t>(in.read_count(~std::uint32_t{0})));
    }
    if (!in.ok()) return damaged_matcher();
    engine_ = Engine::make(*source_, vocabulary_).value();
    const auto states = engine_->import_states(words, 0, 0);
    if (!states || states->size() != 1) return damaged_matcher();

    MachineStep first{.state = states->front()};
    bool is_sound = false;
    // A deep text took many steps to build its state, so the work allowed grows with the size.
    constexpr Count work_per_word = 256;
    const Count rounds = 4 + work_per_word * std::ssize(words) / work();
    Work unlimited_work;
    const auto check = [&](Automaton& automaton) {
      is_sound = automaton.machine().is_sound(first.state);
      first.is_final = is_sound && automaton.machine().is_final(first.state);
    };
    const Status status = engine_->run(vocabulary_, rounds * work(), unlimited_work, check);
    if (!status || !is_sound) return damaged_matcher();
    steps_.assign(1, first);
    move_to_newest_engine();
    return {};
  }

 private:
  /// A state that was left behind in an old engine, and can be reached again from an earlier one.
  static constexpr State left_behind = ~State{0};
  static constexpr std::size_t checkpoint_gap = 64;
  /// Phases and budgets look ahead by fewer tokens than this, and then step back.
  static constexpr int recent_tokens = 8;

  /// A token that was taken, and the state after it.
  struct MachineStep {
    State state = dead;
    Token token = no_token;
    bool is_final = false;
  };

  [[nodiscard]] Count work() const { return source_->limits.work; }

  /// Runs a task on the present state, in an engine that is not full.
  template <std::invocable<Automaton&, State> Task>
  Status run(Task task) {
    if (steps_.back().state == left_behind) recall(steps_.size() - 1);
    if (engine_->is_busy()) avoid_waiting();
    if (engine_->is_full()) move_to_newest_engine();
    const State state = steps_.back().state;
    step_work().spend(2);
    return engine_->run(vocabulary_, work(), step_work(),
                        [&](Automaton& automaton) { task(automaton, state); });
  }

  template <class Answer, std::invocable<Automaton&, State> Question>
  Result<Answer> ask(Question question) {
    Answer answer{};
    const Status status =
        run([&](Automaton& automaton, State state) { answer = question(automaton, state); });
    if (!status) return status.error();
    return answer;
  }

  [[nodiscard]] std::size_t last_known(std::size_t index) const {
    while (steps_[index].state == left_behind) --index;
    return index;
  }

  /// Finds again the state at `index`, if it was left behind. These steps were each taken within
  /// the work limit once, so they get as much as they need.
  void recall(std::size_t index) {
    std::size_t at = last_known(index);
    if (at == index) return;
    const auto replay = [&](Automaton& automaton) {
      for (; at < index; ++at) {
        MachineStep& next = steps_[at + 1];
        next.state = automaton.after(steps_[at].state, next.token, vocabulary_.bytes(next.token));
      }
    };
    Work unlimited_work;
    engine_->run(vocabulary_, Work::unlimited, unlimited_work, replay).value();
  }

  /// A move costs more the longer the text is, so a long one waits more often first.
  TOKENDRAW_NOINLINE void avoid_waiting() {
    if (++waits_ <= steps_.size() / checkpoint_gap) return;
    waits_ = 0;
    const std::size_t lane = source_->idle_lane(lane_);
    if (std::exchange(lane_, lane) != lane) move_to_newest_engine();
  }

  /// Out of line, since it is rare and every step asks whether it is due.
  TOKENDRAW_NOINLINE void move_to_newest_engine() {
    std::vector<State> kept;
    std::size_t gap = checkpoint_gap;  // Steps since the last that was kept.
    // A step of bare bytes cannot be replayed, since its bytes are not remembered.
    const auto has_token = [](const MachineStep& step) { return step.token != no_token; };
    auto tokens_after = std::count_if(steps_.begin(), steps_.end(), has_token);
    for (MachineStep& step : steps_) {
      if (has_token(step)) --tokens_after;
      ++gap;
      const bool needed = gap > checkpoint_gap || !has_token(step) || tokens_after < recent_tokens;
      if (!needed) step.state = left_behind;
      if (step.state == left_behind) continue;
      kept.push_back(step.state);
      gap = 0;
    }
    const Term shared = source_->regexes.size();
    const std::vector<std::uint32_t> words = engine_->export_states(kept, shared);
    std::shared_ptr<Engine> newest = source_->newest_engine(vocabulary_, lane_).value();
    kept = newest->import_states(words, shared, steps_.size() * sizeof(MachineStep)).value();
    engine_ = std::move(newest);
    auto state = kept.begin();
    for (MachineStep& step : steps_) {
      if (step.state != left_behind) step.state = *state++;
    }
  }

  const MachineLanguage* source_;
  std::shared_ptr<Engine> engine_;
  Vocabulary vocabulary_;
  std::vector<MachineStep> steps_;
  std::size_t lane_ = 0;
  std::size_t waits_ = 0;   // since it last looked for another lane
  std::size_t oldest_ = 0;  // the index of the oldest place that is not forgotten
};

inline Result<std::unique_ptr<Parser>> MachineLanguage::start_at(
    std::size_t entry, const Vocabulary& vocabulary) const {
  Result<std::shared_ptr<Engine>> engine = newest_engine(vocabulary);
  if (!engine) return engine.error();
  auto parser = std::make_unique<MachineParser>(*this, std::move(*engine), vocabulary);
  if (const Status status = parser->begin(entry); !status) return status.error();
  return std::unique_ptr<Parser>{std::move(parser)};
}

}  // namespace tokendraw::detail
