#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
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
      : reach{TokenIndex::table<StructureTokens>(vocabulary)},
        comma{comma_size(options)},
        trie_{TokenIndex::of(vocabulary).trie()},
        work_{work} {}

  /// Of a value that the ending writes whole.
  Count whole(const Values& values) {
    if (!values.exist()) return 0;
    if (values.arrays.empty() && values.objects.empty()) return whole_scalar(values);
    return remembered(&values, whole_question, [&] {
      Count cost = whole_scalar(values);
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
    const Count cost =
        remembered(&values, scalar_question, [&] { return scalar_rest(values, work_); });
    if (!distinct) return cost;
    for (const StringRule& rule : values.strings) note_avoidance(rule);
    return (std::max)(plus(cost, widest_char), values.numbers.empty() ? 0 : longest_number);
  }

  /// Of finishing a value from wherever a token that opens so many `brackets` may leave it.
  Count inside(const Values& values, Count brackets) {
    if (brackets == 0 || (values.arrays.empty() && values.objects.empty()))
      return (std::max)(scalar(values, false), whole(values));
    return remembered(&values, inside_question + brackets, [&] {
      Count cost = inside(values, 0);
      for (const ArrayRule& rule : values.arrays) {
        const Count items = plus(new_item(rule, brackets - 1), growth(rule, 0));
        cost = (std::max)(cost, plus(plus(1, rest(rule, 0)), items));
      }
      for (const ObjectRule& rule : values.objects)
        cost = (std::max)(cost, plus(plus(1, rest(rule)), new_member(rule, brackets - 1)));
      return cost;
    });
  }

  /// Of the items that must follow `done`, and the bracket.
  Count rest(const ArrayRule& rule, Count done) {
    if (!rule.tallies.empty()) return infinite;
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
    const std::size_t names = rule.required > 0 ? spelled_names(rule) : 0;
    for (std::size_t at = 0; rule.required > 0 && at < rule.slots.size(); ++at) {
      if (!rule.slots[at].required || (used != nullptr && (used[at / 64] >> (at % 64) & 1U) != 0))
        continue;
      cost = plus(cost, plus(whole(*rule.slots[at].value), name_costs_[names + at]));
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
    }
    return plus(cost, comma);
  }

  /// What a member adds that a token begins, or whose key it goes on with.
  Count new_member(const ObjectRule& rule, Count brackets) {
    return remembered(&rule, inside_question + brackets, [&] {
      const std::size_t names = spelled_names(rule);
      Count cost = 0;
      for (std::size_t at = 0; at < rule.slots.size(); ++at) {
        const ObjectRule::MemberSlot& slot = rule.slots[at];
        if (slot.size == infinite) continue;
        if (can_close(rule.names[at])) cost = (std::max)(cost, entered(slot, brackets));
        const Count member = slot.required ? 0 : plus(whole(*slot.value), name_costs_[names + at]);
        cost = (std::max)(cost, plus(member, cut_costs_[names + at]));
      }
      for (const ObjectRule::KeyClass& others : rule.classes) {
        if (others.slot.size == infinite) continue;
        cost = (std::max)(cost, entered(others.slot, brackets));
        cost = (std::max)(cost, plus(made_up_key(others), whole(*others.slot.value)));
      }
      return cost;
    });
  }

  /// What a member adds once a token has closed its key.
  Count entered(const ObjectRule::MemberSlot& slot, Count brackets) {
    const Count cost = plus(comma, inside(*slot.value, brackets));
    return slot.required && cost < plenty ? cost - whole(*slot.value) : cost;
  }

  /// Whether one token may write the rest of a key and its quote.
  [[nodiscard]] bool can_close(std::string_view key_rest) const {
    return std::ssize(key_rest) <= reach.longest_quoting &&
           (reach.closes_words || !StructureTokens::has_letter(key_rest));
  }

  /// What an array or an object may have to add to differ from the items before it, of which
  /// `count` came before the token: one part for each.
  Count growth(const ArrayRule& rule, Count count) {
    if (!rule.unique) return 0;
    const Count part = remembered(&rule, growth_question, [&] {
      Count cost = 0;
      for (const ArrayRule::Position& position : rule.positions) {
        for (const ArrayRule& inner : position.item->arrays)
          cost = (std::max)(cost, inner.can_grow() ? new_item(inner, 0) : infinite);
        for (const ObjectRule& inner : position.item->objects)
          cost = (std::max)(cost, inner.can_grow() ? any_member(inner) : infinite);
        // Where the scalars are used up, the ending turns to a container.
        if (cost > 0 && position.item->size == whole_scalar(*position.item))
          cost = plus(cost, inside(*position.item, 1));
      }
      return cost;
    });
    return times(count + reach.most_commas + 1, part);
  }

  const StructureTokens& reach;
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
    inside_question
  };
  static constexpr int max_depth = 64;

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

  static bool has_easy_variants(const Values& item) {
    const auto is_free = [](const StringRule& rule) { return rule.dfa->takes_all(); };
    return item.arrays.empty() && item.objects.empty() &&
           std::all_of(item.strings.begin(), item.strings.end(), is_free);
  }

  void note_avoidance(const StringRule& rule) { meets_patterns |= !rule.dfa->takes_all(); }

  /// With the comma, the quotes and the colon.
  Count made_up_key(const ObjectRule::KeyClass& others) {
    note_avoidance(others.keys);
    work_.spend(others.keys.dfa->edges().size() / 4);
    return plus(string_rest(others.keys), 2 * comma + widest_char);
  }

  /// Of the dearest member that an ending may choose.
  Count any_member(const ObjectRule& rule) {
    return remembered(&rule, member_question, [&] {
      const std::size_t names = spelled_names(rule);
      Count cost = 0;
      for (std::size_t at = 0; at < rule.slots.size(); ++at)
        cost = (std::max)(cost, plus(whole(*rule.slots[at].value), name_costs_[names + at]));
      for (const ObjectRule::KeyClass& others : rule.classes)
        cost = (std::max)(cost, plus(made_up_key(others), whole(*others.slot.value)));
      return cost;
    });
  }

  /// Where the rule's names begin in `name_costs_` and `cut_costs_`.
  std::size_t spelled_names(const ObjectRule& rule) {
    const NumberPair key{reinterpret_cast<std::uintptr_t>(&rule), 0};
    if (const auto known = first_names_.find(key); known != first_names_.end())
      return known->second;
    const std::uint32_t first = next_number(name_costs_);
    cut_costs_.resize(first);
    for (const std::string_view name : rule.names) spell_name(name);
    first_names_[key] = first;
    return first;
  }

  /// By the longest token each time. The fewest tokens can only be fewer.
  void spell_name(std::string_view name) {
    work_.spend(1 + name.size() / 2);
    longest_name = std::max<Count>(longest_name, std::ssize(name));
    const Count size = written_size(name);
    const bool is_ascii =
        std::all_of(name.begin(), name.end(), [](char byte) { return (byte & 0x80) == 0; });
    Count tokens = size;
    Count longest_piece = 1;
    if (is_ascii && size == std::ssize(name)) {
      for (tokens = 0; !name.empty(); ++tokens) {
        const std::size_t piece = first_piece(name.substr(0, most_bytes_per_token));
        longest_piece = (std::max)(longest_piece, static_cast<Count>(piece));
        name.remove_prefix(piece);
      }
    }
    cut_costs_.push_back(longest_piece + (is_ascii ? 4 : escape_rest));
    name_costs_.push_back(tokens + 2 * comma + 2 - joined_marks_);
  }

  [[nodiscard]] std::size_t first_piece(std::string_view text) const {
    std::size_t size = 1;
    TokenTrie::Node node = TokenTrie::root;
    for (std::size_t at = 0; at < text.size(); ++at) {
      node = trie_.child(node, static_cast<std::uint8_t>(text[at]));
      if (node == TokenTrie::none) break;
      if (!trie_.tokens_at(node).empty()) size = at + 1;
    }
    return size;
  }

  const TokenTrie& trie_;
  Work& work_;
  const Count joined_marks_ =
      first_piece("\":") == 2 ? 1 : 0;  // tokens saved on a quote and a colon
  NumbersByPair places_;                // in `costs_`, by subject and question
  std::vector<Count> costs_;
  NumbersByPair first_names_;
  std::vector<Count> name_costs_;  // with the comma, the quotes and the colon
  std::vector<Count> cut_costs_;   // what a name may cost more once a token has ended inside it
  int depth_ = 0;
};

}  // namespace tokendraw::detail::schema
