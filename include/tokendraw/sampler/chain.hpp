#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/history_log.hpp"
#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/sampler/draw_rule.hpp"
#include "tokendraw/sampler/events.hpp"

namespace tokendraw::detail {

TOKENDRAW_COLD inline Error refused_window(Count window, const Limits& limits) {
  const std::string wanted =
      window == unlimited ? "the whole history" : concat(window, " tokens of history");
  return make_error(ErrorCode::limit_exceeded, "a stage looks at ", wanted,
                    ", but Limits::history is ", limits.history);
}

/// The checks that end a run of the stages. False if the step has failed.
inline bool finish_run(Step& step, const HistoryLog& history) {
  if (const Count window = history.take_refused_window(); window != 0)
    step.pool.fail(refused_window(window, history.limits()));
  // An error, so that the row is not dropped unseen.
  if (!step.guidance_read && step.inputs.guidance.size() != 0) {
    step.pool.fail(
        make_error(ErrorCode::bad_input,
                   "no stage reads the step's guidance row: add Guidance to the pipeline"));
  }
  return step.finish(step.draw_need);
}

inline Error negative_token(Token token) {
  return make_error(ErrorCode::bad_token, "the token ", token, " is negative");
}

template <Stage Stages>
StageTraits traits_of(const Stages& stages) {
  StageTraits traits;
  send(stages, event::FindTraits{traits});
  return traits;
}

/// The most that `reserve` has been asked for.
struct Reserved {
  Count vocabulary = 0;
  Count tokens = 0;
};

/// Stages and the history that they follow: a sampler without a generator, as a beam is.
///
/// Each change is all or nothing: what can fail comes first, and is taken back if it does.
template <Stage Stages>
struct Chain {
  /// Runs the stages on `logits`. False if the step has failed; its pool has the error.
  bool run(Step& step, const Logits& logits) const {
    step.load(logits);
    return run(step);
  }

  /// As above, on a step that is loaded.
  bool run(Step& step) const {
    Candidates candidates{step};
    history.take_refused_window();  // Only what this run asks for counts.
    send(stages, event::Mask{candidates});
    step.apply_given_mask();
    step.pool.end_masks();
    send(stages, event::Apply{candidates});
    return finish_run(step, history);
  }

  /// What the stages would learn from drawing `token` in a step that has run; nothing if none
  /// learns.
  std::optional<Drawn> review(Step& step, Token token) const {
    if (!traits.learns) return std::nullopt;
    const double probability = step.probability(token);
    return Drawn{token, probability, step.prior_probability(token).value_or(probability)};
  }

  /// Tells the stages of a draw that is not accepted with it.
  void learn(const std::optional<Drawn>& draw) {
    if (!draw) return;
    for (const Round round : rounds) send(stages, event::Draw{round, *draw});
  }

  Status prompt(std::span<const Token> tokens) {
    if (history.output_size() != 0) {
      return make_error(ErrorCode::bad_parameter,
                        "a prompt cannot follow output; call reset() first");
    }
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at] >= 0) continue;
      return make_error(ErrorCode::bad_token, "the prompt has the negative token ", tokens[at],
                        " at index ", at);
    }
    std::optional<HistoryLog> before;  // To go back to; an empty history needs no copy.
    if (traits.rebuild_may_throw && history.size() != 0) before = history;
    history.push_prompt(tokens);
    OnExit undo{[&] {
      history.clear();
      if (before) history = std::move(*before);
    }};
    send(stages, event::Rebuild{history});
    undo.dismiss();
    return {};
  }

  /// Fails with `forbidden_token`, or with the error that kept a stage from telling.
  [[nodiscard]] Status check(Token token) const {
    if (token < 0) return negative_token(token);
    Veto veto;
    send(stages, event::Check{token, veto});
    return veto.status(token, history);
  }

  /// Fails as `check` does. `draw` is what `review` gave, if the token has just been drawn.
  Status accept(Token token, const std::optional<Drawn>& draw = std::nullopt) {
    if (token < 0) return negative_token(token);
    const Count size_before = history.size();
    const Count undoable_before = history.undoable();
    Count takers = 0;
    OnExit undo{[&] {
      send(stages, event::Withdraw{history, takers});
      if (history.size() != size_before) history.take_back(undoable_before);
    }};
    const auto tell = [&](Round round) {
      if (draw) send(stages, event::Draw{round, *draw});
      send(stages, event::Accept{round, token, history, takers});
    };

    Veto veto;
    send(stages, event::Offer{token, veto});
    if (veto.forbidder || veto.error) return veto.status(token, history);
    history.push(token);
    tell(Round::fallible);
    undo.dismiss();

    history.drop_stale();
    tell(Round::certain);
    return {};
  }

  Status rollback(Count count) {
    if (count < 0 || count > history.undoable()) {
      return make_error(ErrorCode::bad_rollback, "cannot roll back ", count, " tokens; from 0 to ",
                        history.undoable(), " can be undone");
    }
    if (count == 0) return {};
    send(stages, event::Rollback{count, history});
    history.pop(count);
    return {};
  }

  void reset() {
    send(stages, event::PrepareReset{});
    history.clear();
    send(stages, event::Reset{});
  }

  /// The history is empty.
  void limit(const Limits& limits) {
    send(stages, event::Limit{limits});
    history.set_limits(limits);
  }

  void reserve(Reserved sizes) {
    send(stages, event::Reserve{{sizes.vocabulary, sizes.tokens, history}});
    history.reserve(sizes.vocabulary, sizes.tokens);
    const Reserved before = reserved.value_or(Reserved{});
    reserved = Reserved{(std::max)(before.vocabulary, sizes.vocabulary),
                        (std::max)(before.tokens, sizes.tokens)};
  }

  Status save(StateWriter& out) const {
    history.save(out);
    Status saved;
    send(stages, event::Save{out, saved});
    return saved;
  }

  /// Reads the rest of `in`; false if that does not fit. A copy reads it, and each stage then takes
  /// over its twin, so that pointers to stages stay good.
  bool restore(StateReader in) {
    Chain copy{stages};
    copy.history.restore(in);
    // Stages may hold on to the history that they are shown.
    std::swap(history, copy.history);
    OnExit undo{[&] { std::swap(history, copy.history); }};
    std::vector<RestoredStage> restored;
    send(copy.stages, event::Restore{history, in, restored});
    if (!in.ok() || !in.at_end()) return false;
    if (reserved) {
      send(copy.stages, event::Reserve{{reserved->vocabulary, reserved->tokens, history}});
      history.reserve(reserved->vocabulary, reserved->tokens);
    }
    for (const Round round : rounds) {
      const RestoredStage* next = restored.data();
      send(stages, event::Adopt{round, history, next});
    }
    undo.dismiss();
    return true;
  }

  /// Whether a stage allows nothing more but a stop id.
  [[nodiscard]] bool is_finished() const {
    bool finished = false;
    send(stages, event::FindFinished{finished});
    return finished;
  }

  [[nodiscard]] std::vector<Token> forced_tokens() const {
    std::vector<Token> tokens;
    send(stages, event::FindForced{tokens});
    return tokens;
  }

  /// Visits the single stages in the order written.
  void visit(FunctionRef<void(const StageView&)> visitor) const {
    send(stages, event::Inspect{visitor});
  }

  /// Visits the calls in the order that they run. A stage that both masks and applies has two.
  void visit_calls(FunctionRef<void(const StageCall&)> visitor) const {
    for (const bool masks : {true, false}) {
      visit([&](const StageView& view) {
        if ((masks ? view.mask : view.apply) != nullptr) visitor({view, masks});
      });
    }
  }

  [[nodiscard]] std::string describe(DrawRule rule = DrawRule::cumulative) const {
    std::string text;
    visit_calls([&](const StageCall& call) { text += concat(call.describe(), " -> "); });
    return text + (rule == DrawRule::race ? "race" : "draw");
  }

  Stages stages;
  HistoryLog history{};
  std::optional<Reserved> reserved{};  ///< A state that replaces this one gets as much room.
  StageTraits traits = traits_of(stages);

 private:
  static constexpr std::array rounds{Round::fallible, Round::certain};
};

}  // namespace tokendraw::detail
