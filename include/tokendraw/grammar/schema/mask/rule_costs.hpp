#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/schema/mask/scalar_costs.hpp"
#include "tokendraw/grammar/schema/mask/structure_tokens.hpp"

namespace tokendraw::detail::schema {

/// Bounds, in tokens, on the parts of an ending. Each is worked out when it is first needed.
///
/// An ending is a shortest text of one of the rules that it may follow, so the dearest of those
/// bounds it. A name costs the tokens that spell it, and all else its bytes. Where the size of a
/// rule is only an estimate and nothing simple bounds its ending, the cost is `infinite`.
class RuleCosts {
 public:
  /// A cost times this bounds the bytes.
  static constexpr Count most_bytes_per_token = 8;

  RuleCosts(const Vocabulary& vocabulary, const JsonOptions& options, Work& work)
      : reach{TokenIndex::table<StructureTokens>(vocabulary).reach},
        comma{comma_size(options)},
        trie_{TokenIndex::of(vocabulary).trie()},
        work_{work},
        longest_token_{static_cast<Count>(TokenIndex::of(vocabulary).longest_token())} {}

  /// Of a value that the ending writes whole.
  Count whole(const Values& values) {
    if (!values.exist()) return 0;
    const bool has_only_scalars = values.arrays.empty() && values.objects.empty();
    if (has_only_scalars && values.words.empty()) return whole_scalar(values);
    return remembered(&values, whole_question, [&] {
      const bool has_only_words = has_only_scalars && values.strings.empty() &&
                                  values.numbers.empty() && values.literals == 0;
      Count cost = has_only_words ? whole_word(values) : whole_scalar(values);
      for (const ArrayRule& rule : values.arrays) {
        if (rule.size == values.size) cost = (std::max)(cost, plus(1, rest(rule, 0)));
      }
      for (const ObjectRule& rule : values.objects) {
        if (rule.size == values.size) cost = (std::max)(cost, plus(1, rest(rule)));
      }
      return cost;
    });
  }

  /// Of finishing a literal, a number or a string, which may have to be `distinct` from others.
  Count scalar(const Values& values, bool distinct) {
    const Count cost = remembered(&values, scalar_question,
                                  [&] { return scalar_rest(values, reach.escape_rest, work_); });
    if (!distinct) return cost;
    return remembered(&values, distinct_question, [&] {
      Count extra = 0;
      for (const StringRule& rule : values.strings) extra = (std::max)(extra, detour_of(rule));
      return (std::max)(plus(cost, extra), values.numbers.empty() ? 0 : longest_number);
    });
  }

  /// Of finishing a value from wherever a token that opens so many `brackets` may leave it.
  Count inside(const Values& values, Count brackets) {
    if (brackets == 0 || (values.arrays.empty() && values.objects.empty()))
      return (std::max)(scalar(values, false), whole(values));
    return remembered(&values, inside_question + brackets, [&] {
      Count cost = inside(values, 0);
      for (const ArrayRule& rule : values.arrays) {
        const Count items = plus(new_item(rule, brackets - 1), growth(rule, 0, 0));
        cost = (std::max)(cost, plus(plus(1, rest(rule, 0)), items));
      }
      for (const ObjectRule& rule : values.objects)
        cost = (std::max)(cost, plus(plus(1, rest(rule)), new_member(rule, brackets - 1)));
      return cost;
    });
  }

  /// Of the items that must follow `done`, and the bracket.
  Count rest(const ArrayRule& rule, Count done) {
    if (!rule.tallies.empty()) return tallied_rest(rule, done);
    Count cost = 1;
    for (Count run = 1; done < rule.min && work_.spend(1); done += run) {
      if (done + 1 >= std::ssize(rule.positions)) run = rule.min - done;
      const Values& item = *rule.at(done).item;
      const bool must_differ = rule.unique && rule.min > 1;
      if (must_differ && !has_easy_variants(item)) return infinite;
      cost = plus(cost, times(run, plus(comma, must_differ ? scalar(item, true) : whole(item))));
    }
    return cost;
  }

  /// Of the members that must follow `count` others, and the brace. `used` has a bit for each name.
  Count rest(const ObjectRule& rule, Count count = 0, const std::uint64_t* used = nullptr) {
    if (!rule.need_sizes.empty()) return infinite;
    Count cost = 1;
    work_.spend(1 + rule.slots.size() / 8);
    if (!rule.classes.empty()) first_name(rule);  // for `longest_name`
    for (std::size_t at = 0; rule.required > 0 && at < rule.slots.size(); ++at) {
      if (!rule.slots[at].required || (used != nullptr && (used[at / 64] >> (at % 64) & 1U) != 0))
        continue;
      cost = plus(cost, plus(name_cost(rule, at).whole, whole(*rule.slots[at].value)));
      ++count;
    }
    if (count >= rule.min) return cost;
    for (const ObjectRule::KeyClass& others : rule.classes) {
      if (rule.min - count > 1 && !others.keys.dfa->takes_all()) return infinite;
    }
    return plus(cost, times(rule.min - count, any_member(rule)));
  }

  /// What an item adds that a token begins.
  Count new_item(const ArrayRule& rule, Count brackets) {
    Count cost = 0;
    work_.spend(rule.positions.size());
    for (const ArrayRule::Position& position : rule.positions) {
      cost = (std::max)(cost, inside(*position.item, brackets));
      if (rule.unique) cost = (std::max)(cost, scalar(*position.item, true));
      for (const auto [match, skip] : position.tallies)
        cost = (std::max)({cost, inside(*match, brackets), inside(*skip, brackets)});
    }
    return plus(cost, comma);
  }

  /// What a member adds that a token begins, or in whose key it ends.
  Count new_member(const ObjectRule& rule, Count brackets) {
    brackets = (std::min)(brackets, reach.brackets_after_key);
    return remembered(&rule, inside_question + brackets, [&] {
      Count cost = 0;
      // An ending takes an optional name only if that is shorter than to make up a key.
      Count most_optional = infinite;
      for (const ObjectRule::KeyClass& others : rule.classes) {
        if (others.slot.size == infinite) continue;
        const Count key = plus(made_up_key(others), reach.escape_rest - 1);
        cost = (std::max)(
            {cost, entered(others.slot, brackets), plus(key, whole(*others.slot.value))});
        const bool is_always_open =
            rule.can_grow() && rule.ranks.size() == 1 && others.keys.dfa->takes_all();
        if (is_always_open && !rule.asks_for_more_keys())
          most_optional = plus(key, others.slot.value->size);
      }
      if (most_optional < infinite) cost = (std::max)(cost, most_optional);
      work_.spend(rule.slots.size());
      for (std::size_t at = 0; at < rule.slots.size(); ++at) {
        const ObjectRule::MemberSlot& slot = rule.slots[at];
        if (slot.size == infinite) continue;
        if (reach.can_close(rule.names[at])) cost = (std::max)(cost, entered(slot, brackets));
        if (!slot.required && most_optional < infinite) continue;
        const NameCost name = name_cost(rule, at);
        cost = (std::max)(cost,
                          plus(name.cut, slot.required ? 0 : plus(name.whole, whole(*slot.value))));
      }
      return cost;
    });
  }

  /// What a member adds once a token has closed its key.
  Count entered(const ObjectRule::MemberSlot& slot, Count brackets) {
    const Count cost = plus(comma, inside(*slot.value, brackets));
    return slot.required && cost < plenty ? cost - whole(*slot.value) : cost;
  }

  /// What an array or an object may have to add to differ from the items before it, of which
  /// `count` came before the token, none with a canonical text above `longest` bytes.
  Count growth(const ArrayRule& rule, Count count, Count longest) {
    if (!rule.unique) return 0;
    Count cost = 0;
    for (const ArrayRule::Position& position : rule.positions) {
      const Values& item = *position.item;
      if (item.arrays.empty() && item.objects.empty()) continue;
      // One that can grow adds a part for each of them.
      const Count part = remembered(&item, growth_question, [&] { return added_part(item); });
      if (part < infinite) {
        cost = (std::max)(cost, times(count + reach.most_commas + 1, part));
        continue;
      }
      // Any other follows one of them, and leaves it at some depth.
      const Count depth = nesting(item);
      if (depth > max_depth) return infinite;
      const Count followed = times(longest + longest_token_, widest_char);
      cost = (std::max)(cost, plus(plus(followed, longest_number), inside(item, depth)));
    }
    return cost;
  }

  const TokenReach& reach;
  const Count comma;  ///< Or colon.
  /// Set once a cost has left out that a string of a pattern may have to pass a used one.
  bool meets_patterns = false;
  Count longest_name = 0;  ///< So far.

 private:
  enum Question : Count {
    whole_question,
    scalar_question,
    member_question,
    growth_question,
    distinct_question,
    nesting_question,
    inside_question
  };
  static constexpr int max_depth = 64;

  struct NameCost {
    Count whole = 0;  // with the comma, the quotes and the colon
    Count cut = 0;    // what it may cost more once a token has ended inside it
  };

  /// A cycle, or a very deep schema, costs `infinite`.
  template <std::invocable Find>
  Count remembered(const void* subject, Count question, const Find& find) {
    const NumberPair key{reinterpret_cast<std::uintptr_t>(subject), index(question)};
    if (const auto known = places_.find(key); known != places_.end()) return costs_[known->second];
    if (depth_ == max_depth || !work_.spend(8)) return infinite;
    const std::uint32_t place = next_number(costs_);
    costs_.push_back(infinite);
    places_[key] = place;
    ++depth_;
    const OnExit back{[&] { --depth_; }};
    const Count cost = find();
    if (!work_.exhausted()) costs_[place] = cost;
    return cost;
  }

  /// 0 if no shortest value is a scalar.
  static Count whole_scalar(const Values& values) {
    const bool is_shortest =
        values.literals != 0 || (std::min)(values.number_size, values.string_size) == values.size;
    if (!is_shortest) return 0;
    // The size of a long string counts one byte a character.
    return values.size > 1000 && !values.strings.empty() ? times(values.size, widest_char)
                                                         : values.size;
  }

  /// Of the dearest among the shortest words.
  Count whole_word(const Values& values) {
    Count cost = 0;
    work_.spend(values.words.size());
    for (const std::string_view word : values.words) {
      if (std::ssize(word) + 2 <= values.size)
        cost = (std::max)(cost, spell_name(word).whole - marks_ + 2);
    }
    return cost;
  }

  static bool has_easy_variants(const Values& item) {
    const auto is_free = [](const StringRule& rule) { return rule.dfa->takes_all(); };
    return item.arrays.empty() && item.objects.empty() &&
           std::all_of(item.strings.begin(), item.strings.end(), is_free);
  }

  /// At worst each tally is met after all the items that are owed or listed.
  Count tallied_rest(const ArrayRule& rule, Count done) {
    Count items =
        std::max<Count>((std::max)(rule.min, Count{std::ssize(rule.positions)}) - done, 0);
    for (const ArrayRule::MatchRange& tally : rule.tallies) items = plus(items, tally.min);
    return plus(1, times(items, new_item(rule, 0)));
  }

  Count detour_of(const StringRule& rule) {
    work_.spend(rule.dfa->edges().size() / 2);
    const std::optional<Count> bytes = detour(rule);
    meets_patterns |= !bytes;
    return bytes.value_or(0);
  }

  /// With the comma, the quotes and the colon.
  Count made_up_key(const ObjectRule::KeyClass& others) {
    return plus(plus(string_rest(others.keys), detour_of(others.keys)), 2 * comma + 1);
  }

  /// Of the dearest member that an ending may choose.
  Count any_member(const ObjectRule& rule) {
    return remembered(&rule, member_question, [&] {
      Count cost = 0;
      for (std::size_t at = 0; at < rule.slots.size(); ++at)
        cost = (std::max)(cost, plus(name_cost(rule, at).whole, whole(*rule.slots[at].value)));
      for (const ObjectRule::KeyClass& others : rule.classes)
        cost = (std::max)(cost, plus(made_up_key(others), whole(*others.slot.value)));
      return cost;
    });
  }

  /// `infinite` unless all its arrays and objects can grow.
  Count added_part(const Values& item) {
    Count cost = 0;
    for (const ArrayRule& rule : item.arrays)
      cost = (std::max)(cost, rule.can_grow() ? new_item(rule, 0) : infinite);
    for (const ObjectRule& rule : item.objects)
      cost = (std::max)(cost, rule.can_grow() ? any_member(rule) : infinite);
    // Where the scalars are used up, the ending turns to a container.
    return item.size == whole_scalar(item) ? plus(cost, inside(item, 1)) : cost;
  }

  /// How deep containers that cannot grow lie inside one another, and one more.
  Count nesting(const Values& values) {
    return remembered(&values, nesting_question, [&] {
      Count depth = 0;
      for (const ArrayRule& rule : values.arrays) {
        if (rule.can_grow()) continue;
        for (const auto& position : rule.positions)
          depth = (std::max)(depth, nesting(*position.item));
      }
      for (const ObjectRule& rule : values.objects) {
        if (rule.can_grow()) continue;
        for (const auto& slot : rule.slots) depth = (std::max)(depth, nesting(*slot.value));
      }
      return plus(depth, 1);
    });
  }

  /// The rule's names in `names_`, which are spelled when they are first needed.
  std::size_t first_name(const ObjectRule& rule) {
    if (&rule == last_rule_) return last_first_name_;
    const NumberPair key{reinterpret_cast<std::uintptr_t>(&rule), 0};
    if (!first_names_.contains(key)) {
      names_.resize(names_.size() + rule.names.size());
      first_names_[key] = static_cast<std::uint32_t>(names_.size() - rule.names.size());
      for (const std::string_view name : rule.names)
        longest_name = std::max<Count>(longest_name, std::ssize(name));
    }
    last_rule_ = &rule;
    return last_first_name_ = first_names_[key];
  }

  NameCost name_cost(const ObjectRule& rule, std::size_t name) {
    const std::size_t place = first_name(rule) + name;
    if (names_[place].whole == 0) names_[place] = spell_name(rule.names[name]);
    return names_[place];
  }

  NameCost spell_name(std::string_view name) {
    work_.spend(1 + name.size() / 2);
    const bool is_ascii =
        std::all_of(name.begin(), name.end(), [](char byte) { return (byte & 0x80) == 0; });
    if (!is_ascii || written_size(name) != std::ssize(name))
      return {written_size(name) + marks_, reach.escape_rest + 1};
    const NameCost pieces = pieces_of(name);
    return {pieces.whole + marks_, pieces.cut + reach.escape_rest};
  }

  /// By the longest token each time. The fewest tokens can only be fewer.
  [[nodiscard]] NameCost pieces_of(std::string_view text) const {
    NameCost cost;
    for (; !text.empty(); ++cost.whole) {
      const std::size_t piece = std::max<std::size_t>(
          longest_first_token(trie_, text.substr(0, most_bytes_per_token)), 1);
      cost.cut = (std::max)(cost.cut, static_cast<Count>(piece));
      text.remove_prefix(piece);
    }
    return cost;
  }

  const TokenTrie& trie_;
  Work& work_;
  const Count longest_token_;
  /// The tokens of the comma, the quotes and the colon around a name.
  const Count marks_ =
      pieces_of(comma == 1 ? ",\"" : ", \"").whole + pieces_of(comma == 1 ? "\":" : "\": ").whole;
  NumbersByPair places_;  // in `costs_`, by subject and question
  std::vector<Count> costs_;
  NumbersByPair first_names_;
  std::vector<NameCost> names_;
  const ObjectRule* last_rule_ = nullptr;
  std::size_t last_first_name_ = 0;
  int depth_ = 0;
};

}  // namespace tokendraw::detail::schema
