#pragma once

// Decides which tokens leave room to finish a text within a number of tokens.
//
// A token fits if the parser knows a completion after it that the vocabulary spells in the tokens
// left. Three tests find that out, the cheapest first:
// 1. Far from the limit, a bound on all completions shows that every legal token fits.
// 2. The parser names groups of tokens that share a completion, such as all that stay inside a
//    string, and each group takes one spelling.
// 3. Any other token is tried by a step forward and a step back.
// The last completion that fitted is kept as a plan. Its next token is always allowed, so the text
// can always be finished.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/index/spell.hpp"

namespace tokendraw::detail {

/// Tokens that are known to complete the text. The first is always allowed, so no mask is empty.
class FinishPlan {
 public:
  FinishPlan() = default;
  explicit FinishPlan(std::vector<Token> tokens)
      : tokens_{std::make_shared<const std::vector<Token>>(std::move(tokens))}, rest_{*tokens_} {}

  [[nodiscard]] std::span<const Token> tokens() const { return rest_; }

  [[nodiscard]] bool begins_with(Token token) const { return !rest_.empty() && rest_[0] == token; }

  [[nodiscard]] FinishPlan after_first() const {
    FinishPlan next = *this;
    next.rest_ = rest_.subspan(1);
    return next;
  }

 private:
  std::shared_ptr<const std::vector<Token>> tokens_;
  std::span<const Token> rest_;
};

/// A bound that shows that every legal token fits.
struct FittingBound {
  Count tokens = 0;
  bool needs_groups = false;  ///< To find the plan after a token.
};

/// Decides, for one place, which tokens have a known completion of at most `room` tokens. It
/// works on the parser's meter, and once that has run out every answer is its error.
class Budget {
 public:
  Budget(Parser& parser, const Vocabulary& vocabulary, Count room)
      : parser_{parser},
        vocabulary_{vocabulary},
        index_{TokenIndex::of(vocabulary)},
        room_{room},
        work_{parser.step_work()} {}

  /// A plan from where the parser stands.
  Result<std::optional<FinishPlan>> plan() {
    Completion completion;
    const Result<bool> known = parser_.complete(completion);
    if (!known) return known.error();
    std::optional<FinishPlan> found = *known ? plan_for(completion) : std::nullopt;
    if (const Status status = work_.status(); !status) return status.error();
    return found;
  }

  Result<std::optional<FittingBound>> fitting_bound() {
    if (!fits_as_bytes(0)) return std::optional<FittingBound>{};
    for (const bool needs_groups : {false, true}) {
      const Result<Count> bound = needs_groups ? parser_.group_bound() : parser_.completion_bound();
      if (!bound) return bound.error();
      if (fits_as_bytes(*bound)) return std::optional{FittingBound{*bound, needs_groups}};
    }
    return std::optional<FittingBound>{};
  }

  /// Takes the tokens that leave too little room out of the parser's mask. Whether there were any.
  Result<bool> narrow(std::span<std::uint32_t> words) {
    MaskNarrower narrower{*this, words};
    Status status = group_tokens(narrower);
    for_each_bit(narrower.ungrouped, [&](Token token) {
      if (!status) return;
      const Result<bool> fits = fits_after(token);
      status = fits ? work_.status() : fits.error();
      if (fits && *fits) allow_token(narrower.fitting, token);
    });
    if (!status) return status.error();
    intersect_masks(narrower.fitting, words);
    if (std::equal(words.begin(), words.end(), narrower.fitting.begin())) return false;
    std::copy(narrower.fitting.begin(), narrower.fitting.end(), words.begin());
    return true;
  }

  /// Takes a token exactly if it fits or the plan begins with it, and gives the plan from there.
  Result<std::optional<FinishPlan>> push(Token token, const FinishPlan& current,
                                         bool needs_groups) {
    if (current.begins_with(token)) return push_with(token, current.after_first());
    if (!needs_groups) {
      if (Result<std::optional<FinishPlan>> own = push_with(token, {}); !own || *own) return own;
    }
    PlanFinder finder{*this, token};
    if (const Status status = group_tokens(finder); !status) return status.error();
    if (finder.is_grouped && !finder.best) return std::optional<FinishPlan>{};
    return push_with(token, std::move(finder.best));
  }

 private:
  /// Marks the groups whose completion fits, and notes the legal tokens that no group holds.
  struct MaskNarrower final : TokenGroups {
    MaskNarrower(const Budget& owner, std::span<const std::uint32_t> plain)
        : budget{owner}, ungrouped{plain.begin(), plain.end()}, fitting(plain.size()) {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
      budget.work_.spend(std::ssize(words) / 32);
      subtract_mask(ungrouped, words);
      if (budget.fits(completion)) unite_masks(fitting, words);
    }

    void add_list(std::span<const Token> tokens, const Completion& completion) override {
      for (const Token token : tokens) forbid_token(ungrouped, token);
      if (budget.fits(completion)) allow_tokens(fitting, tokens);
    }

    const Budget& budget;
    MaskWords ungrouped;
    MaskWords fitting;
  };

  /// Finds the shortest plan among the groups that hold one token.
  struct PlanFinder final : TokenGroups {
    PlanFinder(const Budget& owner, Token wanted) : budget{owner}, token{wanted} {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
      if (has_bit(words, token)) consider(completion);
    }

    void add_list(std::span<const Token> tokens, const Completion& completion) override {
      if (std::find(tokens.begin(), tokens.end(), token) != tokens.end()) consider(completion);
    }

    void consider(const Completion& completion) {
      is_grouped = true;
      std::optional<FinishPlan> found = budget.plan_for(completion);
      if (found && (!best || found->tokens().size() < best->tokens().size()))
        best = std::move(found);
    }

    const Budget& budget;
    Token token;
    bool is_grouped = false;
    std::optional<FinishPlan> best;
  };

  [[nodiscard]] bool fits_as_bytes(Count size) const {
    return index_.spells_every_text() && size <= room_ &&
           std::cmp_less_equal(size, Completion::max_bytes);
  }

  Status group_tokens(TokenGroups& groups) {
    const Status status = parser_.group_tokens(groups);
    return status ? work_.status() : status;
  }

  [[nodiscard]] bool fits(const Completion& completion) const {
    if (fits_as_bytes(static_cast<Count>(completion.size()))) return true;
    const bool is_plain = completion.tokens.empty() && completion.size() <= Completion::max_bytes;
    if (is_plain && fits_greedily(index_.trie(), completion.bytes, room_))
      return work_.spend(completion.size() / 2);
    return spell(index_, completion, room_, work_).has_value();
  }

  [[nodiscard]] std::optional<FinishPlan> plan_for(const Completion& completion) const {
    std::optional<std::vector<Token>> tokens = spell(index_, completion, room_, work_);
    if (!tokens) return std::nullopt;
    return FinishPlan{std::move(*tokens)};
  }

  /// With no plan given, the parser's own completion must fit.
  Result<std::optional<FinishPlan>> push_with(Token token, std::optional<FinishPlan> known) {
    const Result<bool> taken = parser_.push(token, vocabulary_.bytes(token));
    if (!taken) return taken.error();
    if (!*taken) return std::optional<FinishPlan>{};
    if (known) return known;
    bool fits = false;
    const OnExit back{[&] {
      if (!fits) parser_.pop(1);
    }};
    Result<std::optional<FinishPlan>> own = plan();
    fits = own && *own;
    return own;
  }

  Result<bool> fits_after(Token token) {
    Result<bool> taken = parser_.push(token, vocabulary_.bytes(token));
    if (!taken || !*taken) return taken;
    const OnExit back{[&] { parser_.pop(1); }};
    Completion completion;
    Result<bool> known = parser_.complete(completion);
    if (!known) return known;
    return *known && fits(completion);
  }

  Parser& parser_;
  const Vocabulary& vocabulary_;
  const TokenIndex& index_;
  Count room_;
  Work& work_;
};

}  // namespace tokendraw::detail
