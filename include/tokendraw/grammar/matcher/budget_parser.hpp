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
    if (token == no_token) {
      Result<bool> taken = inner_->push(token, bytes);
      if (taken && *taken) places_.push_back({{}, here().tokens_left});
      return taken;
    }
    if (here().tokens_left == 0) return false;
    Result<std::optional<FinishPlan>> plan = budget().push(token, here().plan);
    if (!plan) return plan.error();
    if (*plan) places_.push_back({std::move(**plan), here().tokens_left - 1});
    return plan->has_value();
  }

  Result<bool> settle() override {
    if (Result<bool> stays = inner_->settle(); !stays || !*stays) return stays;
    Result<std::optional<FinishPlan>> plan =
        Budget{*inner_, *vocabulary_, here().tokens_left}.plan();
    if (!plan) return plan.error();
    if (*plan) places_.back().plan = std::move(**plan);
    return plan->has_value();
  }

  Result<std::vector<Capture>> captures(bool has_stopped) override {
    return inner_->captures(has_stopped);
  }

  void pop(Count steps) override {
    inner_->pop(steps);
    places_.erase(places_.end() - static_cast<std::ptrdiff_t>(steps), places_.end());
  }

  void forget(Count steps) override {
    inner_->forget(steps);
    places_.erase(places_.begin(), places_.begin() + static_cast<std::ptrdiff_t>(steps));
  }

  void reserve(Count steps) override {
    inner_->reserve(steps);
    places_.reserve(static_cast<std::size_t>(steps) + 1);
  }

  [[nodiscard]] bool is_complete() override { return inner_->is_complete(); }

  Status fill_mask(std::span<std::uint32_t> words) override {
    if (here().tokens_left == 0) {
      std::fill(words.begin(), words.end(), 0);
      return {};
    }
    return budget().fill_mask(words, here().plan);
  }

  Work& step_work() override { return inner_->step_work(); }

  Result<ByteSet> next_bytes() override { return inner_->next_bytes(); }

  /// The plan, unless a new one is shorter.
  Result<bool> complete(Completion& completion) override {
    const Count room = std::ssize(here().plan.tokens()) - 1;
    const Result<std::optional<FinishPlan>> shorter = Budget{*inner_, *vocabulary_, room}.plan();
    if (!shorter) return shorter.error();
    const FinishPlan best = shorter->value_or(here().plan);
    for (const Token token : best.tokens()) completion.add_token(token);
    return true;
  }

  Result<std::string> oldest_place() override {
    Result<std::string> inner = inner_->oldest_place();
    if (!inner) return inner;
    StateWriter out;
    out.write_tokens(places_[0].plan.tokens());
    out.write_count(places_[0].tokens_left);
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
    FinishPlan plan;
    Count tokens_left = 0;
  };

  [[nodiscard]] const BudgetPlace& here() const { return places_.back(); }
  [[nodiscard]] Budget budget() const { return {*inner_, *vocabulary_, here().tokens_left - 1}; }

  /// Whether the plan fits in what is left, and does complete the text.
  bool plan_holds() {
    const std::span<const Token> plan = here().plan.tokens();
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
  std::vector<BudgetPlace> places_;  // the oldest that is remembered, then one for each step
};

}  // namespace tokendraw::detail
