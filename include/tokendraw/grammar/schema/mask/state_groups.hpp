#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/run/completer.hpp"

// A budget must know a completion after each legal token, and many tokens lead to states that end
// alike: all runs of whitespace do, and most numbers, and `",` and `a",`.
//
// So this runs each token through the machine, and writes down all that a completion depends on in
// the state that it reaches: its *signature*. Tokens with one signature share one completion. The
// cost is the steps of each token, and one completion for each group.

namespace tokendraw::detail::schema {

class StateGroups {
 public:
  StateGroups(JsonMachine& machine, const Cursor& from) : machine_{machine}, from_{from} {}

  /// Puts the token in a group, unless its state has no signature.
  void add(Token token, std::string_view bytes) {
    Cursor after_token = from_;
    if (!machine_.step(after_token, bytes)) return;
    // Inside a number or a character, states differ that are alike once it is finished.
    if (after_token.phase == JsonPhase::in_number) machine_.end_number(after_token);
    Completion completion;
    const std::optional<Cursor> at = Completer{machine_, after_token, completion}.finish_atom();
    if (!at || !sign(*at)) return;
    machine_.work.spend(8 + signature_.size() / 4);
    signature_ += completion.bytes;
    const auto [place, is_new] = places_.try_emplace(signature_, groups_.size());
    if (is_new) {
      std::shared_ptr<const Frame> frame = at->frame->shared_from_this();
      const bool is_known = finish(*at, completion);
      groups_.push_back({{}, std::move(completion), is_known, std::move(frame)});
    }
    groups_[place->second].tokens.push_back(token);
  }

  void report(TokenGroups& out) const {
    for (const StateGroup& group : groups_) {
      if (group.is_known) out.add_list(group.tokens, group.completion);
    }
  }

 private:
  struct StateGroup {
    std::vector<Token> tokens;
    Completion completion;
    bool is_known = false;               // whether `completion` was found
    std::shared_ptr<const Frame> frame;  // keeps the signature's addresses from being used again
  };

  /// Most completions come back to the container of `from_`, or to the one around it, and are all
  /// alike from there on. That part may be long, and is written once.
  bool finish(const Cursor& at, Completion& completion) {
    const auto is_back = [&](const Cursor& place) {
      return place.phase == JsonPhase::after_value && place.spaces == 0 &&
             (place.frame == from_.frame || place.frame == from_.frame->parent.get());
    };
    const std::optional<Cursor> stop = Completer{machine_, at, completion}.go_until(is_back);
    if (!stop || !is_back(*stop)) return stop.has_value();
    Completion& rest = stop->frame == from_.frame ? inner_rest_ : outer_rest_;
    if (rest.size() == 0 && !Completer{machine_, *stop, rest}.finish_text()) rest.make_unknown();
    machine_.work.spend(rest.size() / 16);
    completion.append(rest);
    return completion.size() <= Completion::max_bytes;
  }

  static Count address(const void* object) {
    return static_cast<Count>(reinterpret_cast<std::uintptr_t>(object));
  }

  void put(std::initializer_list<Count> numbers) {
    signature_.append(reinterpret_cast<const char*>(numbers.begin()),
                      numbers.size() * sizeof(Count));
  }

  /// Writes `signature_`. False under `uniqueItems`, where the values themselves matter.
  bool sign(const Cursor& at) {
    if (at.frame->keeps_values && at.thread_count() > 0) return false;
    const Count due_spaces = at.is_in_gap() ? machine_.due_spaces(at) : 0;
    signature_.clear();
    put({static_cast<Count>(at.phase), due_spaces, static_cast<Count>(at.thread_count())});
    for (const ScalarThread& thread : machine_.stacks.threads_of(at)) sign_thread(at, thread);

    // Each token makes its own new frames, so those are spelt out. An old one has its address.
    bool owes_key = at.phase == JsonPhase::key || at.is_in_key();
    const Frame* frame = at.frame;
    for (; machine_.stacks.is_new(frame, from_, at); frame = frame->parent.get()) {
      if (frame->keeps_values) return false;
      signature_ += '+';
      sign_frame(*frame, owes_key);
      owes_key = false;
    }
    signature_ += '=';
    put({address(frame)});
    return true;
  }

  void sign_thread(const Cursor& at, const ScalarThread& thread) {
    if (!thread.is_text()) {
      const auto [sorted, first, end] = thread.words;
      const auto typed = static_cast<Count>(at.decoded_bytes);
      return put({address(sorted), thread.owner, first, end, typed, 0});
    }
    const auto [rule, state, key_slot] = thread.text;
    const std::string_view text = text_matters(at, thread) ? machine_.stacks.text_of(at) : "";
    const Count length = (std::min)(at.chars, rule->min);
    put({address(rule), thread.owner, state, key_slot, length, std::ssize(text)});
    signature_ += text;
  }

  /// Whether it is a key that might equal another: a used one, or one that a completion makes up.
  bool text_matters(const Cursor& at, const ScalarThread& thread) {
    if (!at.is_in_key()) return false;
    return at.alternative_of(thread).object->asks_for_more_keys() ||
           used_strings(at, thread, machine_.work).has_prefix(machine_.stacks.text_of(at));
  }

  /// With `owes_key`, a completion has to finish or write a key of this frame.
  void sign_frame(const Frame& frame, bool owes_key) {
    put({frame.count, std::ssize(frame.alternatives), std::ssize(frame.links),
         std::ssize(frame.used_names)});
    for (const Alternative& way : frame.alternatives) {
      put({address(way.array), address(way.object), way.parent_offer, way.names_begin,
           way.next_rank, way.is_family, static_cast<Count>(way.tally)});
      if (way.object != nullptr && way.object->asks_for_more_keys()) owes_key = true;
    }
    for (const OfferLink& link : frame.links) {
      put({address(frame.offers[link.offer].values), link.alternative, link.offer,
           static_cast<Count>(link.gain)});
    }
    for (const std::uint64_t bits : frame.used_names) put({static_cast<Count>(bits)});
    // The earlier keys matter only to a completion that makes one up.
    put({owes_key ? address(frame.seen.identity()) : 0});
  }

  JsonMachine& machine_;
  Cursor from_;
  Completion inner_rest_;  // empty until it is needed
  Completion outer_rest_;  // likewise
  std::string signature_;
  std::map<std::string, std::size_t> places_;  // in `groups_`, by signature
  std::vector<StateGroup> groups_;             // in the order of their first tokens
};

}  // namespace tokendraw::detail::schema
