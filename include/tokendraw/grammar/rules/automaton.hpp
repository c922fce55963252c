#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/grammar/rules/machine.hpp"
#include "tokendraw/grammar/rules/state_groups.hpp"
#include "tokendraw/grammar/rules/state_masks.hpp"

namespace tokendraw::detail {

/// A machine over one vocabulary: it steps by tokens, and remembers its masks.
/// All of it is a cache, which can be dropped and made again from the terms.
class Automaton {
 public:
  Automaton(Lexemes& terms, std::unique_ptr<Machine> machine, const Vocabulary& vocabulary,
            Team& team)
      : terms_{terms},
        index_{TokenIndex::of(vocabulary)},
        machine_{std::move(machine)},
        tokens_{terms, *machine_, vocabulary},
        masks_{tokens_, team} {}

  Machine& machine() { return *machine_; }
  StateMasks& masks() { return masks_; }
  StateGroups& groups() { return groups_; }

  State start(std::size_t entry) {
    State& state = starts_[entry];
    if (state == Memo::missing) state = machine_->start(entry);
    return state;
  }

  /// The state after a token, which the grammar may take by its bytes, by its name, or both ways.
  State after(State state, Token token, std::string_view bytes) {
    State next = bytes.empty() ? dead : state;
    for (const char byte : bytes) next = machine_->step(next, static_cast<std::uint8_t>(byte));
    if (token == no_token) return next;
    for (const TokenEdge& edge : machine_->token_edges(state)) {
      if (!edge.tokens->contains(token, bytes.empty())) continue;
      next = next == dead ? edge.target : machine_->unite(next, edge.target);
    }
    return next;
  }

  /// As `Parser::place_key`.
  [[nodiscard]] std::uint64_t key_of(State state) const { return terms_.hash(state).low; }

  /// As `Parser::next_bytes`.
  ByteSet next_bytes(State state) {
    ByteSet bytes = machine_->next_bytes(state);
    if (!machine_->token_edges(state).empty()) bytes.add_range(0, 255);
    return bytes;
  }

  /// As `Parser::completion_bound`.
  Count completion_bound(State state) {
    std::uint32_t& bound = completion_bounds_[state];
    if (bound == Memo::missing) {
      LongestCompletion longest{index_, terms_.step_work()};
      groups_.group(state, longest);
      bound = static_cast<std::uint32_t>(longest.tokens);
    }
    return bound > Completion::max_bytes ? unknown_size : bound;
  }

  [[nodiscard]] std::size_t memory() const {
    return machine_->memory() + tokens_.memory() + masks_.memory() + groups_.memory() +
           starts_.memory() + completion_bounds_.memory();
  }

 private:
  /// Finds the most tokens that the completion of any group takes.
  struct LongestCompletion final : TokenGroups {
    LongestCompletion(const TokenIndex& of, Work& meter) : index{of}, work{meter} {}

    void add_mask(std::span<const std::uint32_t> /*words*/, const Completion& next) override {
      add(next);
    }
    void add_list(std::span<const Token> /*list*/, const Completion& next) override { add(next); }

    void add(const Completion& next) {
      if (next.size() <= tokens) return;  // A text has no more tokens than bytes.
      const auto spelled = spell(index, next, unknown_size, work);
      tokens = (std::max)(tokens, spelled ? spelled->size() : Completion::max_bytes + 1);
    }

    const TokenIndex& index;
    Work& work;
    std::size_t tokens = 0;
  };

  Terms& terms_;
  const TokenIndex& index_;
  std::unique_ptr<Machine> machine_;
  ThreadTokens tokens_;
  StateMasks masks_;
  StateGroups groups_{tokens_};
  Memo starts_;
  Memo completion_bounds_;
};

}  // namespace tokendraw::detail
