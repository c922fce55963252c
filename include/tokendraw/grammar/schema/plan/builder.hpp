#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/context.hpp"
#include "tokendraw/grammar/schema/plan/rules.hpp"
#include "tokendraw/grammar/schema/plan/sizes.hpp"

// The first half of planning. Starting from the root, it expands each term that a text can reach
// and turns its shapes into rules, in which terms have become pointers to `Values`. Numbers and
// strings get their sizes here. Those of arrays and objects depend on one another, and are left to
// the `Planner`.

namespace tokendraw::detail::schema {

/// One `Values` of a plan, with what is needed only until the plan is finished.
struct ValuesDraft {
  Values* values = nullptr;
  SchemaTerm term = any_value;
  const NormalForm* shapes = nullptr;  ///< Its arrays and objects match those of `values`.
  const KeywordRefusal* refusal = nullptr;
  std::vector<std::uint32_t> users{};  ///< The drafts that hold these values.
  bool is_queued = false;              ///< To be measured.
};

/// Takes out of each set of values what some notation cannot write.
class ShapeFilter {
 public:
  virtual ~ShapeFilter() = default;

  /// The result lives as long as the filter.
  virtual const NormalForm& narrow(const NormalForm& values, bool is_root) = 0;
};

class RuleBuilder {
 public:
  RuleBuilder(CompileContext& context, SchemaPlan& plan, ShapeFilter* filter)
      : context_{context}, plan_{plan}, filter_{filter} {}

  std::vector<ValuesDraft> build(SchemaTerm root) && {
    plan_.root = values_of(root);
    const Work& work = context_.work;
    for (; current_ < drafts_.size() && !work.exhausted(); ++current_) fill_containers();
    // Passes of their own, since lasting blocks among the expander's passing ones would leave the
    // allocator a hole for each value, which it would sort during the first steps.
    for (current_ = 0; current_ < drafts_.size() && !work.exhausted(); ++current_) fill_scalars();
    for (const auto [used, user] : uses_) {
      std::vector<std::uint32_t>& users = drafts_[used].users;
      if (users.empty() || users.back() != user) users.push_back(user);
    }
    return std::move(drafts_);
  }

 private:
  /// Keys outside an object's properties, of all of which the same rules and needs speak.
  struct KeyPart {
    const Dfa* keys = &Dfa::any();
    SchemaTerm value = any_value;
    std::uint64_t needs = 0;  // as bits: those that such a key can meet
  };

  struct DraftUse {
    std::uint32_t used = 0;
    std::uint32_t user = 0;
  };

  /// Queues the term if it is new.
  const Values* values_of(SchemaTerm term) {
    if (term >= draft_ends_.size()) draft_ends_.resize(term + 1);
    const bool is_new = draft_ends_[term] == 0;
    context_.work.spend(is_new ? 12 : 1);
    if (is_new) {
      drafts_.push_back({&plan_.values.emplace_back(), term});
      draft_ends_[term] = next_number(drafts_);
    }
    uses_.push_back({draft_ends_[term] - 1, current_});
    return drafts_[draft_ends_[term] - 1].values;
  }

  void refuse(const KeywordPlace& place, std::string_view reason) {
    drafts_[current_].refusal = context_.refuse(ErrorCode::limit_exceeded, place, reason);
  }

  void fill_containers() {
    Values& values = *drafts_[current_].values;
    const NormalForm& all = context_.expand(drafts_[current_].term);
    const NormalForm& shapes = filter_ != nullptr ? filter_->narrow(all, current_ == 0) : all;
    drafts_[current_].shapes = &shapes;
    context_.work.spend(2 * shapes.weight());
    values.arrays = std::vector<ArrayRule>(shapes.arrays.size());
    values.objects = std::vector<ObjectRule>(shapes.objects.size());
    for (std::size_t at = 0; at < shapes.arrays.size(); ++at)
      fill(values.arrays[at], shapes.arrays[at]);
    for (std::size_t at = 0; at < shapes.objects.size(); ++at)
      fill(values.objects[at], shapes.objects[at]);
  }

  void fill_scalars() {
    Values& values = *drafts_[current_].values;
    const NormalForm& shapes = *drafts_[current_].shapes;
    values.literals = shapes.literals;
    values.words = WordViews(shapes.words);
    for (const std::string_view word : values.words) {
      values.string_size = (std::min)(values.string_size, written_size(word) + 2);
    }
    for (const NumberShape& shape : shapes.numbers) add_number(values, shape);
    values.number_index = MemberIndex{values.numbers, index_work_};
    for (const StringShape& shape : shapes.strings) add_string(values, shape);
  }

  void add_number(Values& values, const NumberShape& shape) {
    NumberRule rule{shape, context_.decimals};
    if (shape.has_value({}) && (shape.forms & NumberShape::bare) != 0) {
      rule.shortest = "0";
    } else {
      if (!context_.work.spend(40)) return;
      const TextSet none;
      NumberSearch search{rule, "", none};
      const std::optional<std::string> text = search.shortest();
      context_.work.spend(search.work());
      if (!text) return;
      rule.shortest = *text;
    }
    values.number_size = std::min<Count>(values.number_size, std::ssize(rule.shortest));
    values.numbers.push_back(std::move(rule));
  }

  void add_string(Values& values, const StringShape& shape) {
    StringRule rule{shape};
    if (!rule.make_length_table(context_.work)) {
      const SchemaNode node = context_.terms[drafts_[current_].term].node;
      refuse({"minLength", node.json, node.scope->document}, "it is too large beside a pattern");
      rule.min = 0;
    }
    const Count size = string_size(rule, context_.work);
    if (size == infinite) return;
    values.string_size = (std::min)(values.string_size, size);
    values.strings.push_back(std::move(rule));
  }

  void fill(ArrayRule& rule, const ArrayShape& shape) {
    rule.min = shape.min;
    rule.comma = comma_size(context_.options);
    rule.unique = shape.unique && shape.max > 1;
    Count listed = std::ssize(shape.prefix);
    for (const ItemTally& tally : shape.tallies) {
      rule.tallies.push_back({tally.min, tally.max});
      listed = (std::max)(listed, tally.from);
    }
    for (Count at = 0; at <= (std::min)(listed, shape.max) && !context_.work.exhausted(); ++at) {
      const SchemaTerm item = at < shape.max ? shape.item(at) : no_value;
      rule.positions.push_back({values_of(item)});
      for (const ItemTally& tally : shape.tallies) {
        const SchemaTerm counted = at < tally.from ? no_value : tally.term;
        // With no maximum, it does no harm to leave a match uncounted.
        const SchemaTerm skipped = tally.max == infinite ? any_value : negated(counted);
        const Values* match = values_of(context_.terms.both(item, counted));
        const Values* skip = values_of(context_.terms.both(item, skipped));
        rule.positions.back().tallies.push_back({match, skip});
      }
    }
  }

  void fill(ObjectRule& rule, const ObjectShape& shape) {
    rule.min = shape.min;
    rule.max = shape.max;
    rule.need_sizes = std::vector<Count>(shape.needs.size());
    rule.names.reserve(shape.properties.size());
    rule.slots.reserve(shape.properties.size());
    for (const Property& property : shape.properties) {
      rule.names.push_back(std::string_view{property.key});
      rule.slots.push_back({.value = values_of(property.value), .required = property.required});
      rule.required += Count{property.required};
    }
    rank_slots(rule, shape);
    for (const KeyPart& part : split_keys(shape)) add_class(rule, shape, part);
  }

  /// Numbers the keys whose order is fixed from 0 up. All others share the last rank.
  void rank_slots(ObjectRule& rule, const ObjectShape& shape) const {
    const bool is_ordered = shape.always_ordered || context_.options.key_order == KeyOrder::schema;
    std::vector<CountPair> order;  // a declared rank and its slot
    for (Count at = 0; is_ordered && at < std::ssize(shape.properties); ++at) {
      const Count rank = shape.properties[index(at)].rank;
      if (rank != Property::undeclared) order.push_back({rank, at});
    }
    heap_sort(order);
    rule.ranks = std::vector<ObjectRule::Rank>(order.size() + 1);
    for (ObjectRule::MemberSlot& slot : rule.slots) slot.rank = next_number(order);
    std::uint32_t next = 0;
    for (const auto& [rank, slot] : order) rule.slots[index(slot)].rank = next++;
  }

  std::vector<KeyPart> split_keys(const ObjectShape& shape) {
    std::vector<KeyPart> parts;
    parts.push_back({});
    // What bans keys comes first: it leaves less to divide.
    for (const bool bans : {true, false}) {
      for (const KeyRule& rule : shape.rules) {
        if (bans == (rule.value == no_value)) split(parts, rule, rule.value, 0);
      }
    }
    for (std::size_t at = 0; at < shape.needs.size(); ++at) {
      split(parts, shape.needs[at], any_value, std::uint64_t{1} << (at % 64));
    }
    return parts;
  }

  /// Divides each part into the keys outside `rule`, and those inside, which get `value` and
  /// `need`.
  void split(std::vector<KeyPart>& parts, const KeyRule& rule, SchemaTerm value,
             std::uint64_t need) {
    const bool has_outside = !rule.keys->takes_all();
    std::vector<KeyPart> finer;
    for (const KeyPart& part : parts) {
      const Dfa* inside = context_.automata.both(part.keys, rule.keys);
      const Dfa* outside = has_outside ? context_.automata.without(part.keys, rule.keys) : nullptr;
      if (inside == nullptr || (has_outside && outside == nullptr)) {
        return refuse(rule.place, "the automaton for its keys is too large");
      }
      const SchemaTerm both = context_.terms.both(part.value, value);
      if (both != no_value && !inside->takes_nothing())
        finer.push_back({inside, both, part.needs | need});
      if (has_outside && !outside->takes_nothing())
        finer.push_back({outside, part.value, part.needs});
    }
    if (finer.size() <= max_key_classes) return parts.swap(finer);
    refuse(rule.place, concat("it divides the keys into more than ", max_key_classes, " kinds"));
  }

  void add_class(ObjectRule& rule, const ObjectShape& shape, const KeyPart& part) {
    Count supply = part.keys->texts(part.keys->start());
    if (supply < plenty) {
      context_.work.spend(rule.names.size());
      for (const std::string_view name : rule.names) supply -= Count{part.keys->matches(name)};
    }
    if (supply == 0) return;
    ObjectRule::KeyClass& others = rule.classes.emplace_back();
    others.keys.dfa = part.keys;
    others.key_size = string_size(others.keys, context_.work);
    others.slot.value = values_of(part.value);
    others.slot.rank = next_number(rule.ranks) - 1;
    others.supply = supply;
    for (std::size_t at = 0; at < shape.needs.size(); ++at) {
      const bool can_meet = (part.needs >> (at % 64) & 1U) != 0;
      const SchemaTerm need = can_meet ? shape.needs[at].value : no_value;
      others.witnesses.push_back(values_of(context_.terms.both(part.value, need)));
    }
  }

  CompileContext& context_;
  SchemaPlan& plan_;
  ShapeFilter* filter_;  // may be null
  std::vector<ValuesDraft> drafts_;
  std::vector<std::uint32_t> draft_ends_;  // by term: one more than its draft's number, or 0
  std::vector<DraftUse> uses_;
  // Indexes only save time, so they have a meter of their own, and no schema fails for them.
  Work index_work_{context_.options.limits.build_work / 4};
  std::uint32_t current_ = 0;  // the draft being filled
};

}  // namespace tokendraw::detail::schema
