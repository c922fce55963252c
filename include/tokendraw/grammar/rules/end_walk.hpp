#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/machine.hpp"

namespace tokendraw::detail {

/// Tokens by the state that they lead to, in the order in which the states were met.
class TokensByEnd {
 public:
  void add(std::span<const Token> tokens, State end) {
    if (tokens.empty()) return;
    if (lists.empty() || lists[last_].first != end) {
      last_ = numbers_.number(end);
      if (last_ == lists.size()) lists.push_back({end, {}});
    }
    std::vector<Token>& list = lists[last_].second;
    list.insert(list.end(), tokens.begin(), tokens.end());
  }

  std::vector<std::pair<State, std::vector<Token>>> lists;

 private:
  Memo numbers_;
  std::uint32_t last_ = 0;  // Neighbours in the trie mostly end in the same state.
};

/// Finds the state after each token of a subtree, byte by byte.
///
/// A grammar reads the words after a space in the same way in each of its contexts, though through
/// other states. So a long walk is recorded with the few different steps that it took. From a state
/// whose steps fit the record, the same tokens end together, and the trie is not walked again.
class EndWalk {
 public:
  using Node = TokenTrie::Node;

  EndWalk(Terms& terms, Machine& machine, const TokenTrie& trie)
      : terms_{terms}, machine_{machine}, trie_{trie} {}

  /// Adds the tokens below `node`, whose bytes up to there have led to `state`.
  void add_below(State state, Node node, TokensByEnd& found) {
    if (state == dead) return;
    const bool may_be_long = trie_.tokens_under(node).size() >= fewest_to_record &&
                             machine_.next_bytes(state).size() >= fewest_next_bytes;
    if (!may_be_long) return walk(state, node, found);
    for (const Record& record : records_) {
      if (record.node == node && replay(record, state, found)) return;
    }
    Record record = Recorder{*this, state}.record(node);
    replay(record, state, found);
    if (records_.size() == most_records) return;
    bytes_ += record.steps.capacity() * sizeof(RecordedStep);
    for (const auto& [end, tokens] : record.ends.lists) bytes_ += 64 + tokens.capacity() * 4;
    records_.push_back(std::move(record));
  }

  /// Adds those at the node too. `before` is the state before its byte.
  void add_from(State before, Node node, TokensByEnd& found) {
    const State state = terms_.exhausted() ? dead : machine_.step(before, trie_.label(node));
    if (state == dead) return;
    found.add(trie_.tokens_at(node), state);
    if (!trie_.is_leaf(node)) add_below(state, node, found);
  }

  [[nodiscard]] std::size_t memory() const { return bytes_; }

 private:
  static constexpr std::size_t fewest_to_record = 1024;
  static constexpr int fewest_next_bytes = 26;  // as where any word may begin
  static constexpr std::size_t most_records = 128;

  /// States are numbered as they were met, after `dead` and the first.
  struct RecordedStep {
    std::uint32_t from;
    std::uint32_t to;
    std::uint8_t byte;
  };

  struct Record {
    Node node;
    std::vector<RecordedStep> steps;
    TokensByEnd ends;  // by the numbers of the states
  };

  void walk(State state, Node node, TokensByEnd& found) {
    const Node end = trie_.end_child(node);
    terms_.spend_on_step(end - trie_.first_child(node));
    if (terms_.exhausted()) return;
    const ByteSet next = machine_.next_bytes(state);
    for (Node at = trie_.first_child(node); at != end; ++at) {
      if (next.contains(trie_.label(at))) add_from(state, at, found);
    }
  }

  /// The same walk, by the numbers of the states.
  class Recorder {
   public:
    Recorder(EndWalk& owner, State start) : owner_{owner} {
      number_of(dead);
      number_of(start);
    }

    Record record(Node node) && {
      walk(1, node);
      return {node, std::move(steps_), std::move(ends_)};
    }

   private:
    std::uint32_t number_of(State state) {
      const std::uint32_t number = numbers_.number(state);
      if (number == states_.size()) states_.push_back(state);
      return number;
    }

    void walk(std::uint32_t from, Node node) {
      const TokenTrie& trie = owner_.trie_;
      const Node end = trie.end_child(node);
      owner_.terms_.spend_on_step(end - trie.first_child(node));
      for (Node at = trie.first_child(node); at != end && !owner_.terms_.exhausted(); ++at) {
        const std::uint32_t to = step(from, trie.label(at));
        if (to == dead) continue;
        ends_.add(trie.tokens_at(at), to);
        if (!trie.is_leaf(at)) walk(to, at);
      }
    }

    std::uint32_t step(std::uint32_t from, std::uint8_t byte) {
      if (const std::uint32_t to = taken_.find(Memo::key(from, byte)); to != Memo::missing)
        return to;
      const std::uint32_t to = number_of(owner_.machine_.step(states_[from], byte));
      taken_[Memo::key(from, byte)] = to;
      steps_.push_back({from, to, byte});
      return to;
    }

    EndWalk& owner_;
    std::vector<State> states_;
    Memo numbers_;
    Memo taken_;
    std::vector<RecordedStep> steps_;
    TokensByEnd ends_;
  };

  /// False, with nothing added, if the steps from `start` do not fit the record.
  bool replay(const Record& record, State start, TokensByEnd& found) {
    std::vector<State> states{dead, start};
    for (const RecordedStep step : record.steps) {
      terms_.spend_on_step(1);
      if (terms_.exhausted()) return false;
      const State next = machine_.step(states[step.from], step.byte);
      if (step.to == states.size() && next != dead) states.push_back(next);
      if (step.to == states.size() || states[step.to] != next) return false;
    }
    for (const auto& [end, tokens] : record.ends.lists) found.add(tokens, states[end]);
    return true;
  }

  Terms& terms_;
  Machine& machine_;
  const TokenTrie& trie_;
  std::vector<Record> records_;
  std::size_t bytes_ = 0;
};

}  // namespace tokendraw::detail
