#pragma once

// What can happen to a stage. Each event calls a stage's member if it has one; a group of stages
// only passes events on. So a new hook is one struct here, and no group can forget it.

#include <concepts>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/core/two_phase.hpp"
#include "tokendraw/sampler/stage_view.hpp"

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

template <class S>
concept Learns = requires(S& stage, const Drawn& draw) {
  stage.drawn(draw);
};

template <class S>
concept Rebuilds = requires(S& stage, const History& history) {
  stage.rebuild(history);
};

/// What holds for at least one stage of a pipeline.
struct StageTraits {
  bool learns = false;
  bool rebuild_may_throw = false;
};

/// A change reaches the stages in two rounds: first those where it may throw, as in a user's stage,
/// then those where it cannot. So a failure has touched none of the second.
enum class Round { fallible, certain };

template <class S>
inline constexpr Round round_of = is_two_phase<S> ? Round::certain : Round::fallible;

/// Why the stages do not take a token.
struct Veto {
  void hear(std::string_view stage, const Result<bool>& allowed) {
    if (!allowed) error = allowed.error();
    if (allowed && !*allowed) forbidder = stage;
  }

  [[nodiscard]] Status status(Token token, const History& history) const {
    if (!forbidder) return error ? Status{*error} : Status{};
    return make_error(ErrorCode::forbidden_token, *forbidder, " forbids token ", token,
                      " at output index ", history.output_size());
  }

  std::optional<std::string_view> forbidder;  ///< The name of a stage that forbids the token.
  std::optional<Error> error;                 ///< What kept a stage from telling.
};

/// A copy of a stage, which has read its part of a saved state.
struct RestoredStage {
  void* stage;
  StateReader part;  ///< Where that part begins.
};

template <class... Events>
struct EventList {};

namespace event {

// Running and asking.

struct Mask {
  Candidates& candidates;

  template <Stage S>
  void operator()(const S& stage) const {
    if constexpr (Masks<S>) call_mask<S>(&stage, candidates);
  }
};

struct Apply {
  Candidates& candidates;

  template <Stage S>
  void operator()(const S& stage) const {
    if constexpr (Applies<S>) call_apply<S>(&stage, candidates);
  }
};

struct Inspect {
  FunctionRef<void(const StageView&)> visit;

  void operator()(const Stage auto& stage) const { visit(view_of(stage)); }
};

struct FindTraits {
  StageTraits& traits;

  template <Stage S>
  void operator()(const S& /*stage*/) const {
    if constexpr (Learns<S>) traits.learns = true;
    if constexpr (Rebuilds<S> && !is_two_phase<S>) traits.rebuild_may_throw = true;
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

// Taking a token.

struct Check {
  Token token;
  Veto& veto;

  template <Stage S>
  void operator()(const S& stage) const {
    if constexpr (is_two_phase<S> && requires { try_allows(stage, token); }) {
      veto.hear(name_of(stage), try_allows(stage, token));
    } else if constexpr (requires { stage.allows(token); }) {
      if (!stage.allows(token)) veto.forbidder = name_of(stage);
    }
  }
};

/// As `Check`, and a two-phase stage does all of accepting the token that can fail.
struct Offer {
  Token token;
  Veto& veto;

  template <Stage S>
  void operator()(S& stage) const {
    if constexpr (is_two_phase<S>) {
      veto.hear(name_of(stage), offer(stage, token));
    } else {
      Check{token, veto}(stage);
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
  Count& takers;  ///< Counts the stages that have taken the token.

  template <Stage S>
  void operator()(S& stage) const {
    if (round != round_of<S>) return;
    if constexpr (requires { stage.accept(token, history); }) {
      stage.accept(token, history);
    } else if constexpr (requires { stage.accept(token); }) {
      stage.accept(token);
    }
    ++takers;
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

/// Calls off an `Offer`, and as much of the fallible round of `Accept` as followed it.
struct Withdraw {
  const History& history;
  Count& takers;  ///< So many stages have taken the token.

  template <Stage S>
  void operator()(S& stage) const {
    if constexpr (is_two_phase<S>) {
      if constexpr (requires { withdraw(stage); }) withdraw(stage);
    } else if (takers > 0 && history.undoable() > 0) {  // Or the limits allow no rollback.
      --takers;
      Rollback{1, history}(stage);
    }
  }
};

// Starting, saving and restoring.

struct PrepareReset {
  template <Stage S>
  void operator()(S& stage) const {
    if constexpr (is_two_phase<S> && requires { prepare_reset(stage); }) prepare_reset(stage);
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

using All = EventList<Mask, Apply, Inspect, FindTraits, FindFinished, FindForced, Check, Offer,
                      Draw, Accept, Rollback, Withdraw, PrepareReset, Reset, Rebuild, Reserve,
                      Limit, Save, Restore, Adopt>;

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
