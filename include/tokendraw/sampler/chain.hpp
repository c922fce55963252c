#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/history_log.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/core/step.hpp"
#include "tokendraw/sampler/events.hpp"

namespace tokendraw::detail {

/// The checks that end a run of the stages.
inline void finish_run(Step& step) {
  if (const Count window = step.history.take_refused_window(); window != 0) {
    step.pool.fail(
        make_error(ErrorCode::limit_exceeded, "a stage looks at ",
                   window == unlimited ? "the whole history" : concat(window, " tokens of history"),
                   ", but Limits::history is ", step.history.limits().history));
  }
  if (!step.guidance_read && step.inputs.guidance.size() != 0) {
    step.pool.fail(
        make_error(ErrorCode::bad_input,
                   "no stage reads the step's guidance row: add Guidance to the pipeline"));
  }
  // The masks and edits may have left nothing, which a lazy view learns only when it looks.
  if (step.pool.ready(Need::mass)) step.pool.top_value();
}

/// Stages and the history that they follow: a sampler without a generator, as a beam is.
template <Stage Stages>
struct Chain {
  /// Runs the stages on `logits`. The outcome is `step.status()`.
  void run(Step& step, const Logits& logits) const {
    step.load(logits);
    run(step);
  }

  /// Runs the stages on a step that is loaded.
  void run(Step& step) const {
    Candidates candidates{step};
    history.take_refused_window();
    send(stages, event::Mask{candidates});
    step.apply_given_mask();
    step.pool.end_masks();
    send(stages, event::Apply{candidates});
    finish_run(step);
  }

  /// What the stages would learn from drawing `token` in a step that has run; nothing if none
  /// learns. After a `reweigh` this uses up the step, and leaves its pool halted.
  std::optional<Drawn> review(Step& step, Token token) const {
    bool learns = false;
    send(stages, event::FindLearner{learns});
    if (!learns) return std::nullopt;
    const double probability = step.probability(token);
    if (!step.prior_total) return Drawn{token, probability, probability};
    const double total = *step.prior_total;
    step.probe = token;
    run(step, *step.logits);
    step.probe.reset();
    return Drawn{token, probability, step.probed_weight / total};
  }

  void learn(const std::optional<Drawn>& draw) {
    if (draw) send(stages, event::Draw{*draw});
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
    history.push_prompt(tokens);
    send(stages, event::Rebuild{history});
    return {};
  }

  [[nodiscard]] Status check(Token token) const {
    if (token < 0) return make_error(ErrorCode::bad_token, "the token ", token, " is negative");
    std::string_view refuser;
    send(stages, event::Check{token, refuser});
    if (refuser.data() == nullptr) return {};
    return make_error(ErrorCode::forbidden_token, refuser, " forbids token ", token,
                      " at output index ", history.output_size());
  }

  /// The token has passed `check`.
  void push(Token token) {
    history.push(token);
    send(stages, event::Accept{token, history});
  }

  Status accept(Token token) {
    Status allowed = check(token);
    if (allowed) push(token);
    return allowed;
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
    history.clear();
    send(stages, event::Reset{});
  }

  /// Visits the single stages in the order written.
  void visit(FunctionRef<void(const StageView&)> visitor) const {
    send(stages, event::Visit{visitor});
  }

  /// Visits the calls in the order that they run. A stage that both masks and applies has two.
  void visit_calls(FunctionRef<void(const StageCall&)> visitor) const {
    for (const bool masks : {true, false}) {
      visit([&](const StageView& view) {
        if ((masks ? view.mask : view.apply) != nullptr) visitor({view, masks});
      });
    }
  }

  [[nodiscard]] std::string describe() const {
    std::string text;
    visit_calls([&](const StageCall& call) { text += concat(call.describe(), " -> "); });
    return text + "draw";
  }

  Stages stages;
  HistoryLog history{};
};

}  // namespace tokendraw::detail
