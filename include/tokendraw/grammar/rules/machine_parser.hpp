#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/per_vocabulary.hpp"
#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/rules/lanes.hpp"
#include "tokendraw/simd/compiler.hpp"

namespace tokendraw::detail {

/// A language that a `Machine` reads.
class MachineLanguage : public Language, public MachineSource {
 public:
  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const final {
    return start_at(0, vocabulary);
  }

  /// From one of the machine's entries.
  [[nodiscard]] inline Result<std::unique_ptr<Parser>> start_at(std::size_t entry,
                                                                const Vocabulary& vocabulary) const;

 private:
  mutable PerVocabulary<Lanes> lanes_;
};

/// Follows a text through a machine. A place is one state id, so undoing and forking are free.
///
/// When its engine is full, it carries its states to the next. Carrying all would cost as much as
/// the text is long, so it takes only the recent ones and a checkpoint now and then. A rollback to
/// any other replays the tokens from the checkpoint before it.
class MachineParser final : public Parser {
 public:
  MachineParser(const MachineLanguage& source, Lanes& lanes, Vocabulary vocabulary)
      : Parser{Work{source.limits.step_work}},
        source_{&source},
        lanes_{&lanes},
        vocabulary_{std::move(vocabulary)} {}

  Status begin(std::size_t entry) {
    entry_ = entry;
    lane_ = lanes_->home_or(0);
    Result<std::shared_ptr<Engine>> engine = lanes_->newest_engine(lane_, vocabulary_);
    if (!engine) return engine.error();
    engine_ = std::move(*engine);
    MachineStep& first = steps_.emplace_back();
    const auto start = [&](Automaton& automaton) {
      first.state = automaton.start(entry);
      first.is_final = automaton.machine().is_final(first.state);
    };
    if (auto status = engine_->run_if_idle(vocabulary_, work(), step_work(), start))
      return std::move(*status);
    lane_ = lanes_->move_from(lane_);
    engine_ = lanes_->newest_engine(lane_, vocabulary_).value();
    return engine_->run(vocabulary_, work(), step_work(), start);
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
    if (unneeded > 0) entry_.reset();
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
    return run([&](Automaton& automaton, State state) { automaton.groups().group(state, groups); });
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
    entry_.reset();
    engine_ = Engine::make(*source_, vocabulary_, lanes_->team()).value();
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
    carry_states_to(lane_);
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

  /// A step of bare bytes cannot be replayed, since its bytes are not remembered.
  static bool has_token(const MachineStep& step) { return step.token != no_token; }

  [[nodiscard]] Count work() const { return source_->limits.work; }

  /// Runs a task on the present state, in an engine that is not full.
  template <std::invocable<Automaton&, State> Task>
  Status run(Task task) {
    if (steps_.size() == 1) go_home();
    step_work().spend(2);
    const auto on_state = [&](Automaton& automaton) { task(automaton, steps_.back().state); };
    make_ready();
    if (auto status = engine_->run_if_idle(vocabulary_, work(), step_work(), on_state))
      return std::move(*status);
    avoid_waiting();
    make_ready();
    return engine_->run(vocabulary_, work(), step_work(), on_state);
  }

  void make_ready() {
    if (steps_.back().state == left_behind) recall(steps_.size() - 1);
    if (engine_->is_full()) carry_states_to(lane_);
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

  /// A new text may have been made or copied in another thread's lane.
  TOKENDRAW_NOINLINE void go_home() {
    if (const std::size_t home = lanes_->home_or(lane_); entry_ && home != lane_) retrace_in(home);
  }

  /// A move costs more the longer the text is, so a long one waits more often first.
  TOKENDRAW_NOINLINE void avoid_waiting() {
    if (++waits_ <= steps_.size() / checkpoint_gap) return;
    waits_ = 0;
    const std::size_t lane = lanes_->move_from(lane_);
    if (lane == lane_) return;
    const bool can_retrace = entry_ && steps_.size() <= checkpoint_gap &&
                             std::all_of(steps_.begin() + 1, steps_.end(), has_token);
    can_retrace ? retrace_in(lane) : carry_states_to(lane);
  }

  /// Starts again in another lane, which needs nothing of the busy engine. `recall` does the rest.
  void retrace_in(std::size_t lane) {
    std::shared_ptr<Engine> newest = lanes_->newest_engine(lane, vocabulary_).value();
    State first = dead;
    Work unlimited_work;
    const auto start = [&](Automaton& automaton) { first = automaton.start(*entry_); };
    newest->run(vocabulary_, Work::unlimited, unlimited_work, start).value();
    engine_ = std::move(newest);
    lane_ = lane;
    for (MachineStep& step : steps_) step.state = left_behind;
    steps_[0].state = first;
  }

  /// To the lane's newest engine. Out of line, since it is rare and every step asks if it is due.
  TOKENDRAW_NOINLINE void carry_states_to(std::size_t lane) {
    std::vector<State> kept;
    std::size_t gap = checkpoint_gap;  // Steps since the last that was kept.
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
    std::shared_ptr<Engine> newest = lanes_->newest_engine(lane, vocabulary_).value();
    kept = newest->import_states(words, shared, steps_.size() * sizeof(MachineStep)).value();
    engine_ = std::move(newest);
    lane_ = lane;
    auto state = kept.begin();
    for (MachineStep& step : steps_) {
      if (step.state != left_behind) step.state = *state++;
    }
  }

  const MachineLanguage* source_;
  Lanes* lanes_;
  std::shared_ptr<Engine> engine_;
  Vocabulary vocabulary_;
  std::vector<MachineStep> steps_;
  std::optional<std::size_t> entry_;  // while the first of the steps is its start
  std::size_t lane_ = 0;
  std::size_t waits_ = 0;   // since it last looked for another lane
  std::size_t oldest_ = 0;  // the index of the oldest place that is not forgotten
};

inline Result<std::unique_ptr<Parser>> MachineLanguage::start_at(
    std::size_t entry, const Vocabulary& vocabulary) const {
  const auto make = [&]() -> Result<std::shared_ptr<Lanes>> {
    return std::make_shared<Lanes>(*this);
  };
  auto parser =
      std::make_unique<MachineParser>(*this, *lanes_.get(vocabulary, make).value(), vocabulary);
  if (const Status status = parser->begin(entry); !status) return status.error();
  return std::unique_ptr<Parser>{std::move(parser)};
}

}  // namespace tokendraw::detail
