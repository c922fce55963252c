#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/index/token_class.hpp"
#include "tokendraw/grammar/rules/byte_classes.hpp"
#include "tokendraw/grammar/rules/lexemes.hpp"

namespace tokendraw::detail {

/// A term that a `Machine` made. Every state but `dead` can still be completed.
using State = Term;

inline constexpr State dead = Regexes::nothing;

/// One way in which a state reads on: a lexeme, in a context that only its machine understands.
struct Thread {
  Lexeme lexeme = 0;  ///< What is left to read of the rule.
  std::uint32_t rule = 0;
  Term call = 0;  ///< Who goes on when the rule ends.

  bool operator==(const Thread&) const = default;
};

/// A step that a grammar allows by naming a token.
struct TokenEdge {
  const TokenClass* tokens = nullptr;
  State target = dead;
};

/// A deterministic automaton over bytes, built as it is walked. Its states live in the store of
/// lexemes, so the machine itself holds nothing that cannot be made again. `RuleMachine` serves
/// regexes and GBNF, and `ChoiceMachine` lists of labels. Only the first has threads or names
/// tokens, so the functions for those have defaults.
class Machine {
 public:
  explicit Machine(const ByteClasses& classes = {}) : classes_{classes} {}
  virtual ~Machine() = default;

  /// Only rules can have more than the entry 0.
  virtual State start(std::size_t entry) = 0;

  ByteSet next_bytes(State state) {
    if (const ByteSet* known = next_bytes_.find(state)) return *known;
    return next_bytes_.add(state, find_next_bytes(state));
  }

  /// `dead` if the byte is not legal.
  State step(State state, std::uint8_t byte) {
    const std::uint64_t key = Memo::key(state, classes_.first_like(byte));
    State next = steps_.find(key);
    if (next != Memo::missing) return next;
    if (state == dead || !next_bytes(state).contains(byte)) return dead;
    next = find_step(state, byte);
    steps_[key] = next;
    return next;
  }

  /// What `next_bytes` and `step` work out once and remember. The byte is known to be legal.
  virtual ByteSet find_next_bytes(State state) = 0;
  virtual State find_step(State state, std::uint8_t byte) = 0;

  /// Whether the text may end here. False for `dead`.
  virtual bool is_final(State state) = 0;

  /// Appends a shortest completion. False if it is too long.
  virtual bool complete(State state, Completion& completion) = 0;

  /// Whether a term from outside, of which only the layout is known, is a state that is safe to
  /// run. No text need lead to it.
  virtual bool is_sound(Term term) = 0;

  /// All the ways in which the state reads bytes. With none, masks walk the state itself.
  virtual std::vector<Thread> threads(State /*state*/) { return {}; }

  /// Whether any text can follow the thread's lexeme.
  virtual bool goes_on(const Thread& /*thread*/) { return false; }

  /// The state that has this thread alone, and all that follows from it without reading.
  virtual State state_of(const Thread& /*thread*/) { return dead; }

  virtual std::vector<TokenEdge> token_edges(State /*state*/) { return {}; }

  /// The state that allows what either does. Only machines with token edges need it.
  virtual State unite(State a, State /*b*/) { return a; }

  [[nodiscard]] virtual std::size_t memory() const {
    return next_bytes_.memory() + steps_.memory();
  }

 private:
  ByteClasses classes_;
  TermCache<ByteSet> next_bytes_;
  Memo steps_;
};

}  // namespace tokendraw::detail
