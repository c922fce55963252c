#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/grammar/capture.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/matcher_options.hpp"
#include "tokendraw/grammar/phases.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

namespace detail {
class Trail;
}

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
  Matcher(const Grammar& grammar, const Vocabulary& vocabulary, std::optional<FinishWithin> budget)
      : Matcher{try_make(grammar, vocabulary, budget).value()} {}

  /// With phases before the grammar. A budget covers them too.
  Matcher(const Grammar& grammar, const Vocabulary& vocabulary, const Phases& phases,
          std::optional<FinishWithin> budget = std::nullopt)
      : Matcher{try_make(grammar, vocabulary, phases, budget).value()} {}

  /// With any of those, healed bytes, or stop ids of its own.
  Matcher(const Grammar& grammar, const Vocabulary& vocabulary, const MatcherOptions& options)
      : Matcher{try_make(grammar, vocabulary, options).value()} {}

  /// The constructor, without exceptions.
  static Result<Matcher> try_make(const Grammar& grammar, const Vocabulary& vocabulary) {
    return try_make(grammar, vocabulary, Phases{});
  }

  /// The constructor, without exceptions.
  static Result<Matcher> try_make(const Grammar& grammar, const Vocabulary& vocabulary,
                                  std::optional<FinishWithin> budget) {
    return try_make(grammar, vocabulary, Phases{}, budget);
  }

  /// The constructor, without exceptions.
  static Result<Matcher> try_make(const Grammar& grammar, const Vocabulary& vocabulary,
                                  const Phases& phases,
                                  std::optional<FinishWithin> budget = std::nullopt) {
    return try_make(grammar, vocabulary, MatcherOptions{.phases = phases, .budget = budget});
  }

  /// The constructor, without exceptions.
  static Result<Matcher> try_make(const Grammar& grammar, const Vocabulary& vocabulary,
                                  const MatcherOptions& options);

  Matcher(const Matcher& other);
  Matcher(Matcher&& other) noexcept;
  Matcher& operator=(const Matcher& other) { return *this = Matcher{other}; }
  Matcher& operator=(Matcher&& other) noexcept;
  ~Matcher();

  /// The vocabulary that the masks cover, with the matcher's own stop ids if it has any.
  [[nodiscard]] const Vocabulary& vocabulary() const;

  /// Sets the bit of each legal token and clears all others: token i is bit i % 32 of word i / 32.
  /// `words` has at least `vocabulary().mask_words()`. After a stop id, only stop ids are legal.
  /// Fails if no token is, which takes a vocabulary that lacks a byte or a stop id.
  void fill_mask(std::span<std::uint32_t> words) const { try_fill_mask(words).value(); }

  /// `fill_mask`, without exceptions.
  Status try_fill_mask(std::span<std::uint32_t> words) const;

  /// Takes a token. An illegal one is a `forbidden_token` error.
  void advance(Token token) { try_advance(token).value(); }

  /// `advance`, without exceptions. It tests true only if the token was taken.
  Status try_advance(Token token);

  /// Takes a token if it is legal. Otherwise gives false, and nothing changes.
  bool accept(Token token) { return try_accept(token).value(); }

  /// `accept`, without exceptions. For an illegal token the result tests true, and holds false;
  /// `try_advance` has no such trap.
  Result<bool> try_accept(Token token);

  /// Takes all of the bytes if they are legal, as from a reply that has begun, or else none. They
  /// are one step for `rollback`, and no token for a budget or a `max_tokens`.
  bool accept_text(std::string_view bytes) { return try_accept_text(bytes).value(); }

  /// `accept_text`, without exceptions.
  Result<bool> try_accept_text(std::string_view bytes);

  /// Takes tokens up to the first illegal one, and gives how many it took.
  Count accept_draft(std::span<const Token> draft) { return try_accept_draft(draft).value(); }

  /// `accept_draft`, without exceptions.
  Result<Count> try_accept_draft(std::span<const Token> draft);

  /// How many tokens `accept_draft` would take.
  [[nodiscard]] Count count_legal(std::span<const Token> draft) const {
    return try_count_legal(draft).value();
  }

  /// `count_legal`, without exceptions.
  Result<Count> try_count_legal(std::span<const Token> draft) const;

  /// Whether the text so far is in the language. Stop ids are legal exactly then.
  [[nodiscard]] bool is_complete() const;

  /// What each `Grammar::capture` has taken so far, in order of opening. While parses compete it
  /// may change: it shows the preferred one that is complete, or else the preferred one.
  [[nodiscard]] std::vector<Capture> captures() const { return try_captures().value(); }

  /// `captures`, without exceptions.
  Result<std::vector<Capture>> try_captures() const;

  /// Whether a stop id has been accepted.
  [[nodiscard]] bool has_stopped() const;

  /// Undoes the last `count` accepted tokens, stop ids included.
  void rollback(Count count) { try_rollback(count).value(); }

  /// `rollback`, without exceptions.
  Status try_rollback(Count count);

  /// Remembers only the last `depth` tokens from now on, so that memory stops growing.
  void limit_rollback(Count depth) { try_limit_rollback(depth).value(); }

  /// `limit_rollback`, without exceptions.
  Status try_limit_rollback(Count depth);

  /// Goes back to the start.
  void reset();

  /// Where the text stands and what can be undone, as bytes that every later release reads.
  [[nodiscard]] std::vector<std::byte> save() const { return try_save().value(); }

  /// `save`, without exceptions.
  Result<std::vector<std::byte>> try_save() const;

  /// Goes to where a matcher with the same grammar, vocabulary and options was saved. This one
  /// keeps its own rollback depth.
  void restore(std::span<const std::byte> bytes) { try_restore(bytes).value(); }

  /// `restore`, without exceptions.
  Status try_restore(std::span<const std::byte> bytes);

  /// The bytes with which every legal continuation begins, up to 4,096. They may end inside a
  /// character. Empty if the text may stop here.
  [[nodiscard]] std::string forced_bytes() const { return try_forced_bytes().value(); }

  /// `forced_bytes`, without exceptions.
  Result<std::string> try_forced_bytes() const;

  /// Legal tokens that an engine can accept without calling the model: the forced bytes by longest
  /// match, less any tail that a longer token could merge with what follows.
  [[nodiscard]] std::vector<Token> forced_tokens() const { return try_forced_tokens().value(); }

  /// `forced_tokens`, without exceptions.
  Result<std::vector<Token>> try_forced_tokens() const;

  /// The fewest tokens that spell a shortest completion. At the start, it is the smallest budget
  /// that `FinishWithin` takes.
  [[nodiscard]] Count min_tokens() const { return try_min_tokens().value(); }

  /// `min_tokens`, without exceptions.
  Result<Count> try_min_tokens() const;

 private:
  friend class GrammarMask;

  explicit Matcher(std::unique_ptr<detail::Trail> trail);

  std::unique_ptr<detail::Trail> trail_;  // even a question steps it forward and back
};

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/matcher.hpp"
#endif
