#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/matcher/budget.hpp"
#include "tokendraw/grammar/matcher/parser_box.hpp"

namespace tokendraw::detail {

/// The fewest tokens that spell the parser's completion.
inline Result<FinishPlan> shortest_plan(Parser& parser, const Vocabulary& vocabulary) {
  Result<std::optional<FinishPlan>> plan = Budget{parser, vocabulary, unknown_size}.plan();
  if (!plan) return plan.error();
  if (*plan) return std::move(**plan);
  return make_error(ErrorCode::unsatisfiable, "no completion is known: the shortest has over ",
                    Completion::max_bytes, " bytes, or the vocabulary cannot spell it");
}

/// Takes only the tokens after which a known completion fits in what is left of a budget.
///
/// While every token fits, no mask depends on the plan, and it is not made. That spares a step the
/// writing of the whole ending.
class BudgetParser final : public Parser {
 public:
  BudgetParser(std::unique_ptr<Parser> inner, const Vocabulary& vocabulary, FinishPlan plan,
               Count tokens)
      : inner_{std::move(inner)}, vocabulary_{&vocabulary}, places_{{std::move(plan), tokens}} {}

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<BudgetParser>(*this);
  }

  /// Bare bytes are not counted, and have no plan until they settle.
  Result<bool> push(Token token, std::string_view bytes) override {
    // Before the inner step, so that nothing can fail after it.
    if (places_.size() == places_.capacity()) places_.reserve(2 * places_.size());
    if (token == no_token) return push_known(token, bytes, {FinishPlan{}, here().tokens_left});
    if (here().tokens_left == 0) return false;
    BudgetPlace next{.tokens_left = here().tokens_left - 1, .token = token};
    if (here().plan && here().plan->begins_with(token)) {
      next.plan = here().plan->after_first();
      return push_known(token, bytes, std::move(next));
    }
    if (const Status status = find_distance(); !status) return status.error();
    if (here().may_put_off) return push_known(token, bytes, std::move(next));

    const Result<FinishPlan> current = plan_at(places_.size() - 1);
    if (!current) return current.error();
    Result<std::optional<FinishPlan>> plan = budget().push(token, *current, here().needs_groups);
    if (!plan) return plan.error();
    if (!*plan) return false;
    next.plan = std::move(*plan);
    places_.push_back(std::move(next));
    return true;
  }

  Result<bool> settle() override {
    if (Result<bool> stays = inner_->settle(); !stays || !*stays) return stays;
    Result<std::optional<FinishPlan>> plan =
        Budget{*inner_, *vocabulary_, here().tokens_left}.plan();
    if (!plan) return plan.error();
    if (!*plan) return false;
    places_.back().plan = std::move(*plan);
    return true;
  }

  Result<std::vector<Capture>> captures(bool has_stopped) override {
    return inner_->captures(has_stopped);
  }

  void pop(Count steps) override {
    inner_->pop(steps);
    places_.erase(places_.end() - static_cast<std::ptrdiff_t>(steps), places_.end());
  }

  /// Keeps the steps from which the plan of the oldest place can be worked out.
  void forget(Count steps) override {
    const std::size_t unseen = oldest_ + static_cast<std::size_t>(steps);
    oldest_ = (std::min)(unseen, replayed_steps);
    inner_->forget(static_cast<Count>(unseen - oldest_));
    places_.erase(places_.begin(), places_.begin() + static_cast<std::ptrdiff_t>(unseen - oldest_));
  }

  void reserve(Count steps) override {
    inner_->reserve(steps + Count{replayed_steps});
    places_.reserve(static_cast<std::size_t>(steps) + replayed_steps + 1);
  }

  [[nodiscard]] bool is_complete() override { return inner_->is_complete(); }

  Status fill_mask(std::span<std::uint32_t> words) override {
    if (here().tokens_left == 0) {
      std::fill(words.begin(), words.end(), 0);
      return {};
    }
    if (Status status = inner_->fill_mask(words); !status) return status;
    if (Status status = find_distance(); !status || *here().is_far) return status;

    const Count work_before = step_work().left();
    const Result<bool> is_narrowed = budget().narrow(words);
    if (!is_narrowed) return is_narrowed.error();
    if (!*is_narrowed) {
      places_.back().may_put_off = is_cheap_to_replay(work_before - step_work().left());
      return {};
    }
    const Result<FinishPlan> plan = plan_at(places_.size() - 1);
    if (!plan) return plan.error();
    if (!plan->tokens().empty()) allow_token(words, plan->tokens()[0]);
    return {};
  }

  Work& step_work() override { return inner_->step_work(); }

  Result<ByteSet> next_bytes() override { return inner_->next_bytes(); }

  /// The plan, unless a new one is shorter.
  Result<bool> complete(Completion& completion) override {
    const Result<FinishPlan> plan = plan_at(places_.size() - 1);
    if (!plan) return plan.error();
    const Count room = std::ssize(plan->tokens()) - 1;
    const Result<std::optional<FinishPlan>> shorter = Budget{*inner_, *vocabulary_, room}.plan();
    if (!shorter) return shorter.error();
    const FinishPlan best = shorter->value_or(*plan);
    for (const Token token : best.tokens()) completion.add_token(token);
    return true;
  }

  Result<std::string> oldest_place() override {
    const Result<FinishPlan> plan = plan_at(oldest_);
    if (!plan) return plan.error();
    const ParserBox shortened = inner_;
    shortened->forget(static_cast<Count>(oldest_));
    Result<std::string> inner = shortened->oldest_place();
    if (!inner) return inner;
    StateWriter out;
    out.write_tokens(plan->tokens());
    out.write_count(places_[oldest_].tokens_left);
    write_text(out, *inner);
    return text_of(out.bytes());
  }

  Status resume(std::string_view saved) override {
    StateReader in{bytes_of_text(saved)};
    places_[0].plan = FinishPlan{in.read_tokens()};
    places_[0].tokens_left = in.read_count(places_[0].tokens_left);
    const std::string inner = text_of(in.read_bytes());
    if (!in.ok()) return damaged_matcher();
    if (Status status = inner_->resume(inner); !status) return status;
    return plan_holds() ? Status{} : damaged_matcher();
  }

 private:
  struct BudgetPlace {
    std::optional<FinishPlan> plan{};  // until it is needed, there may be none
    Count tokens_left = 0;
    Token token = no_token;        // that led here
    std::optional<bool> is_far{};  // whether a bound shows that every legal token fits
    bool needs_groups = true;      // to find the plan after a token
    bool may_put_off = false;      // every legal token fits, and its plan can be found later
  };

  /// A plan lasts only while each token is its next one, so the last steps tell what it is.
  static constexpr std::size_t replayed_steps = 32;
  /// At most about what it takes to write and spell one token of a completion.
  static constexpr Count work_per_token = 64;

  [[nodiscard]] const BudgetPlace& here() const { return places_.back(); }
  [[nodiscard]] Budget budget() const { return {*inner_, *vocabulary_, here().tokens_left - 1}; }

  Result<bool> push_known(Token token, std::string_view bytes, BudgetPlace next) {
    Result<bool> taken = inner_->push(token, bytes);
    if (taken && *taken) places_.push_back(std::move(next));
    return taken;
  }

  /// So that a whole replay takes about the work of one step at most, apart from any groups.
  bool is_cheap_to_replay(Count work) { return work <= step_work().left() / Count{replayed_steps}; }

  Status find_distance() {
    if (here().is_far) return {};
    const Result<std::optional<FittingBound>> bound = budget().fitting_bound();
    if (!bound) return bound.error();
    places_.back().is_far = bound->has_value();
    if (!*bound) return {};
    places_.back().needs_groups = (*bound)->needs_groups;
    places_.back().may_put_off = is_cheap_to_replay(work_per_token * (*bound)->tokens);
    return {};
  }

  /// Works out the plans that were put off, on a copy, so that a failure changes nothing.
  Result<FinishPlan> plan_at(std::size_t place) {
    if (places_[place].plan) return *places_[place].plan;
    std::size_t at = place;
    while (!places_[at].plan && at > 0 && place - at < replayed_steps) --at;
    const ParserBox trial = inner_;
    trial->pop(static_cast<Count>(places_.size() - 1 - at));
    FinishPlan plan = places_[at].plan.value_or(FinishPlan{});
    for (; at < place; ++at) {
      trial->step_work().restart();
      Budget earlier{*trial, *vocabulary_, places_[at].tokens_left - 1};
      Result<std::optional<FinishPlan>> next =
          earlier.push(places_[at + 1].token, plan, places_[at].needs_groups);
      if (!next) return next.error();
      if (!*next) return make_error(ErrorCode::unsatisfiable, "no completion fits the budget");
      plan = std::move(**next);
    }
    places_[place].plan = plan;
    return plan;
  }

  /// Whether the plan fits in what is left, and does complete the text.
  bool plan_holds() {
    const std::span<const Token> plan = here().plan->tokens();
    if (std::ssize(plan) > here().tokens_left) return false;
    const ParserBox trial = inner_;
    const auto is_taken = [&](Token token) {
      if (!vocabulary_->contains(token) || vocabulary_->is_stop(token)) return false;
      trial->step_work().restart();
      const Result<bool> taken = trial->push(token, vocabulary_->bytes(token));
      return taken && *taken;
    };
    return std::all_of(plan.begin(), plan.end(), is_taken) && trial->is_complete();
  }

  ParserBox inner_;
  const Vocabulary* vocabulary_;
  std::vector<BudgetPlace> places_;  // the oldest that `inner_` remembers, then one for each step
  std::size_t oldest_ = 0;           // the index of the oldest place that is not forgotten
};

}  // namespace tokendraw::detail
