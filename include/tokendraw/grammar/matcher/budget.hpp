#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/grammar/language.hpp"

namespace tokendraw::detail {

/// Tokens that are known to complete the text. The first is always allowed, so no mask is empty.
class Plan {
 public:
  Plan() = default;
  explicit Plan(std::vector<Token> tokens)
      : tokens_{std::make_shared<const std::vector<Token>>(std::move(tokens))}, rest_{*tokens_} {}

  [[nodiscard]] std::span<const Token> tokens() const { return rest_; }

  [[nodiscard]] Plan after_first() const {
    Plan next = *this;
    next.rest_ = rest_.subspan(1);
    return next;
  }

 private:
  std::shared_ptr<const std::vector<Token>> tokens_;
  std::span<const Token> rest_;
};

/// Decides, for one place, which tokens have a known completion of at most `room` tokens.
class Budget {
 public:
  Budget(Parser& parser, const Vocabulary& vocabulary, Count room)
      : parser_{parser}, vocabulary_{vocabulary}, index_{TokenIndex::of(vocabulary)}, room_{room} {}

  /// A plan from where the parser stands.
  Result<std::optional<Plan>> plan() {
    Completion completion;
    const Result<bool> known = parser_.complete(completion);
    if (!known) return known.error();
    return *known ? plan_for(completion) : std::nullopt;
  }

  /// Takes out of the plain mask the tokens that leave too little room.
  Status narrow(std::span<std::uint32_t> words, const Plan& current) {
    const Result<bool> far = is_far_from_limit();
    if (!far || *far) return far ? Status{} : far.error();
    Sorter sorter{*this, words};
    if (Status status = parser_.group_tokens(sorter); !status) return status;
    Status status;
    for_each_bit(sorter.ungrouped, [&](Token token) {
      if (!status) return;
      const Result<bool> fits = fits_after(token);
      if (!fits) status = fits.error();
      if (fits && *fits) allow_token(sorter.fitting, token);
    });
    intersect_masks(words, sorter.fitting);
    if (!current.tokens().empty()) allow_token(words, current.tokens()[0]);
    return status;
  }

  /// Takes a token exactly if `narrow` keeps it, and gives the plan from there.
  Result<std::optional<Plan>> push(Token token, const Plan& current) {
    if (!current.tokens().empty() && current.tokens()[0] == token) {
      return push_with(token, current.after_first());
    }
    const Result<bool> far = is_far_from_limit();
    if (!far) return far.error();
    if (*far) {
      if (Result<std::optional<Plan>> own = push_with(token, {}); !own || *own) return own;
    }
    Finder finder{*this, token};
    if (const Status status = parser_.group_tokens(finder); !status) return status.error();
    if (finder.is_grouped && !finder.best) return std::optional<Plan>{};
    return push_with(token, std::move(finder.best));
  }

 private:
  struct Sorter final : TokenGroups {
    Sorter(const Budget& owner, std::span<const std::uint32_t> plain)
        : budget{owner}, ungrouped{plain.begin(), plain.end()}, fitting(plain.size()) {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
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

  struct Finder final : TokenGroups {
    Finder(const Budget& owner, Token wanted) : budget{owner}, token{wanted} {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
      if (has_bit(words, token)) consider(completion);
    }

    void add_list(std::span<const Token> tokens, const Completion& completion) override {
      if (std::find(tokens.begin(), tokens.end(), token) != tokens.end()) consider(completion);
    }

    void consider(const Completion& completion) {
      is_grouped = true;
      std::optional<Plan> found = budget.plan_for(completion);
      if (found && (!best || found->tokens().size() < best->tokens().size()))
        best = std::move(found);
    }

    const Budget& budget;
    Token token;
    bool is_grouped = false;
    std::optional<Plan> best;
  };

  [[nodiscard]] bool fits_as_bytes(Count size) const {
    return index_.spells_every_text() && size <= room_ &&
           std::cmp_less_equal(size, Completion::max_bytes);
  }

  [[nodiscard]] bool fits(const Completion& completion) const {
    return fits_as_bytes(static_cast<Count>(completion.size())) || spell(index_, completion, room_);
  }

  [[nodiscard]] std::optional<Plan> plan_for(const Completion& completion) const {
    std::optional<std::vector<Token>> tokens = spell(index_, completion, room_);
    if (!tokens) return std::nullopt;
    return Plan{std::move(*tokens)};
  }

  /// With no plan given, the parser's own completion must fit.
  Result<std::optional<Plan>> push_with(Token token, std::optional<Plan> known) {
    const Result<bool> taken = parser_.push(token, vocabulary_.bytes(token));
    if (!taken) return taken.error();
    if (!*taken) return std::optional<Plan>{};
    if (known) return known;
    Result<std::optional<Plan>> own = plan();
    if (!own || !*own) parser_.pop(1);
    return own;
  }

  Result<bool> is_far_from_limit() {
    if (!fits_as_bytes(0)) return false;
    const Result<Count> bound = parser_.completion_bound();
    if (!bound) return bound.error();
    return fits_as_bytes(*bound);
  }

  Result<bool> fits_after(Token token) {
    Result<bool> taken = parser_.push(token, vocabulary_.bytes(token));
    if (!taken || !*taken) return taken;
    Completion completion;
    Result<bool> known = parser_.complete(completion);
    parser_.pop(1);
    if (!known) return known;
    return *known && fits(completion);
  }

  Parser& parser_;
  const Vocabulary& vocabulary_;
  const TokenIndex& index_;
  Count room_;
};

}  // namespace tokendraw::detail
