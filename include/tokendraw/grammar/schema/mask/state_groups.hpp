#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/run/completer.hpp"

namespace tokendraw::detail::schema {

/// The bytes of a value, as a key.
template <class T>
requires std::has_unique_object_representations_v<T>  //
    std::string_view key_of(const T& value, std::size_t count = 1) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own bytes are the key
  return {reinterpret_cast<const char*>(&value), sizeof(T) * count};
}

/// For a budget: runs tokens through the machine, and groups those that lead to like states.
/// Whitespace, digits and the many ways to close a string then cost a few completions in all.
class StateGroups {
 public:
  StateGroups(JsonMachine& machine, const Cursor& from) : machine_{machine}, from_{from} {}

  void add(Token token, std::string_view bytes) {
    Cursor at = from_;
    if (!machine_.step(at, bytes)) return;
    if (at.phase == JsonPhase::in_number) machine_.end_number(at);
    Completion start;
    if (!Completer{machine_, at, start}.settle(at) || !describe(at)) return;
    machine_.work.spend(8 + key_.size() / 4);
    const auto [known, is_first] = numbers_.try_emplace(key_.append(start.bytes), groups_.size());
    if (is_first) groups_.emplace_back();
    StateGroup& group = groups_[known->second];
    if (group.tokens.empty()) {
      group.frame = at.frame->shared_from_this();
      group.completion = std::move(start);
      group.is_known = Completer{machine_, at, group.completion}.run();
    }
    group.tokens.push_back(token);
  }

  void report(TokenGroups& out) {
    for (const StateGroup& group : groups_) {
      if (group.is_known) out.add_list(group.tokens, group.completion);
    }
  }

 private:
  struct StateGroup {
    std::vector<Token> tokens;
    Completion completion;
    bool is_known = false;
    std::shared_ptr<const Frame> frame;  // keeps the addresses in the key from being used again
  };

  void put(std::initializer_list<Count> numbers) {
    key_ += key_of(*numbers.begin(), numbers.size());
  }

  /// Puts all that a completion depends on in `key_`. False where values are compared.
  bool describe(const Cursor& at) {
    const bool counts_spaces = machine_.plan.options.whitespace == JsonWhitespace::fixed;
    const bool has_place = at.phase >= JsonPhase::opening || (counts_spaces && !at.is_in_quotes());
    const auto threads = machine_.stacks.threads_of(at);
    if (at.frame->keeps_values && !threads.empty()) return false;
    key_.clear();
    put({static_cast<Count>(at.phase), at.calls, has_place ? at.length : 0, std::ssize(threads)});
    for (const ScalarThread& thread : threads) describe(at, thread);
    bool owes_key = at.phase == JsonPhase::key || at.phase == JsonPhase::in_key;
    const Frame* frame = at.frame;
    for (; is_new(at, frame); frame = frame->parent.get()) {
      if (frame->keeps_values) return false;
      key_ += '+';
      describe(*frame, std::exchange(owes_key, false));
    }
    key_ += '=';
    key_ += key_of(frame);
    return true;
  }

  void describe(const Cursor& at, const ScalarThread& thread) {
    const bool is_text = thread.kind == ScalarThread::text;
    const Count length =
        is_text ? std::min(at.length, thread.string_rule().min) : static_cast<Count>(at.word_bytes);
    const std::string_view text =
        is_text && at.phase == JsonPhase::in_key && !is_any_key(at, thread)
            ? machine_.stacks.text_of(at)
            : std::string_view{};
    key_ += key_of(thread.rule);
    put({thread.owner, thread.first, thread.second, length, std::ssize(text)});
    key_ += text;
  }

  void describe(const Frame& frame, bool owes_key) {
    put({frame.count, std::ssize(frame.alternatives), std::ssize(frame.links),
         std::ssize(frame.used_names)});
    for (const Alternative& way : frame.alternatives) {
      key_ += key_of(std::array<const void*, 2>{way.array, way.object});
      put({way.offer, way.first_word, way.next_rank, static_cast<Count>(way.tally)});
      owes_key = owes_key || (way.object != nullptr && way.object->asks_for_more_keys());
    }
    for (const OfferLink& link : frame.links) {
      key_ += key_of(frame.offers[link.offer].values);
      put({link.alternative, link.offer, static_cast<Count>(link.gain)});
    }
    for (const std::uint64_t word : frame.used_names) key_ += key_of(word);
    // Only a key that the completion makes up can meet an earlier one.
    key_ += key_of(owes_key ? frame.seen.identity() : nullptr);
  }

  /// Whether the token made the frame.
  [[nodiscard]] bool is_new(const Cursor& at, const Frame* frame) const {
    for (std::size_t place = from_.frames_end; place < at.frames_end; ++place) {
      if (machine_.stacks.frames[place].get() == frame) return true;
    }
    return false;
  }

  /// Whether the key can equal no other: neither a used one nor one that a completion makes up.
  [[nodiscard]] bool is_any_key(const Cursor& at, const ScalarThread& thread) const {
    return !at.frame->alternatives[thread.owner].object->asks_for_more_keys() &&
           !used_strings(at, thread, machine_.work).has_prefix(machine_.stacks.text_of(at));
  }

  JsonMachine& machine_;
  Cursor from_;
  std::string key_;
  std::unordered_map<std::string, std::size_t> numbers_;
  std::vector<StateGroup> groups_;
};

}  // namespace tokendraw::detail::schema
