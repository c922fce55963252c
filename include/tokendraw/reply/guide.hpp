#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/matcher.hpp"
#include "tokendraw/reply/rules.hpp"

namespace tokendraw::detail::replies {

/// Holds a reply to its grammar: a matcher, whose budget can yield, and the mask of its place.
class Guide {
 public:
  /// The rules have a grammar, and outlive the guide.
  static Result<Guide> start(const ReplyRules& rules, bool has_budget) {
    Result<Matcher> matcher = matcher_after(rules, {}, has_budget);
    if (!matcher) return matcher.error();
    return Guide{rules, std::move(*matcher), has_budget};
  }

  [[nodiscard]] const Matcher& matcher() const { return matcher_; }
  [[nodiscard]] bool can_yield() const { return has_budget_ && !yield_; }

  /// The number of tokens after which the budget yielded.
  [[nodiscard]] std::optional<Count> yielded_at() const {
    return yield_ ? std::optional{yield_->position} : std::nullopt;
  }

  Result<std::span<const std::uint32_t>> mask() {
    if (!is_mask_known_) {
      words_.resize(static_cast<std::size_t>(rules_->vocabulary.mask_words()));
      if (const Status filled = matcher_.try_fill_mask(words_); !filled) return filled.error();
      is_mask_known_ = true;
    }
    return std::span<const std::uint32_t>{words_};
  }

  /// Whether the text is complete and no more may follow. If finding out is past a work limit, the
  /// next step reports that.
  bool is_finished() {
    if (!matcher_.is_complete()) return false;
    if (const auto known = mask(); !known) return known.error().code() == ErrorCode::no_candidates;
    for (const Token id : rules_->waiting_ids) forbid_token(words_, id);
    const bool has_only_stops = is_empty_mask(words_);
    allow_tokens(words_, rules_->waiting_ids);
    return has_only_stops;
  }

  Status advance(Token token) {
    if (rules_->passes_over(token) && matcher_.is_complete()) return {};
    is_mask_known_ = false;
    return matcher_.try_advance(token);
  }

  /// Goes on without the budget. `tokens` are all so far.
  Status yield(std::span<const Token> tokens) {
    Result<Matcher> free = matcher_after(*rules_, tokens, false);
    if (!free) return free.error();
    yield_.emplace(Yield{std::exchange(matcher_, std::move(*free)), std::ssize(tokens)});
    is_mask_known_ = false;
    return {};
  }

  /// Keeps only so many of the `tokens` so far. A later yield is undone too, and so is one just
  /// there, unless it is to be kept. Never fails.
  void undo(std::span<const Token> tokens, Count kept, bool keeps_yield) {
    if (yield_ && yield_->position >= kept && !keeps_yield) {
      matcher_ = std::move(yield_->budgeted);
      tokens = tokens.first(static_cast<std::size_t>(yield_->position));
      yield_.reset();
    }
    matcher_.rollback(std::count_if(tokens.begin() + static_cast<std::ptrdiff_t>(kept),
                                    tokens.end(),
                                    [&](Token token) { return !rules_->passes_over(token); }));
    is_mask_known_ = false;
  }

 private:
  struct Yield {
    Matcher budgeted;
    Count position;
  };

  Guide(const ReplyRules& rules, Matcher matcher, bool has_budget)
      : rules_{&rules}, matcher_{std::move(matcher)}, has_budget_{has_budget} {}

  static Result<Matcher> matcher_after(const ReplyRules& rules, std::span<const Token> tokens,
                                       bool has_budget) {
    MatcherOptions options{.stop_ids = rules.waiting_ids};
    if (has_budget) options.budget = FinishWithin{rules.max_tokens};
    Result<Matcher> matcher =
        Matcher::try_make(rules.turn->grammar.value(), rules.vocabulary, options);
    if (!matcher) return matcher;
    const Result<bool> fits =
        rules.text_so_far.empty() ? true : matcher->try_accept_text(rules.text_so_far);
    if (!fits) return fits.error();
    if (!*fits) {
      return Error{ErrorCode::unsatisfiable,
                   "text_so_far: no reply that the request allows begins with this text"};
    }
    for (const Token token : tokens) {
      if (rules.passes_over(token)) continue;
      if (const Status taken = matcher->try_advance(token); !taken) return taken.error();
    }
    return matcher;
  }

  const ReplyRules* rules_;
  Matcher matcher_;
  bool has_budget_;
  std::optional<Yield> yield_;
  MaskWords words_;
  bool is_mask_known_ = false;
};

}  // namespace tokendraw::detail::replies
