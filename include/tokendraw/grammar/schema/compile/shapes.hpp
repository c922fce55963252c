#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/base/containers.hpp"
#include "tokendraw/grammar/schema/compile/terms.hpp"
#include "tokendraw/grammar/schema/number/rule.hpp"
#include "tokendraw/grammar/schema/text/string_rule.hpp"

// The normal form of a schema: for each type, a list of shapes with no combinator left at the top.
// A value fits the schema if it fits any shape. What a shape asks of the values inside it stays a
// term until it is needed. {"type": "string", "not": {"minLength": 2, "maxLength": 4}} has two
// shapes: the strings of at most one character, and those of at least five.

namespace tokendraw::detail::schema {

/// Bounds how many of the items from a position on are values of a term, as `contains` does.
struct ItemTally {
  SchemaTerm term = any_value;
  Count from = 0;
  Count min = 1;
  Count max = infinite;
  KeywordPlace place{};

  friend bool operator==(const ItemTally&, const ItemTally&) = default;
};

struct ArrayShape {
  std::vector<SchemaTerm> prefix{};  ///< The leading items.
  SchemaTerm rest = any_value;       ///< Each later item.
  Count min = 0;
  Count max = infinite;
  std::vector<ItemTally> tallies{};
  bool unique = false;
  KeywordPlace unique_place{};

  [[nodiscard]] SchemaTerm item(Count at) const {
    return at < std::ssize(prefix) ? prefix[index(at)] : rest;
  }

  [[nodiscard]] bool is_any() const {
    return prefix.empty() && rest == any_value && min == 0 && max == infinite && tallies.empty() &&
           !unique;
  }
};

/// What an object asks of one key that it names.
struct Property {
  static constexpr Count undeclared = infinite;

  std::string_view key;
  SchemaTerm value = any_value;
  bool required = false;
  Count rank = undeclared;  ///< Rises with the order in which the schema declares keys.
};

/// Speaks of the keys that match and are not among a shape's properties.
struct KeyRule {
  const Dfa* keys = &Dfa::any();
  SchemaTerm value = any_value;
  KeywordPlace place{};

  friend bool operator==(const KeyRule&, const KeyRule&) = default;
};

/// What a schema that is read under `close_objects` says of the keys that it does not name. Where
/// two shapes meet, the later of these holds.
enum class OtherKeys : std::uint8_t {
  unsaid,
  unwanted,   ///< It declares properties, and is silent about others.
  described,  ///< A keyword such as `additionalProperties` speaks of them.
};

struct ObjectShape {
  std::vector<Property> properties{};  ///< Sorted by key.
  std::vector<KeyRule> rules{};        ///< Every such key has such a value.
  std::vector<KeyRule> needs{};        ///< At least one has. A need is the negation of a rule.
  Count min = 0;
  Count max = infinite;
  Count ranks = 0;              ///< Above every declared rank.
  bool always_ordered = false;  ///< Keys come by rank, whatever the options say.
  OtherKeys other_keys = OtherKeys::unsaid;
  bool has_regex_keys = false;  ///< Every key, named or not, has the format `regex`.

  [[nodiscard]] bool is_any() const {
    return properties.empty() && rules.empty() && needs.empty() && min == 0 && max == infinite &&
           !has_regex_keys;
  }

  [[nodiscard]] const Property* find(std::string_view key) const {
    const auto is_before = [key](const Property& property) { return property.key < key; };
    const auto at = std::partition_point(properties.begin(), properties.end(), is_before);
    return at != properties.end() && at->key == key ? &*at : nullptr;
  }

  void sort() {
    heap_sort(properties, [](const Property& a, const Property& b) { return a.key < b.key; });
  }
};

/// Why a keyword is not enforced.
struct KeywordRefusal {
  ErrorCode code = ErrorCode::unsupported;
  KeywordPlace place;
  std::string reason;

  [[nodiscard]] std::string describe() const { return concat(place.describe(), ": ", reason); }
};

/// The literals are null, true and false.
enum JsonType : std::uint8_t { literal_type, number_type, string_type, array_type, object_type };
inline constexpr std::array all_types{literal_type, number_type, string_type, array_type,
                                      object_type};

using RefusalsByType = std::array<const KeywordRefusal*, all_types.size()>;

inline constexpr std::uint8_t null_bit = 1;
inline constexpr std::uint8_t true_bit = 2;
inline constexpr std::uint8_t false_bit = 4;

/// Moves the items of `from` to the end of `to`.
template <class T>
void move_all(std::vector<T>& from, std::vector<T>& to) {
  for (T& item : from) to.push_back(std::move(item));
}

/// A set of JSON values. The empty one is the default.
struct NormalForm {
  std::uint8_t literals = 0;  ///< As bits.
  std::vector<NumberShape> numbers{};
  WordViews words{};  ///< Single strings, sorted.
  std::vector<StringShape> strings{};
  std::vector<ArrayShape> arrays{};
  std::vector<ObjectShape> objects{};
  /// Where set, the shapes of that type hold too much. That is an error only if a text can reach
  /// them, so a keyword in a branch that others rule out does no harm.
  RefusalsByType refusals{};

  static NormalForm everything() {
    NormalForm all{.literals = null_bit | true_bit | false_bit};
    all.numbers.push_back({});
    all.strings.push_back({});
    all.arrays.push_back({});
    all.objects.push_back({});
    return all;
  }

  [[nodiscard]] bool has(JsonType type) const {
    switch (type) {
      case literal_type: return literals != 0;
      case number_type: return !numbers.empty();
      case string_type: return !words.empty() || !strings.empty();
      case array_type: return !arrays.empty();
      default: return !objects.empty();
    }
  }

  [[nodiscard]] bool has_only_words() const {
    return literals == 0 && numbers.empty() && strings.empty() && arrays.empty() && objects.empty();
  }

  [[nodiscard]] bool empty() const { return has_only_words() && words.empty(); }

  /// Keeps the first refusal.
  void mark(JsonType type, const KeywordRefusal* refusal) {
    if (refusals[type] == nullptr && has(type)) refusals[type] = refusal;
  }

  void mark_all(const KeywordRefusal* refusal) {
    for (const JsonType type : all_types) mark(type, refusal);
  }

  void mark_each(const RefusalsByType& more) {
    for (const JsonType type : all_types) mark(type, more[type]);
  }

  /// What a copy costs, in units of `Work`.
  [[nodiscard]] std::size_t weight() const {
    std::size_t total = 1 + 6 * numbers.size() + words.size() / 2 + strings.size();
    std::size_t bytes = 0;
    for (const std::string_view word : words) bytes += word.size();
    for (const ArrayShape& array : arrays) {
      total += 4 + array.prefix.size() / 4 + 2 * array.tallies.size();
    }
    for (const ObjectShape& object : objects) {
      total += 4 + object.properties.size() + 2 * (object.rules.size() + object.needs.size());
      for (const Property& property : object.properties) bytes += property.key.size();
    }
    return total + bytes / 128;
  }

  /// Adds the values of `other`. The words are then out of order.
  void add(NormalForm&& other) {
    literals |= other.literals;
    move_all(other.numbers, numbers);
    move_all(other.words, words);
    move_all(other.strings, strings);
    move_all(other.arrays, arrays);
    move_all(other.objects, objects);
    mark_each(other.refusals);
  }
};

}  // namespace tokendraw::detail::schema
