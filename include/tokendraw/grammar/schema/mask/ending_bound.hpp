#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/mask/rule_costs.hpp"
#include "tokendraw/grammar/schema/run/lookahead.hpp"

namespace tokendraw::detail::schema {

/// Bounds the tokens of the ending after any one token, so that a budget with room need not look at
/// the tokens at all. The ending is what each open container still owes, plus the dearest thing
/// that one token can leave unfinished: the open value, or a new part of a container within reach.
class EndingBound {
 public:
  EndingBound(JsonMachine& machine, const Vocabulary& vocabulary)
      : machine_{machine},
        costs_{vocabulary, machine.plan.options, machine.work},
        brackets_{TokenIndex::table<StructureTokens>(vocabulary).most_brackets} {}

  Count after_one_token(const Cursor& at) {
    follow(*at.frame);
    const OpenLevel& here = levels_.back();
    Count cost = plus(here.ending, open_part(at));
    for (Count exits = 0; exits <= costs_.reach.most_exits && exits < std::ssize(levels_);
         ++exits) {
      const OpenLevel& level = levels_[levels_.size() - 1 - index(exits)];
      cost = (std::max)(cost, plus(level.ending, level.new_part));
      // The open key may be one of those that it waits for.
      if (level.long_keys > (exits == 0 && at.is_in_key() ? 1 : 0)) break;
    }
    // The token may go on with an escape that has begun.
    if (at.is_in_quotes() && !at.is_between_chars())
      cost = plus(cost, TokenReach::longest_escape_rest);
    if (costs_.meets_patterns) {
      const Count typed = std::ssize(machine_.stacks.text_of(at)) + costs_.reach.longest_quoting;
      const Count longest_used = (std::max)({here.longest_used, typed, costs_.longest_name});
      cost = plus(cost, times(longest_used + 1, widest_char));
    }
    const bool is_known =
        times(cost, RuleCosts::most_bytes_per_token) <= Count{Completion::max_bytes};
    return is_known ? cost : unknown_size;
  }

  /// A group in a string ends by threads of one kind, and one in a number ends it as soon as it
  /// can.
  bool groups_end_as_tokens(const Cursor& at) {
    if (!at.is_in_quotes()) {
      const auto has_numbers = [](const ValueOffer& offer) {
        return !offer.values->numbers.empty();
      };
      return at.phase == JsonPhase::after_value ||
             std::count_if(at.frame->offers.begin(), at.frame->offers.end(), has_numbers) <= 1;
    }
    const std::span<const ScalarThread> threads = machine_.stacks.threads_of(at);
    const auto text = std::find_if(threads.begin(), threads.end(),
                                   [](const ScalarThread& each) { return each.is_text(); });
    if (text == threads.end()) return true;
    for (std::size_t place = 0; place < threads.size(); ++place) {
      const ScalarThread& thread = threads[place];
      // Tokens that lead towards a name are left out of the groups of its own alternative.
      const bool is_beside_text =
          at.is_in_key() && place + 1 < threads.size() && threads[place + 1].owner == thread.owner;
      // No word ends sooner than a text that may end anywhere.
      const bool is_outdone = !avoids_used(at, thread) && thread.owner == text->owner &&
                              text->text.rule->max == infinite &&
                              may_end_after_any(*text->text.rule, at.chars, 0);
      if (thread.is_text() ? !parts_from_others(at, threads, place)
                           : !(is_beside_text || is_outdone))
        return false;
      if (!at.is_in_key()) continue;
      const ObjectRule& rule = *at.alternative_of(thread).object;
      if (rule.min > at.frame->count + 1 && rule.asks_for_more_keys()) return false;
    }
    follow(*at.frame);
    return !levels_.back().makes_up_items;
  }

 private:
  /// The costs of one frame on the way from the top to the cursor.
  struct OpenLevel {
    std::shared_ptr<const Frame> frame;
    Count ending = 0;    // of the whole text, after the frame's open part
    Count new_part = 0;  // what a token may add by beginning another part
    Count longest_used = 0;
    bool makes_up_items = false;  // it or one around it owes items that must differ
    int long_keys = 0;            // it needs at least so many keys that no token writes whole
  };

  /// Makes `levels_` end with the frame. Most of them are those of the last call.
  void follow(const Frame& frame) {
    constexpr std::size_t most_to_search = 8;
    missing_.clear();
    std::size_t kept = 0;
    for (const Frame* next = &frame; next != nullptr && kept == 0; next = next->parent.get()) {
      for (std::size_t end = levels_.size(); end > 0 && levels_.size() - end < most_to_search;
           --end) {
        if (levels_[end - 1].frame.get() == next) kept = end;
      }
      if (kept == 0) missing_.push_back(next);
    }
    levels_.resize(kept);
    for (; !missing_.empty(); missing_.pop_back()) levels_.push_back(measure(*missing_.back()));
  }

  OpenLevel measure(const Frame& frame) {
    if (frame.is_top()) return {frame.shared_from_this()};
    const OpenLevel& outer = levels_.back();
    OpenLevel level{frame.shared_from_this(), 0, 0,
                    std::max<Count>(outer.longest_used, static_cast<Count>(frame.seen.longest())),
                    outer.makes_up_items};
    machine_.work.spend(4 * frame.weight);
    level.long_keys = frame.is_array() ? 0 : 2;
    for (const Alternative& way : frame.alternatives) {
      if (way.array != nullptr) {
        const Count rest = plus(costs_.rest(*way.array, frame.count + 1),
                                costs_.growth(*way.array, frame.count, level.longest_used));
        level.ending = (std::max)(level.ending, rest);
        level.new_part = (std::max)(level.new_part, costs_.new_item(*way.array, brackets_));
        level.makes_up_items |= way.array->unique && way.array->min > frame.count + 1;
      } else {
        const std::uint64_t* used = frame.used_names.data() + way.names_begin;
        for (const ObjectRule& rule : way.object_rules()) {
          level.ending = (std::max)(level.ending, costs_.rest(rule, frame.count, used));
          level.new_part = (std::max)(level.new_part, costs_.new_member(rule, brackets_));
        }
        level.long_keys = count_long_keys(frame, way, level.long_keys);
      }
    }
    level.ending = machine_.work.exhausted() ? infinite : plus(level.ending, outer.ending);
    return level;
  }

  [[nodiscard]] int count_long_keys(const Frame& frame, const Alternative& way, int most) const {
    const ObjectRule& rule = *way.object;
    int count = 0;
    for (std::size_t name = 0; way.missing > 0 && name < rule.names.size() && count < most;
         ++name) {
      if (rule.slots[name].required && !frame.has_used(way, name) &&
          !costs_.reach.can_close(rule.names[name]))
        ++count;
    }
    return count;
  }

  /// What finishing the open key or value adds, wherever in it a token ends.
  Count open_part(const Cursor& at) {
    Count cost = 0;
    if (at.is_in_key()) {
      for (const ScalarThread& thread : machine_.stacks.threads_of(at)) {
        if (thread.is_text()) {
          // The rest of the key counts as a new part, but may open more than a whole key can.
          const auto* others = class_of(*at.alternative_of(thread).object, thread.text.key_slot);
          cost = (std::max)(cost, costs_.entered(others->slot, brackets_));
          continue;
        }
        for (std::uint32_t place = 0; place <= thread.co_owners; ++place)
          cost = (std::max)(cost, entered_by_name(at, thread.of_owner(place)));
      }
      return cost;
    }
    if (at.phase == JsonPhase::after_value || at.phase == JsonPhase::at_end) return 0;
    if (at.phase == JsonPhase::key || at.phase == JsonPhase::first_key) return 0;
    machine_.work.spend(2 * at.frame->offers.size());
    for (const ValueOffer& offer : at.frame->offers) {
      cost = (std::max)(cost, costs_.scalar(*offer.values, offer.distinct));
      if (at.is_in_gap()) cost = (std::max)(cost, costs_.inside(*offer.values, brackets_));
    }
    return plus(cost, costs_.comma);
  }

  /// What a member adds if the token closes the open key as one of the thread's names.
  Count entered_by_name(const Cursor& at, const ScalarThread& thread) {
    const Alternative& way = at.alternative_of(thread);
    machine_.work.spend(1 + (thread.words.end - thread.words.first) / 4);
    Count cost = 0;
    for (std::size_t name = thread.words.first; name < thread.words.end; ++name) {
      const std::string_view rest = way.object->names[name].substr(at.decoded_bytes);
      if (at.is_between_chars() && !costs_.reach.can_close(rest)) continue;
      machine_.work.spend(way.object_rules().size() / 4);
      for (const ObjectRule& rule : way.object_rules())
        cost = (std::max)(cost, costs_.entered(rule.slots[name], brackets_));
    }
    return cost;
  }

  /// Whether each earlier thread of text is alike, or is of the same key or value and shares no
  /// next character with this one.
  bool parts_from_others(const Cursor& at, std::span<const ScalarThread> threads,
                         std::size_t place) {
    const ScalarThread& thread = threads[place];
    for (const ScalarThread& other : threads.first(place)) {
      if (!other.is_text()) continue;
      if (are_alike(other, thread)) return true;
      if (other.owner != thread.owner || (at.is_in_key() && at.frame->alternatives.size() > 1))
        return false;
      for (const Dfa::Edge& edge : thread.text.rule->dfa->edges(thread.text.state)) {
        const auto others = other.text.rule->dfa->edges_from(other.text.state, edge.low);
        if (!machine_.work.spend(1) || (!others.empty() && others[0].low <= edge.high))
          return false;
      }
    }
    return true;
  }

  JsonMachine& machine_;
  RuleCosts costs_;
  Count brackets_;  // that one token can open
  std::vector<OpenLevel> levels_;
  std::vector<const Frame*> missing_;  // scratch
};

}  // namespace tokendraw::detail::schema
