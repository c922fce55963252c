#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/grammar/rules/engine.hpp"
#include "tokendraw/simd/compiler.hpp"

namespace tokendraw::detail {

/// Follows a text through a machine. A place is one state id, so undoing and forking are free.
class MachineParser final : public Parser {
 public:
  MachineParser(const MachineSource& source, EnginePool& pool, std::shared_ptr<Engine> engine,
                Vocabulary vocabulary)
      : Parser{Work{source.limits.step_work}},
        source_{&source},
        pool_{&pool},
        engine_{std::move(engine)},
        vocabulary_{std::move(vocabulary)} {}

  Status begin() {
    Step first;
    Status status = engine_->run(vocabulary_, work(), step_work(), [&](Engine::Access& access) {
      first.state = access.machine->start();
      first.is_final = first.state != dead && access.machine->is_final(first.state);
    });
    steps_.assign(1, first);
    return status;
  }

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<MachineParser>(*this);
  }

  Result<bool> push(Token token, std::string_view bytes) override {
    Step next{.token = token};
    const Status status = run([&](Engine::Access& access, State state) {
      next.state = access.after(state, token, bytes);
      next.is_final = next.state != dead && access.machine->is_final(next.state);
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
    return run([&](Engine::Access& access, State state) { access.masks.fill(state, words); });
  }

  Result<ByteSet> next_bytes() override {
    return ask<ByteSet>([&](Engine::Access& access, State state) {
      ByteSet bytes = access.transitions.next_bytes(state);
      if (!access.machine->token_edges(state).empty()) bytes.add_range(0, 255);
      return bytes;
    });
  }

  Result<bool> complete(Completion& completion) override {
    return ask<bool>([&](Engine::Access& access, State state) {
      return access.machine->complete(state, completion);
    });
  }

  Result<Count> completion_bound() override {
    return ask<Count>([&](Engine::Access& access, State state) -> Count {
      if (access.completion_bounds.find(state) == Memo::missing) {
        LongestCompletion longest{TokenIndex::of(vocabulary_), access.terms};
        access.masks.group(state, longest);
        access.completion_bounds.set(state, static_cast<std::uint32_t>(longest.size));
      }
      const std::uint32_t bound = access.completion_bounds.find(state);
      return bound > Completion::max_bytes ? unknown_size : bound;
    });
  }

  Status group_tokens(TokenGroups& groups) override {
    return run([&](Engine::Access& access, State state) { access.masks.group(state, groups); });
  }

  Result<std::string> oldest_place() override {
    recall(oldest_);
    StateWriter out;
    for (const std::uint32_t word : engine_->export_states({&steps_[oldest_].state, 1}, 0))
      out.write_count(word);
    return text_of(out.bytes());
  }

  /// The state is tried in an engine of its own, so that a bad one never meets other matchers.
  Status resume(std::string_view place) override {
    std::vector<std::uint32_t> words;
    StateReader in{bytes_of_text(place)};
    while (in.ok() && !in.at_end())
      words.push_back(static_cast<std::uint32_t>(in.read_count(~std::uint32_t{0})));
    if (!in.ok()) return damaged_matcher();
    engine_ = Engine::make(*source_, vocabulary_).value();
    const auto states = engine_->import_states(words, 0, 0);
    if (!states || states->size() != 1) return damaged_matcher();

    Step first{.state = states->front()};
    bool is_sound = false;
    // A deep text took many steps to build its state, so the work allowed grows with the size.
    constexpr Count work_per_word = 256;
    const Count rounds = 4 + work_per_word * std::ssize(words) / work();
    Work unlimited_work;
    const Status status =
        engine_->run(vocabulary_, rounds * work(), unlimited_work, [&](Engine::Access& access) {
          is_sound = access.machine->is_sound(first.state);
          first.is_final = is_sound && access.machine->is_final(first.state);
        });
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

  struct Step {
    State state = dead;
    Token token = no_token;
    bool is_final = false;
  };

  struct LongestCompletion final : TokenGroups {
    LongestCompletion(const TokenIndex& tokens, Terms& terms) : index{tokens}, meter{terms} {}

    void add_mask(std::span<const std::uint32_t> /*words*/, const Completion& next) override {
      add(next);
    }
    void add_list(std::span<const Token> /*tokens*/, const Completion& next) override { add(next); }

    void add(const Completion& next) {
      if (next.size() <= size) return;
      const auto tokens = spell(index, next, unknown_size, meter.step_work());
      size = std::max(size, tokens ? tokens->size() : Completion::max_bytes + 1);
    }

    const TokenIndex& index;
    Terms& meter;
    std::size_t size = 0;
  };

  [[nodiscard]] Count work() const { return source_->limits.work; }

  template <std::invocable<Engine::Access&, State> Task>
  Status run(Task task) {
    if (steps_.back().state == left_behind) recall(steps_.size() - 1);
    if (engine_->is_full()) move_to_newest_engine();
    const State state = steps_.back().state;
    step_work().spend(2);
    return engine_->run(vocabulary_, work(), step_work(),
                        [&](Engine::Access& access) { task(access, state); });
  }

  template <class Answer, std::invocable<Engine::Access&, State> Question>
  Result<Answer> ask(Question question) {
    Answer answer{};
    const Status status =
        run([&](Engine::Access& access, State state) { answer = question(access, state); });
    if (!status) return status.error();
    return answer;
  }

  [[nodiscard]] std::size_t last_known(std::size_t index) const {
    while (steps_[index].state == left_behind) --index;
    return index;
  }

  /// These steps were each taken within the work limit once, so they get as much as they need.
  void recall(std::size_t index) {
    std::size_t at = last_known(index);
    if (at == index) return;
    const auto replay = [&](Engine::Access& access) {
      for (; at < index; ++at) {
        Step& next = steps_[at + 1];
        next.state = access.after(steps_[at].state, next.token, vocabulary_.bytes(next.token));
      }
    };
    Work unlimited_work;
    engine_->run(vocabulary_, unlimited_work.left(), unlimited_work, replay).value();
  }

  TOKENDRAW_NOINLINE void move_to_newest_engine() {
    std::vector<State> kept;
    std::size_t gap = checkpoint_gap;
    const auto has_token = [](const Step& step) { return step.token != no_token; };
    auto tokens_after = std::count_if(steps_.begin(), steps_.end(), has_token);
    for (Step& step : steps_) {
      if (has_token(step)) --tokens_after;
      const bool needed =
          ++gap > checkpoint_gap || !has_token(step) || tokens_after < recent_tokens;
      if (!needed) step.state = left_behind;
      if (step.state == left_behind) continue;
      kept.push_back(step.state);
      gap = 0;
    }
    const Term shared = source_->regexes.size();
    const std::vector<std::uint32_t> words = engine_->export_states(kept, shared);
    std::shared_ptr<Engine> newest = pool_->newest(*source_, vocabulary_).value();
    kept = newest->import_states(words, shared, steps_.size() * sizeof(Step)).value();
    engine_ = std::move(newest);
    auto state = kept.begin();
    for (Step& step : steps_) {
      if (step.state != left_behind) step.state = *state++;
    }
  }

  const MachineSource* source_;
  EnginePool* pool_;
  std::shared_ptr<Engine> engine_;
  Vocabulary vocabulary_;
  std::vector<Step> steps_;
  std::size_t oldest_ = 0;  // the index of the oldest place that is not forgotten
};

/// A language that a `Machine` reads.
class MachineLanguage : public Language, public MachineSource {
 public:
  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const final {
    Result<std::shared_ptr<Engine>> engine = pool_.newest(*this, vocabulary);
    if (!engine) return engine.error();
    auto parser = std::make_unique<MachineParser>(*this, pool_, std::move(*engine), vocabulary);
    if (const Status status = parser->begin(); !status) return status.error();
    return std::unique_ptr<Parser>{std::move(parser)};
  }

 private:
  mutable EnginePool pool_;
};

}  // namespace tokendraw::detail
