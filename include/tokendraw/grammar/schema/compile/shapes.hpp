#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/grammar/schema/compile/terms.hpp"
#include "tokendraw/grammar/schema/number/shape.hpp"
#include "tokendraw/grammar/schema/text/string_rule.hpp"

// The normal form of a schema: for each type, a list of shapes with no combinator left at the top.
// What a shape asks of the values inside it stays a `SchemaTerm` until it is needed.

namespace tokendraw::detail::schema {

/// Sorts, and keeps each word once.
inline void sort_distinct(std::vector<std::string_view>& words) {
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
}

/// Appends the items of `more` that `list` lacks.
template <std::equality_comparable T>
void add_new(std::vector<T>& list, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
  }
}

/// How many of the items from a position on are values of a term.
struct ItemTally {
  SchemaTerm term = any_value;
  Count from = 0;
  Count min = 1;
  Count max = infinite;
  KeywordPlace place{};

  friend bool operator==(const ItemTally&, const ItemTally&) = default;
};

struct ArrayShape {
  std::vector<SchemaTerm> prefix{};
  SchemaTerm rest = any_value;
  Count min = 0;
  Count max = infinite;
  std::vector<ItemTally> tallies{};
  bool unique = false;
  KeywordPlace unique_place{};

  [[nodiscard]] SchemaTerm item(Count at) const {
    return at < std::ssize(prefix) ? prefix[index(at)] : rest;
  }

  friend bool operator==(const ArrayShape&, const ArrayShape&) = default;
};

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

struct ObjectShape {
  std::vector<Property> properties{};  ///< Sorted by key.
  std::vector<KeyRule> rules{};        ///< Each such key has such a value.
  std::vector<KeyRule> needs{};        ///< At least one has.
  Count min = 0;
  Count max = infinite;
  Count ranks = 0;  ///< Above every declared rank.
  bool always_ordered = false;

  [[nodiscard]] bool is_any() const {
    return properties.empty() && rules.empty() && needs.empty() && min == 0 && max == infinite;
  }

  [[nodiscard]] const Property* find(std::string_view key) const {
    const auto at = std::partition_point(properties.begin(), properties.end(),
                                         [key](const Property& p) { return p.key < key; });
    return at != properties.end() && at->key == key ? &*at : nullptr;
  }

  void sort() {
    std::sort(properties.begin(), properties.end(),
              [](const Property& a, const Property& b) { return a.key < b.key; });
  }
};

/// Why a keyword is not enforced.
struct KeywordRefusal {
  ErrorCode code = ErrorCode::unsupported;
  KeywordPlace place;
  std::string reason;
};

enum Type : std::uint8_t { literal_type, number_type, string_type, array_type, object_type };
inline constexpr std::array<Type, 5> all_types{literal_type, number_type, string_type, array_type,
                                               object_type};

inline constexpr std::uint8_t null_bit = 1;
inline constexpr std::uint8_t true_bit = 2;
inline constexpr std::uint8_t false_bit = 4;

struct Union {
  std::uint8_t literals = 0;
  std::vector<NumberShape> numbers{};
  std::vector<std::string_view> words{};  ///< Single strings, sorted.
  std::vector<StringShape> strings{};
  std::vector<ArrayShape> arrays{};
  std::vector<ObjectShape> objects{};
  /// Where set, the shapes of that type hold too much. That is an error only if a text can reach
  /// them, so a keyword in a branch that others rule out does no harm.
  std::array<const KeywordRefusal*, all_types.size()> refusals{};

  static Union everything() {
    return {null_bit | true_bit | false_bit,
            {NumberShape{}},
            {},
            {StringShape{}},
            {ArrayShape{}},
            {ObjectShape{}}};
  }

  [[nodiscard]] bool has(Type type) const {
    switch (type) {
      case literal_type: return literals != 0;
      case number_type: return !numbers.empty();
      case string_type: return !words.empty() || !strings.empty();
      case array_type: return !arrays.empty();
      default: return !objects.empty();
    }
  }

  [[nodiscard]] bool empty() const {
    return !std::any_of(all_types.begin(), all_types.end(), [&](Type type) { return has(type); });
  }

  /// Keeps the first refusal.
  void mark(Type type, const KeywordRefusal* refusal) {
    if (refusals[type] == nullptr && has(type)) refusals[type] = refusal;
  }

  void mark_all(const KeywordRefusal* refusal) {
    for (const Type type : all_types) mark(type, refusal);
  }

  /// In units of `Work`.
  [[nodiscard]] std::size_t weight() const {
    std::size_t total = 1 + 6 * numbers.size() + words.size() / 2 + strings.size();
    std::size_t bytes = 0;
    for (const std::string_view word : words) bytes += word.size();
    for (const ArrayShape& array : arrays)
      total += 4 + array.prefix.size() / 4 + 2 * array.tallies.size();
    for (const ObjectShape& object : objects) {
      total += 4 + object.properties.size() + 2 * (object.rules.size() + object.needs.size());
      for (const Property& property : object.properties) bytes += property.key.size();
    }
    return total + bytes / 128;
  }

  /// Adds the values of `other`. The words are then out of order.
  void add(Union other) {
    const auto append = [](auto& to, auto& from) {
      for (auto& shape : from) to.push_back(std::move(shape));
    };
    literals |= other.literals;
    append(numbers, other.numbers);
    append(words, other.words);
    append(strings, other.strings);
    append(arrays, other.arrays);
    append(objects, other.objects);
    for (const Type type : all_types) mark(type, other.refusals[type]);
  }
};

}  // namespace tokendraw::detail::schema
