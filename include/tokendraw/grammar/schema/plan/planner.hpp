#pragma once

#include <algorithm>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/plan/builder.hpp"
#include "tokendraw/grammar/schema/plan/sizes.hpp"

namespace tokendraw::detail::schema {

/// Builds a plan, finds out which of its rules have a text, and keeps only those. A rule under
/// which a legal prefix might have no legal ending is refused.
class Planner {
 public:
  Planner(Context& context, SchemaPlan& plan)
      : context_{context}, plan_{plan}, comma_{comma_size(context.options)} {}

  Status run(SchemaTerm root) {
    drafts_ = RuleBuilder{context_, plan_}.build(root);
    const KeywordRefusal* refusal = nullptr;
    do {
      dropped_ = false;
      if (!measure_all()) {
        const KeywordPlace& at = context_.place;
        return Error{ErrorCode::limit_exceeded,
                     concat("JSON Schema: building it takes more than ",
                            context_.options.limits.build_work, " units of work",
                            at.value != nullptr ? concat(", the last for ", at.keyword, " at ",
                                                         at.document->place_of(*at.value))
                                                : "")};
      }
      refusal = check_reachable();
    } while (dropped_ && context_.options.lenient);
    if (!plan_.root->exist()) {
      return make_error(ErrorCode::unsatisfiable, "JSON Schema: no value satisfies it");
    }
    if (refusal != nullptr && !context_.options.lenient) {
      return make_error(refusal->code,
                        "JSON Schema: ", Context::describe(refusal->place, refusal->reason));
    }
    for (Values& values : plan_.values) finish(values);
    plan_.automata = context_.automata.release();
    return {};
  }

 private:
  /// Sizes only fall, so going on until none changes gives the least fixed point: a rule that
  /// needs itself without end keeps its infinite size.
  bool measure_all() {
    std::vector<std::size_t> queue;
    for (std::size_t at = drafts_.size(); at-- > 0;) {
      queue.push_back(at);
      drafts_[at].waits = true;
    }
    for (std::size_t next = 0; next < queue.size() && context_.work.spend(1); ++next) {
      ValuesDraft& draft = drafts_[queue[next]];
      draft.waits = false;
      if (!measure(draft)) continue;
      for (const std::size_t user : draft.users) {
        if (!std::exchange(drafts_[user].waits, true)) queue.push_back(user);
      }
    }
    return !context_.work.exhausted();
  }

  /// Whether its users have to be measured again.
  bool measure(const ValuesDraft& draft) {
    Values& values = *draft.values;
    Count size = std::min({values.size, values.number_size, values.string_size});
    if (values.literals != 0) size = std::min<Count>(size, values.literals == false_bit ? 5 : 4);
    bool has_news = false;
    const auto take = [&](Count before, Count after) {
      has_news = has_news || (before == infinite && after < infinite);
      size = std::min(size, after);
    };
    for (std::size_t at = 0; at < values.arrays.size(); ++at) {
      const Count before = values.arrays[at].size;
      schema::measure(values.arrays[at], draft.shapes->arrays[at].max, context_.work);
      take(before, values.arrays[at].size);
    }
    for (ObjectRule& rule : values.objects) {
      const Count before = rule.size;
      schema::measure(rule, comma_, context_.work);
      take(before, rule.size);
    }
    return std::exchange(values.size, size) != size || has_news;
  }

  /// The first refusal among values that exist. Drops what it refuses.
  const KeywordRefusal* check_reachable() {
    const KeywordRefusal* first = nullptr;
    const auto keep = [&](const KeywordRefusal* refusal) {
      first = first != nullptr ? first : refusal;
    };
    for (std::size_t number = 0; number < drafts_.size(); ++number) {
      const ValuesDraft& draft = drafts_[number];
      Values& values = *draft.values;
      if (!values.exist()) continue;
      const auto& marks = draft.shapes->refusals;
      keep(draft.refusal);
      if (values.literals != 0) keep(marks[literal_type]);
      if (values.number_size < infinite) keep(marks[number_type]);
      if (values.string_size < infinite) keep(marks[string_type]);
      for (std::size_t at = 0; at < values.arrays.size(); ++at) {
        if (values.arrays[at].size == infinite) continue;
        keep(marks[array_type]);
        keep(check_tallies(values.arrays[at], draft.shapes->arrays[at]));
        keep(check_unique(values.arrays[at], draft.shapes->arrays[at]));
      }
      for (std::size_t at = 0; at < values.objects.size(); ++at) {
        if (values.objects[at].size == infinite) continue;
        keep(marks[object_type]);
        keep(check_needs(values.objects[at], draft.shapes->objects[at]));
      }
    }
    return first;
  }

  const KeywordRefusal* drop(const KeywordPlace& place, std::string_view reason) {
    dropped_ = true;
    return context_.refuse(ErrorCode::unsupported, place, reason);
  }

  const KeywordRefusal* check_tallies(ArrayRule& rule, const ArrayShape& shape) {
    bool can_wait = rule.max == infinite && rule.tallies.size() <= max_demands;
    for (std::size_t at = 0; at < rule.tallies.size(); ++at) {
      can_wait = can_wait && rule.tallies[at].min == 1 && rule.tallies[at].max == infinite &&
                 rule.positions.back().tallies[at].match->exist();
    }
    if (rule.tallies.size() <= 1 || can_wait) return nullptr;
    rule.tallies.clear();
    for (const ItemTally& tally : shape.tallies) drop(tally.place, several_tallies);
    return drop(shape.tallies.back().place, several_tallies);
  }

  const KeywordRefusal* check_unique(ArrayRule& rule, const ArrayShape& shape) {
    if (!rule.unique || rule.max <= 1) return nullptr;
    std::string_view reason;
    if (!rule.tallies.empty()) reason = "it cannot be enforced beside contains";
    if (rule.min > 1 && rule.positions.size() > 1)
      reason = "it cannot be enforced on a tuple with minItems above 1";
    if (rule.min > max_counted_values) reason = "it cannot be enforced with minItems above 1000";
    for (const ArrayRule::Position& position : rule.positions) {
      if (!can_always_differ(*position.item)) {
        reason = "an item that is an array or an object must always have room for one more part";
      }
    }
    if (reason.empty()) return nullptr;
    rule.unique = false;
    return drop(shape.unique_place, reason);
  }

  /// Whether an array or an object that is about to repeat an earlier one can go on instead.
  static bool can_always_differ(const Values& item) {
    const auto array_can = [](const ArrayRule& rule) {
      return rule.size == infinite ||
             (rule.max == infinite && !rule.unique && rule.tallies.empty());
    };
    const auto object_can = [](const ObjectRule& rule) {
      const auto is_open = [](const ObjectRule::KeyClass& others) {
        return others.supply == plenty && others.slot.size < infinite;
      };
      return rule.size == infinite ||
             (rule.max == infinite &&
              std::any_of(rule.classes.begin(), rule.classes.end(), is_open));
    };
    return std::all_of(item.arrays.begin(), item.arrays.end(), array_can) &&
           std::all_of(item.objects.begin(), item.objects.end(), object_can);
  }

  const KeywordRefusal* check_needs(ObjectRule& rule, const ObjectShape& shape) {
    for (std::size_t at = 0; at < rule.need_sizes.size(); ++at) {
      const auto never_runs_out = [at](const ObjectRule::KeyClass& others) {
        return others.supply == plenty && others.witnesses[at]->exist();
      };
      if (rule.max == infinite && at < max_demands &&
          std::any_of(rule.classes.begin(), rule.classes.end(), never_runs_out)) {
        continue;
      }
      rule.need_sizes.clear();
      return drop(shape.needs[at].place,
                  at == max_demands
                      ? "more than 64 negations ask for a key"
                      : "it asks for a key that a bounded object may have no room for");
    }
    return nullptr;
  }

  /// Removes the rules that have no text, and widens the plan's bound by the others.
  void finish(Values& values) {
    const auto is_void = [](const auto& rule) { return rule.size == infinite; };
    std::erase_if(values.arrays, is_void);
    std::erase_if(values.objects, is_void);
    const auto widen = [&](Count size) { plan_.widest = std::max(plan_.widest, size); };
    widen(5);
    for (const NumberRule& rule : values.numbers) {
      if (!rule.takes_any_integer) widen(2 * max_digits + 8);
    }
    // A character takes at most 12 bytes to finish, and 6 to write.
    for (const std::string_view word : values.words) widen(written_size(word) + 13);
    for (const StringRule& rule : values.strings) widen(longest_ending(rule));
    for (const ArrayRule& rule : values.arrays) {
      widen(rule.unique || !rule.tallies.empty() ? infinite : rule.size);
    }
    for (const ObjectRule& rule : values.objects) {
      widen(rule.asks_for_more_keys() ? infinite : rule.size);
      for (const std::string_view name : rule.names) widen(written_size(name) + 20);
      for (const auto& others : rule.classes) {
        widen(others.keys.dfa->takes_all() ? longest_ending(others.keys) + 8 : infinite);
      }
    }
  }

  static Count longest_ending(const StringRule& rule) {
    if (rule.dfa->takes_all()) return plus(rule.min, 13);
    const Count chars = rule.min > 0 ? plus(rule.min, rule.dfa->size()) : rule.dfa->farthest();
    return plus(times(chars, 6), 13);
  }

  static constexpr std::string_view several_tallies =
      "several counts of items can be enforced only if they are at most 64, and each asks for one "
      "item of an unbounded array";

  Context& context_;
  SchemaPlan& plan_;
  Count comma_;
  std::deque<ValuesDraft> drafts_;
  bool dropped_ = false;
};

}  // namespace tokendraw::detail::schema
