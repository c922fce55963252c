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

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/deferred.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/matcher/budget_parser.hpp"
#include "tokendraw/grammar/matcher/forced_text.hpp"
#include "tokendraw/grammar/matcher/phased_parser.hpp"
#include "tokendraw/grammar/matcher/trail.hpp"
#include "tokendraw/grammar/phases.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

/// The text is complete within so many tokens, the stop id aside.
struct FinishWithin {
  Count tokens = 0;  ///< At least `Matcher::min_tokens()`. Phases count too.
};

/// Follows one sequence through a grammar, and tells which tokens may come next. Copy it to fork.
///
/// One thread at a time may use a matcher, its constant members included; any number may copy it.
/// A call that fails leaves it unchanged. If memory runs out, a `try_` call too throws
/// `std::bad_alloc`.
class Matcher {
 public:
  /// Fails if the grammar names a token that the vocabulary lacks.
  Matcher(const Grammar& grammar, const Vocabulary& vocabulary)
      : Matcher{try_make(grammar, vocabulary).value()} {}

  /// Also fails if no known text fits the budget.
  template <class = detail::Deferred>
  Matcher(const Grammar& grammar, const Vocabulary& vocabulary, std::optional<FinishWithin> budget)
      : Matcher{try_make(grammar, vocabulary, budget).value()} {}

  /// With phases before the grammar. A budget covers them too.
  template <class = detail::Deferred>
  Matcher(const Grammar& grammar, const Vocabulary& vocabulary, const Phases& phases,
          std::optional<FinishWithin> budget = std::nullopt)
      : Matcher{try_make(grammar, vocabulary, phases, budget).value()} {}

  /// The constructor, without exceptions.
  static Result<Matcher> try_make(const Grammar& grammar, const Vocabulary& vocabulary) {
    return assemble(grammar, vocabulary, own_phases(grammar, vocabulary), detail::SharedLayer{});
  }

  /// The constructor, without exceptions.
  template <class = detail::Deferred>
  static Result<Matcher> try_make(const Grammar& grammar, const Vocabulary& vocabulary,
                                  std::optional<FinishWithin> budget) {
    return assemble(grammar, vocabulary, own_phases(grammar, vocabulary),
                    budget_layer(vocabulary, budget));
  }

  /// The constructor, without exceptions.
  template <class = detail::Deferred>
  static Result<Matcher> try_make(const Grammar& grammar, const Vocabulary& vocabulary,
                                  const Phases& phases,
                                  std::optional<FinishWithin> budget = std::nullopt) {
    const detail::Language& language = detail::GrammarAccess::language(grammar);
    return assemble(grammar, vocabulary, detail::PhaseLayer<>::make(phases, language, vocabulary),
                    budget_layer(vocabulary, budget));
  }

  /// The vocabulary that the masks cover.
  [[nodiscard]] const Vocabulary& vocabulary() const { return trail_.setup().vocabulary; }

  /// Sets the bit of each legal token and clears all others: token i is bit i % 32 of word i / 32.
  /// `words` has at least `vocabulary().mask_words()`. After a stop id, only stop ids are legal.
  /// Fails if no token is, which takes a vocabulary that lacks a byte or a stop id.
  void fill_mask(std::span<std::uint32_t> words) const { try_fill_mask(words).value(); }

  /// `fill_mask`, without exceptions.
  Status try_fill_mask(std::span<std::uint32_t> words) const {
    const auto size = static_cast<std::size_t>(vocabulary().mask_words());
    if (words.size() < size) {
      return detail::make_error(ErrorCode::bad_input, "the mask has ", words.size(),
                                " words, but the vocabulary needs ", size);
    }
    std::fill(words.begin() + static_cast<std::ptrdiff_t>(size), words.end(), 0);
    if (Status status = trail_.fill_text_mask(words.first(size)); !status) return status;
    const bool may_stop = is_complete();
    if (may_stop) detail::allow_tokens(words, vocabulary().stop_ids());
    if ((may_stop && !vocabulary().stop_ids().empty()) || !detail::is_empty_mask(words)) return {};
    return detail::make_error(ErrorCode::no_candidates,
                              may_stop
                                  ? "the text has ended, but the vocabulary has no stop id"
                                  : "the vocabulary has no token that the grammar allows here");
  }

  /// Takes a token if it is legal. Otherwise gives false, and nothing changes.
  bool accept(Token token) { return try_accept(token).value(); }

  /// `accept`, without exceptions. The error is a work limit; an illegal token is still false.
  Result<bool> try_accept(Token token) {
    Result<bool> taken = trail_.step(token);
    if (taken && *taken) trail_.commit(1);
    return taken;
  }

  /// Takes tokens up to the first illegal one, and gives how many it took.
  Count accept_draft(std::span<const Token> draft) { return try_accept_draft(draft).value(); }

  /// `accept_draft`, without exceptions.
  Result<Count> try_accept_draft(std::span<const Token> draft) {
    Result<Count> taken = step_along(draft);
    if (taken) trail_.commit(*taken);
    return taken;
  }

  /// How many tokens `accept_draft` would take.
  [[nodiscard]] Count count_legal(std::span<const Token> draft) const {
    return try_count_legal(draft).value();
  }

  /// `count_legal`, without exceptions.
  Result<Count> try_count_legal(std::span<const Token> draft) const {
    Result<Count> taken = step_along(draft);
    if (taken) trail_.step_back(*taken);
    return taken;
  }

  /// Whether the text so far is in the language. Stop ids are legal exactly then.
  [[nodiscard]] bool is_complete() const { return trail_.is_complete(); }

  /// Whether a stop id has been accepted.
  [[nodiscard]] bool has_stopped() const { return trail_.has_stopped(); }

  /// Undoes the last `count` accepted tokens, stop ids included.
  void rollback(Count count) { try_rollback(count).value(); }

  /// `rollback`, without exceptions.
  Status try_rollback(Count count) {
    if (count < 0 || count > trail_.undoable()) {
      return detail::make_error(ErrorCode::bad_rollback, "cannot undo ", count, " tokens; ",
                                trail_.undoable(), " can be undone");
    }
    trail_.undo(count);
    return {};
  }

  /// Remembers only the last `depth` tokens from now on, so that memory stops growing.
  void limit_rollback(Count depth) { try_limit_rollback(depth).value(); }

  /// `limit_rollback`, without exceptions.
  Status try_limit_rollback(Count depth) {
    if (depth < 0) return negative("the rollback depth", depth);
    trail_.set_depth(depth);
    return {};
  }

  /// Goes back to the start.
  void reset() { trail_ = trail_.restarted().value(); }

  /// The bytes with which every legal continuation begins, up to 4,096. They may end inside a
  /// character. Empty if the text may stop here.
  [[nodiscard]] std::string forced_bytes() const { return try_forced_bytes().value(); }

  /// `forced_bytes`, without exceptions.
  Result<std::string> try_forced_bytes() const {
    Result<detail::ForcedText> forced = detail::ForcedText::of(trail_.parser());
    if (!forced) return forced.error();
    return std::move(forced->bytes);
  }

  /// Legal tokens that an engine can accept without calling the model: the forced bytes by longest
  /// match, less any tail that a longer token could merge with what follows.
  [[nodiscard]] std::vector<Token> forced_tokens() const { return try_forced_tokens().value(); }

  /// `forced_tokens`, without exceptions.
  Result<std::vector<Token>> try_forced_tokens() const {
    const Result<detail::ForcedText> forced = detail::ForcedText::of(trail_.parser());
    if (!forced) return forced.error();
    std::vector<Token> tokens = forced->tokens(detail::TokenIndex::of(vocabulary()).trie());
    const Result<Count> legal = try_count_legal(tokens);
    if (!legal) return legal.error();
    tokens.resize(static_cast<std::size_t>(*legal));
    return tokens;
  }

  /// The fewest tokens that spell a shortest completion. At the start, it is the smallest budget
  /// that `FinishWithin` takes.
  [[nodiscard]] Count min_tokens() const { return try_min_tokens().value(); }

  /// `min_tokens`, without exceptions.
  Result<Count> try_min_tokens() const {
    const Result<detail::Plan> plan = detail::shortest_plan(trail_.parser(), vocabulary());
    if (!plan) return plan.error();
    return std::ssize(plan->tokens());
  }

 private:
  friend class GrammarMask;

  explicit Matcher(detail::Trail trail) : trail_{std::move(trail)} {}

  static Error negative(std::string_view what, Count value) {
    return detail::make_error(ErrorCode::bad_parameter, what, " is ", value,
                              "; it must be at least 0");
  }

  static Result<detail::SharedLayer> own_phases(const Grammar& grammar,
                                                const Vocabulary& vocabulary) {
    const detail::Language& language = detail::GrammarAccess::language(grammar);
    if (language.own_phases == nullptr) return detail::SharedLayer{};
    return language.own_phases(language, vocabulary);
  }

  template <class = detail::Deferred>
  static Result<detail::SharedLayer> budget_layer(const Vocabulary& vocabulary,
                                                  std::optional<FinishWithin> budget) {
    if (!budget) return detail::SharedLayer{};
    if (budget->tokens < 0) return negative("the budget", budget->tokens);
    return detail::SharedLayer{std::make_shared<detail::BudgetLayer<>>(vocabulary, budget->tokens)};
  }

  static Result<Matcher> assemble(const Grammar& grammar, const Vocabulary& vocabulary,
                                  const Result<detail::SharedLayer>& phases,
                                  const Result<detail::SharedLayer>& budget) {
    if (!phases || !budget) return (phases ? budget : phases).error();
    Result<detail::Trail> trail = detail::Trail::start(std::make_shared<const detail::MatcherSetup>(
        detail::MatcherSetup{grammar, vocabulary, *phases, *budget}));
    if (!trail) return trail.error();
    return Matcher{std::move(*trail)};
  }

  Result<Count> step_along(std::span<const Token> draft) const {
    Count count = 0;
    const detail::OnExit back{[&] { trail_.step_back(count); }};
    for (const Token token : draft) {
      const Result<bool> taken = trail_.step(token);
      if (!taken) return taken.error();
      if (!*taken) break;
      ++count;
    }
    return std::exchange(count, 0);
  }

  mutable detail::Trail trail_;  // questions step forward and back
};

}  // namespace tokendraw
