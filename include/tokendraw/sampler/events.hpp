#pragma once

// What can happen to a stage. Each event calls a stage's member if it has one; a group of stages
// only passes events on. So a new hook is one struct here, and no group can forget it.

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/core/two_phase.hpp"

namespace tokendraw::detail {

/// The base of a stage that is made of others. `each_stage(group, event)` sends to them in order.
struct StageGroup {};

template <class S, class Event>
requires Stage<std::remove_const_t<S>>
void send(S& stage, const Event& event) {
  if constexpr (std::derived_from<S, StageGroup>) {
    each_stage(stage, event);
  } else {
    event(stage);
  }
}

template <Stage S>
std::string_view name_of(const S& stage) {
  if constexpr (requires { std::string_view{stage.name}; }) {
    return stage.name;
  } else if constexpr (
      requires {
        { stage.name() } -> std::same_as<std::string_view>;
      } ||
      requires {
        { stage.name() } -> std::same_as<const char*>;
      }) {
    return stage.name();
  } else {
    return "custom";
  }
}

/// One address for each type, so that stages are found without RTTI. Not constant, since a linker
/// may merge equal constants.
template <class T>
inline char type_tag = 0;

/// A single stage with its type erased, for `find`, `describe` and `explain`.
struct StageView {
  const void* stage;
  const void* type;
  std::string_view name;
  void (*describe)(const void* stage, Description&);
  void (*mask)(const void* stage, Candidates&);   ///< Null if it has none.
  void (*apply)(const void* stage, Candidates&);  ///< Null if it has none.
};

/// One call that a step makes: a stage's `mask` or its `apply`.
struct StageCall {
  /// Such as "top_k(k=40)". Of a stage that both masks and applies, the first part is "name.mask".
  [[nodiscard]] std::string describe() const {
    if (masks && view.apply != nullptr) return concat(view.name, ".mask");
    Description parameters;
    view.describe(view.stage, parameters);
    return parameters.text().empty() ? std::string{view.name}
                                     : concat(view.name, "(", parameters.text(), ")");
  }

  StageView view;
  bool masks;
};

/// A change reaches the stages in two rounds: first those where it may throw, as in a user's stage,
/// then those where it cannot. So a failure has touched none of the second.
enum class Round { fallible, certain };

template <class S>
inline constexpr Round round_of = is_two_phase<S> ? Round::certain : Round::fallible;

/// Why the stages do not take a token.
struct Refusal {
  std::string_view refuser{};    ///< The name of a stage that forbids it.
  std::optional<Error> error{};  ///< A stage could not tell.

  template <Stage S>
  void hear(const S& stage, const Result<bool>& allowed) {
    if (!allowed) {
      error = allowed.error();
    } else if (!*allowed) {
      refuser = name_of(stage);
    }
  }
};

/// A copy of a stage, which has read its part of a saved state.
struct RestoredStage {
  void* stage;
  StateReader part;  ///< Where that part begins.
};

namespace event {

struct Mask {
  Candidates& candidates;

  template <Stage S>
  void operator()(const S& stage) const {
    if constexpr (Masks<S>) {
      step_of(candidates).pool.stage = name_of(stage);
      if (candidates.ok()) stage.mask(candidates);
    }
  }
};

struct Apply {
  Candidates& candidates;

  template <Stage S>
  void operator()(const S& stage) const {
    if constexpr (Applies<S>) {
      step_of(candidates).pool.stage = name_of(stage);
      if (candidates.ok()) stage.apply(candidates);
    }
  }
};

struct Visit {
  FunctionRef<void(const StageView&)> visit;

  template <Stage S>
  void operator()(const S& stage) const {
    StageView view{&stage, &type_tag<S>, name_of(stage), describe<S>, nullptr, nullptr};
    if constexpr (Masks<S>) view.mask = run<S, Mask>;
    if constexpr (Applies<S>) view.apply = run<S, Apply>;
    visit(view);
  }

  template <Stage S>
  static void describe(const void* stage, Description& out) {
    if constexpr (requires(const S& typed) { typed.describe(out); })
      static_cast<const S*>(stage)->describe(out);
  }

  template <Stage S, class Event>
  static void run(const void* stage, Candidates& candidates) {
    Event{candidates}(*static_cast<const S*>(stage));
  }
};

struct Check {
  Token token;
  Refusal& refusal;

  template <Stage S>
  void operator()(const S& stage) const {
    if constexpr (is_two_phase<S> && requires { try_allows(stage, token); }) {
      refusal.hear(stage, try_allows(stage, token));
    } else if constexpr (requires { stage.allows(token); }) {
      if (!stage.allows(token)) refusal.refuser = name_of(stage);
    }
  }
};

/// As `Check`, and a two-phase stage does all of accepting the token that can fail.
struct Offer {
  Token token;
  Refusal& refusal;

  template <Stage S>
  void operator()(S& stage) const {
    if constexpr (is_two_phase<S>) {
      refusal.hear(stage, offer(stage, token));
    } else {
      Check{token, refusal}(stage);
    }
  }
};

/// Calls off an `Offer`.
struct Withdraw {
  template <Stage S>
  void operator()(S& stage) const {
    if constexpr (is_two_phase<S> && requires { withdraw(stage); }) withdraw(stage);
  }
};

struct PrepareReset {
  template <Stage S>
  void operator()(S& stage) const {
    if constexpr (is_two_phase<S> && requires { prepare_reset(stage); }) prepare_reset(stage);
  }
};

template <class S>
concept Learns = requires(S& stage, const Drawn& draw) {
  stage.drawn(draw);
};

struct FindLearner {
  bool& found;

  template <Stage S>
  void operator()(const S& /*stage*/) const {
    if constexpr (Learns<S>) found = true;
  }
};

template <class S>
concept Rebuilds = requires(S& stage, const History& history) {
  stage.rebuild(history);
};

struct FindFallibleRebuild {
  bool& found;

  template <Stage S>
  void operator()(const S& /*stage*/) const {
    if constexpr (Rebuilds<S> && !is_two_phase<S>) found = true;
  }
};

struct FindFinished {
  bool& finished;

  void operator()(const Stage auto& stage) const {
    if constexpr (requires { stage.is_finished(); }) finished = finished || stage.is_finished();
  }
};

/// The first stage that forces any tokens decides.
struct FindForced {
  std::vector<Token>& tokens;

  void operator()(const Stage auto& stage) const {
    if constexpr (requires { stage.forced_tokens(); }) {
      if (tokens.empty()) tokens = stage.forced_tokens();
    }
  }
};

struct Save {
  StateWriter& out;
  Status& status;

  template <Stage S>
  void operator()(const S& stage) const {
    if constexpr (is_two_phase<S> && requires { try_save(stage, out); }) {
      if (status) status = try_save(stage, out);
    } else if constexpr (requires { stage.save(out); }) {
      stage.save(out);
    }
  }
};

struct Draw {
  Round round;
  const Drawn& draw;

  template <Stage S>
  void operator()(S& stage) const {
    if constexpr (Learns<S>) {
      if (round == round_of<S>) stage.drawn(draw);
    }
  }
};

struct Accept {
  Round round;
  Token token;
  const History& history;
  Count& reached;  ///< Counts the stages that have taken the token.

  template <Stage S>
  void operator()(S& stage) const {
    if (round != round_of<S>) return;
    if constexpr (requires { stage.accept(token, history); }) {
      stage.accept(token, history);
    } else if constexpr (requires { stage.accept(token); }) {
      stage.accept(token);
    }
    ++reached;
  }
};

struct Rollback {
  Count count;
  const History& history;

  void operator()(Stage auto& stage) const {
    if constexpr (requires { stage.rollback(count, history); }) {
      stage.rollback(count, history);
    } else if constexpr (requires { stage.rollback(count); }) {
      stage.rollback(count);
    }
  }
};

/// Calls off the first round of an `Accept`, unless the limits allow no rollback.
struct Unaccept {
  const History& history;
  Count& reached;  ///< So many stages have taken the token.

  template <Stage S>
  void operator()(S& stage) const {
    if (round_of<S> == Round::certain || reached == 0 || history.undoable() == 0) return;
    --reached;
    Rollback{1, history}(stage);
  }
};

struct Reset {
  void operator()(Stage auto& stage) const {
    if constexpr (requires { stage.reset(); }) stage.reset();
  }
};

struct Rebuild {
  const History& history;

  template <Stage S>
  void operator()(S& stage) const {
    if constexpr (Rebuilds<S>) stage.rebuild(history);
  }
};

struct Reserve {
  const Capacity& capacity;

  void operator()(Stage auto& stage) const {
    if constexpr (requires { stage.reserve(capacity); }) stage.reserve(capacity);
  }
};

struct Limit {
  const Limits& limits;

  void operator()(Stage auto& stage) const {
    if constexpr (requires { stage.limit(limits); }) stage.limit(limits);
  }
};

/// Brings a stage to a saved state, whose history is in place.
template <Stage S>
void restore_stage(S& stage, const History& history, StateReader& in) {
  Reset{}(stage);
  Limit{history.limits()}(stage);
  Rebuild{history}(stage);
  if constexpr (requires { stage.restore(in); }) {
    if (in.ok()) stage.restore(in);
  }
}

/// For a copy of the stages, so that a failure changes nothing.
struct Restore {
  const History& history;
  StateReader& in;
  std::vector<RestoredStage>& restored;

  void operator()(Stage auto& stage) const {
    restored.push_back({&stage, in});
    restore_stage(stage, history, in);
  }
};

/// Each stage takes over its restored copy. One whose assignment may throw, or that has none, reads
/// the bytes again.
struct Adopt {
  Round round;
  const History& history;
  const RestoredStage*& next;

  template <Stage S>
  void operator()(S& stage) const {
    RestoredStage copy = *next++;
    if constexpr (std::is_nothrow_move_assignable_v<S>) {
      if (round == Round::certain) stage = std::move(*static_cast<S*>(copy.stage));
    } else {
      if (round == Round::fallible) restore_stage(stage, history, copy.part);
    }
  }
};

using All = std::tuple<Mask, Apply, Visit, Check, Offer, Withdraw, PrepareReset, FindLearner,
                       FindFallibleRebuild, FindFinished, FindForced, Save, Draw, Accept, Rollback,
                       Unaccept, Reset, Rebuild, Reserve, Limit, Restore, Adopt>;

}  // namespace event

/// Makes a group a `Stage`. `Group` is the derived class.
template <class Group>
struct GroupOf : StageGroup {
  void mask(Candidates& candidates) const {
    send(static_cast<const Group&>(*this), event::Mask{candidates});
  }
  void apply(Candidates& candidates) const {
    send(static_cast<const Group&>(*this), event::Apply{candidates});
  }
};

}  // namespace tokendraw::detail
