#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/plan/builder.hpp"
#include "tokendraw/grammar/schema/plan/families.hpp"
#include "tokendraw/grammar/schema/plan/sizes.hpp"
#include "tokendraw/grammar/schema/plan/unique_items.hpp"

// The second half of planning. It finds the size of every rule's shortest text, and keeps only the
// rules that have one, so that a parser never enters a value that it cannot finish.
//
// All sizes start infinite, and `Values` are measured again whenever one that they hold shrinks.
// Sizes only fall, so that ends, and a rule that needs itself without end stays infinite. Then a
// keyword that could not be enforced is an error if some text reaches it, and so is a rule under
// which a legal prefix might have no legal ending.

namespace tokendraw::detail::schema {

class Planner {
 public:
  Planner(CompileContext& context, SchemaPlan& plan) : context_{context}, plan_{plan} {}

  Status run(SchemaTerm root, ShapeFilter* filter) {
    drafts_ = RuleBuilder{context_, plan_, filter}.build(root);
    const bool lenient = context_.options.lenient;
    do {
      has_dropped_ = false;
      measure_all();
      if (context_.work.exhausted()) return out_of_work();
      for (const ValuesDraft& draft : drafts_) check(draft);
      if (context_.work.exhausted()) return out_of_work();
    } while (lenient && has_dropped_);
    if (!plan_.root->exist()) {
      return make_error(ErrorCode::unsatisfiable, "JSON Schema: no value satisfies it");
    }
    if (refusal_ != nullptr && !lenient) {
      return make_error(refusal_->code, "JSON Schema: ", refusal_->describe());
    }
    for (Values& values : plan_.values) {
      drop_textless(values.arrays);
      drop_textless(values.objects);
      plan_.widest = (std::max)(plan_.widest, longest_ending(values));
    }
    for (Values& values : plan_.values) find_families(values.objects, plan_.families);
    plan_.automata.swap(context_.automata.store);
    plan_.decimals.swap(context_.decimals);
    return {};
  }

  /// After `run`: whether it failed for a keyword or a limit, or would have but for `lenient`.
  [[nodiscard]] bool has_refused() const {
    return refusal_ != nullptr || context_.work.exhausted();
  }

 private:
  template <class Rule>
  requires std::same_as<Rule, ArrayRule> || std::same_as<Rule, ObjectRule>
  static void drop_textless(std::vector<Rule>& rules) {
    std::size_t kept = 0;
    for (Rule& rule : rules) {
      if (rule.size == infinite) continue;
      if (&rule != &rules[kept]) rules[kept] = std::move(rule);
      ++kept;
    }
    while (rules.size() > kept) rules.pop_back();
  }

  [[nodiscard]] Error out_of_work() const {
    const KeywordPlace& last = context_.place;
    return make_error(ErrorCode::limit_exceeded, "JSON Schema: building it takes more than ",
                      context_.options.limits.build_work, " units of work",
                      last.value != nullptr ? concat(", the last for ", last.describe()) : "");
  }

  void measure_all() {
    std::vector<std::uint32_t> queue;
    const auto add = [&](std::uint32_t number) {
      if (!std::exchange(drafts_[number].is_queued, true)) queue.push_back(number);
    };
    // Inner values were found last, and go first.
    for (std::uint32_t number = next_number(drafts_); number > 0; --number) add(number - 1);
    for (std::size_t next = 0; next < queue.size() && context_.work.spend(1); ++next) {
      ValuesDraft& draft = drafts_[queue[next]];
      draft.is_queued = false;
      if (!measure(*draft.values, *draft.shapes, comma_size(context_.options), context_.work))
        continue;
      for (const std::uint32_t user : draft.users) add(user);
    }
  }

  /// Keeps the first refusal.
  void report(const KeywordRefusal* refusal) {
    if (refusal_ == nullptr) refusal_ = refusal;
  }

  /// For a keyword that the caller takes out of its rule.
  const KeywordRefusal* drop(const KeywordPlace& place, std::string_view reason) {
    has_dropped_ = true;
    return context_.refuse(ErrorCode::unsupported, place, reason);
  }

  /// Reports the refusals of the types that have a text.
  void check(const ValuesDraft& draft) {
    Values& values = *draft.values;
    if (!values.exist()) return;
    const NormalForm& shapes = *draft.shapes;
    report(draft.refusal);
    if (values.literals != 0) report(shapes.refusals[literal_type]);
    if (values.number_size < infinite) report(shapes.refusals[number_type]);
    if (values.string_size < infinite) report(shapes.refusals[string_type]);
    for (std::size_t at = 0; at < values.arrays.size(); ++at) {
      if (values.arrays[at].size == infinite) continue;
      report(shapes.refusals[array_type]);
      check_tallies(values.arrays[at], shapes.arrays[at]);
      check_unique(values.arrays[at], shapes.arrays[at]);
    }
    for (std::size_t at = 0; at < values.objects.size(); ++at) {
      if (values.objects[at].size == infinite) continue;
      report(shapes.refusals[object_type]);
      check_needs(values.objects[at], shapes.objects[at]);
    }
  }

  /// Several tallies can be enforced if each can be met by one more item at the very end.
  void check_tallies(ArrayRule& rule, const ArrayShape& shape) {
    bool can_wait = rule.max == infinite && rule.tallies.size() <= max_demands;
    for (std::size_t at = 0; at < rule.tallies.size(); ++at) {
      can_wait &= rule.tallies[at].min == 1 && rule.tallies[at].max == infinite;
      can_wait &= rule.positions.back().tallies[at].match->exist();
    }
    if (rule.tallies.size() <= 1 || can_wait) return;
    constexpr std::string_view reason =
        "several contains or negated items on one array must be at most 64, with no maxItems, "
        "minContains or maxContains";
    rule.tallies.clear();
    for (const ItemTally& tally : shape.tallies) drop(tally.place, reason);
    report(drop(shape.tallies.back().place, reason));
  }

  void check_unique(ArrayRule& rule, const ArrayShape& shape) {
    if (!rule.unique || rule.max <= 1) return;
    const std::string_view reason = UniqueItemsCheck{context_.work}.obstacle(rule);
    if (reason.empty()) return;
    rule.unique = false;
    report(drop(shape.unique_place, reason));
  }

  /// A need can be enforced if it can be met by one more key at the very end.
  void check_needs(ObjectRule& rule, const ObjectShape& shape) {
    for (std::size_t at = 0; at < rule.need_sizes.size(); ++at) {
      bool has_spare_keys = false;
      for (const ObjectRule::KeyClass& others : rule.classes) {
        has_spare_keys |= others.supply == plenty && others.witnesses[at]->exist();
      }
      if (has_spare_keys && rule.max == infinite && at < max_demands) continue;
      rule.need_sizes.clear();
      report(drop(shape.needs[at].place,
                  at == max_demands
                      ? "more than 64 negations ask for a key"
                      : "it needs an object with no maxProperties, open to more keys"));
    }
  }

  CompileContext& context_;
  SchemaPlan& plan_;
  std::vector<ValuesDraft> drafts_;
  const KeywordRefusal* refusal_ = nullptr;
  bool has_dropped_ = false;  // sizes must be measured again
};

}  // namespace tokendraw::detail::schema
