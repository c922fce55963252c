#pragma once

#include <concepts>

#include "tokendraw/core/candidates.hpp"
#include "tokendraw/core/history.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw {
namespace detail {

template <class S>
concept Masks = requires(const S& stage, Candidates& candidates) {
  stage.mask(candidates);
};

template <class S>
concept Applies = requires(const S& stage, Candidates& candidates) {
  stage.apply(candidates);
};

/// The stage has one of the two members but cannot be asked for it as a constant.
template <class S>
concept ForgetsConst = (!Masks<S> &&
                        requires(S & stage, Candidates& candidates) { stage.mask(candidates); }) ||
                       (!Applies<S> &&
                        requires(S & stage, Candidates& candidates) { stage.apply(candidates); });

}  // namespace detail

/// A copyable struct with one or both of these. A step calls every `mask`, then every `apply`.
///
///     void mask(Candidates&) const;    // removes tokens without reading logits
///     void apply(Candidates&) const;   // changes or cuts the logits
///
/// It may also have any of these:
///
///     static constexpr std::string_view name;
///     void describe(Description&) const;      // its parameters
///     void drawn(const Drawn&);               // after each draw
///     bool allows(Token) const;               // false makes `accept` fail and change nothing
///     void accept(Token);                     // or (Token, const History&), which has the token
///     void rollback(Count);                   // or (Count, const History&), which still has them
///     bool is_finished() const;               // only a stop id may follow
///     std::vector<Token> forced_tokens() const;  // may be appended without a row
///     void reset();
///     void rebuild(const History&);           // after `prompt` and `restore`
///     void reserve(const Capacity&);
///     void limit(const Limits&);              // before the first token, and before `restore`
///     void save(StateWriter&) const;
///     void restore(StateReader&);
///
/// A member that throws should leave its stage as it was. `rollback` and `reset` should not throw.
template <class S>
concept Stage = std::copy_constructible<S> &&
    (detail::Masks<S> || detail::Applies<S>)&&!detail::ForgetsConst<S>;

/// A draw, for a stage that learns from it. The token may yet not be accepted.
struct Drawn {
  Token token;               ///< The one drawn.
  double probability;        ///< In the distribution that it was drawn from.
  double prior_probability;  ///< Just before the step's first `Candidates::reweigh`, if any.
};

/// The sizes within which steps must allocate nothing.
struct Capacity {
  Count vocabulary;        ///< Logits in a row.
  Count tokens;            ///< Prompt and output together.
  const History& history;  ///< As it is now.
};

namespace detail {

/// Says in words why a type is no stage.
template <class S>
constexpr bool require_stage() {
  static_assert(std::copy_constructible<S>, "a tokendraw stage must be copyable");
  static_assert(
      !ForgetsConst<S>,
      "a tokendraw stage's apply(Candidates&) and mask(Candidates&) must be const; change "
      "state in accept(Token)");
  static_assert(Masks<S> || Applies<S> || ForgetsConst<S>,
                "a tokendraw stage needs a public `void apply(tokendraw::Candidates&) const` or "
                "`void mask(tokendraw::Candidates&) const`");
  return true;
}

}  // namespace detail
}  // namespace tokendraw
