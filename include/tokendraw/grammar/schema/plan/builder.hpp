#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/context.hpp"
#include "tokendraw/grammar/schema/plan/rules.hpp"
#include "tokendraw/grammar/schema/plan/sizes.hpp"

namespace tokendraw::detail::schema {

/// One `Values` of a plan, with what is needed only until the plan is finished.
struct ValuesDraft {
  Values* values = nullptr;
  SchemaTerm term = any_value;
  const Union* shapes = nullptr;  ///< Its arrays and objects match those of `values` one to one.
  const KeywordRefusal* refusal = nullptr;
  std::vector<std::size_t> users{};  ///< The drafts that hold these values.
  bool waits = false;                ///< To be measured.
};

/// Turns every term that a text can reach into rules. Their sizes are left to the caller.
class RuleBuilder {
 public:
  RuleBuilder(Context& context, SchemaPlan& plan)
      : context_{context}, plan_{plan}, comma_{comma_size(context.options)} {}

  std::deque<ValuesDraft> build(SchemaTerm root) && {
    plan_.root = values_of(root);
    for (; current_ < drafts_.size() && !context_.work.exhausted(); ++current_) {
      fill(drafts_[current_]);
    }
    return std::move(drafts_);
  }

 private:
  const Values* values_of(SchemaTerm term) {
    if (term >= by_term_.size()) by_term_.resize(term + 1);
    if (by_term_[term] == nullptr) by_term_[term] = &drafts_.emplace_back();
    ValuesDraft& draft = *by_term_[term];
    context_.work.spend(draft.values == nullptr ? 12 : 1);
    if (draft.values == nullptr) draft = {&plan_.values.emplace_back(), term};
    if (draft.users.empty() || draft.users.back() != current_) draft.users.push_back(current_);
    return draft.values;
  }

  void refuse(const KeywordPlace& place, std::string_view reason) {
    drafts_[current_].refusal = context_.refuse(ErrorCode::limit_exceeded, place, reason);
  }

  void fill(ValuesDraft& draft) {
    const Union& shapes = context_.expand(draft.term);
    context_.work.spend(2 * shapes.weight());
    Values& values = *draft.values;
    draft.shapes = &shapes;
    values.literals = shapes.literals;
    values.words = shapes.words;
    for (const std::string_view word : values.words) {
      values.string_size = std::min(values.string_size, written_size(word) + 2);
    }
    for (const NumberShape& shape : shapes.numbers) add_number(values, shape);
    for (const StringShape& shape : shapes.strings) add_string(draft, shape);
    for (const ArrayShape& shape : shapes.arrays) values.arrays.push_back(array_rule(shape));
    for (const ObjectShape& shape : shapes.objects) values.objects.push_back(object_rule(shape));
  }

  void add_number(Values& values, const NumberShape& shape) {
    NumberRule rule{shape};
    rule.shortest = "0";
    if (!shape.has_value({}) || (shape.forms & NumberShape::bare) == 0) {
      if (!context_.work.spend(40)) return;
      const TextSet none;
      NumberSearch search{rule, "", none};
      const auto text = search.shortest();
      context_.work.spend(search.work());
      if (!text) return;
      rule.shortest = *text;
    }
    values.number_size = std::min<Count>(values.number_size, std::ssize(rule.shortest));
    values.numbers.push_back(std::move(rule));
  }

  void add_string(ValuesDraft& draft, const StringShape& shape) {
    std::optional<StringRule> rule = StringRule::of(shape, context_.work);
    if (!rule) {
      const SchemaNode node = context_.terms[draft.term].node;
      refuse({"minLength", node.json, node.scope->document}, "it is too large beside a pattern");
      rule = StringRule::of({shape.dfa, 0, shape.max}, context_.work);
    }
    const Count size = string_size(*rule, context_.work);
    if (size == infinite) return;
    draft.values->string_size = std::min(draft.values->string_size, size);
    draft.values->strings.push_back(std::move(*rule));
  }

  ArrayRule array_rule(const ArrayShape& shape) {
    ArrayRule rule;
    rule.min = shape.min;
    rule.comma = comma_;
    rule.unique = shape.unique && shape.max > 1;
    Count listed = std::ssize(shape.prefix);
    for (const ItemTally& tally : shape.tallies) {
      rule.tallies.push_back({tally.min, tally.max});
      listed = std::max(listed, tally.from);
    }
    SchemaTerms& terms = context_.terms;
    for (Count at = 0; at <= std::min(listed, shape.max) && !context_.work.exhausted(); ++at) {
      const SchemaTerm item = at < shape.max ? shape.item(at) : no_value;
      ArrayRule::Position& position = rule.positions.emplace_back();
      position.item = values_of(item);
      for (const ItemTally& tally : shape.tallies) {
        const SchemaTerm counted = at < tally.from ? no_value : tally.term;
        const SchemaTerm skipped = tally.max == infinite ? any_value : negated(counted);
        position.tallies.push_back(
            {values_of(terms.both(item, counted)), values_of(terms.both(item, skipped))});
      }
    }
    return rule;
  }

  ObjectRule object_rule(const ObjectShape& shape) {
    ObjectRule rule;
    rule.min = shape.min;
    rule.max = shape.max;
    rule.need_sizes.resize(shape.needs.size());
    std::vector<Count> order;
    if (shape.always_ordered || context_.options.key_order == KeyOrder::schema) {
      for (const Property& property : shape.properties) {
        if (property.rank != Property::undeclared) order.push_back(property.rank);
      }
      std::sort(order.begin(), order.end());
    }
    rule.ranks.resize(order.size() + 1);
    rule.names.reserve(shape.properties.size());
    rule.slots.reserve(shape.properties.size());
    std::vector<std::uint32_t> ties(order.size());
    for (const Property& property : shape.properties) {
      const std::size_t at =
          index(std::lower_bound(order.begin(), order.end(), property.rank) - order.begin());
      const auto rank = static_cast<std::uint32_t>(at < order.size() ? at + ties[at]++ : at);
      rule.names.push_back(property.key);
      rule.slots.push_back({values_of(property.value), infinite, rank, property.required});
      rule.required += Count{property.required};
    }
    for (const KeyPart& part : split_keys(shape)) add_class(rule, shape, part);
    return rule;
  }

  struct KeyPart {
    const Dfa* keys = &Dfa::any();
    SchemaTerm value = any_value;
    std::uint64_t needs = 0;  // those that such a key can meet
  };

  /// Divides the other keys so that the same rules and needs speak of all keys in a part.
  std::vector<KeyPart> split_keys(const ObjectShape& shape) {
    std::vector<KeyPart> parts(1);
    const auto split = [&](const KeyRule& rule, SchemaTerm value, std::uint64_t need) {
      std::vector<KeyPart> finer;
      for (const KeyPart& part : parts) {
        const Dfa* inside = context_.automata.both(part.keys, rule.keys);
        const bool is_whole = rule.keys->takes_all();
        const Dfa* outside = is_whole ? inside : context_.automata.without(part.keys, rule.keys);
        if (inside == nullptr || outside == nullptr)
          return refuse(rule.place, "the automaton for its keys is too large");
        const SchemaTerm both = context_.terms.both(part.value, value);
        if (both != no_value && !inside->takes_nothing())
          finer.push_back({inside, both, part.needs | need});
        if (!is_whole && !outside->takes_nothing())
          finer.push_back({outside, part.value, part.needs});
      }
      if (finer.size() > max_key_classes)
        return refuse(rule.place,
                      concat("it divides the keys into more than ", max_key_classes, " kinds"));
      parts = std::move(finer);
    };
    // What bans keys comes first: it leaves less to divide.
    for (const bool bans : {true, false}) {
      for (const KeyRule& rule : shape.rules) {
        if (bans == (rule.value == no_value)) split(rule, rule.value, 0);
      }
    }
    for (std::size_t at = 0; at < shape.needs.size(); ++at) {
      split(shape.needs[at], any_value, std::uint64_t{1} << (at % 64));
    }
    return parts;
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
    others.slot.rank = static_cast<std::uint32_t>(rule.ranks.size() - 1);
    others.supply = supply;
    for (std::size_t at = 0; at < shape.needs.size(); ++at) {
      const SchemaTerm need =
          (part.needs >> (at % 64) & 1U) != 0 ? shape.needs[at].value : no_value;
      others.witnesses.push_back(values_of(context_.terms.both(part.value, need)));
    }
  }

  Context& context_;
  SchemaPlan& plan_;
  Count comma_;
  std::deque<ValuesDraft> drafts_;
  std::vector<ValuesDraft*> by_term_;
  std::size_t current_ = 0;
};

}  // namespace tokendraw::detail::schema
