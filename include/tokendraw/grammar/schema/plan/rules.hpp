#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/number/member_index.hpp"
#include "tokendraw/grammar/schema/number/rule.hpp"
#include "tokendraw/grammar/schema/options.hpp"
#include "tokendraw/grammar/schema/plan/gaps.hpp"
#include "tokendraw/grammar/schema/text/string_rule.hpp"
#include "tokendraw/json/value.hpp"

// A compiled schema: a graph of `Values`, each with rules for the numbers, strings, arrays and
// objects that may stand in one place. It never changes, and every rule in it has a text. A `size`
// is the bytes of a shortest text, or `infinite`; that of an item or a member counts the comma
// before it.

namespace tokendraw::detail::schema {

/// The bytes of a comma or a colon, with the space that has to follow it.
constexpr Count comma_size(const JsonOptions& options) {
  return options.whitespace == JsonWhitespace::fixed ? 2 : 1;
}

using CountPair = std::pair<Count, Count>;

struct ObjectFamily;
struct Values;

/// A tally bounds how many items match a schema, as `contains` does.
struct ArrayRule {
  struct Counted {
    const Values* match = nullptr;  ///< The items that count.
    const Values* skip = nullptr;   ///< Items that may be taken without counting.
  };

  struct Position {
    const Values* item = nullptr;
    std::vector<Counted> tallies{};  ///< One for each of the rule's.
    Count size_before = 0;           ///< Of all earlier items.
  };

  struct MatchRange {
    Count min = 0;
    Count max = infinite;
  };

  [[nodiscard]] const Position& at(Count position) const {
    return positions[index(std::min<Count>(position, std::ssize(positions) - 1))];
  }

  /// One tally is kept as a number. Several each ask for one match, and are kept as bits.
  [[nodiscard]] Count matches(std::uint64_t kept, std::size_t tally) const {
    return static_cast<Count>(tallies.size() == 1 ? kept : kept >> (tally % 64) & 1U);
  }

  /// The size of the items that must follow `done` items, or `infinite` if no ending is legal.
  [[nodiscard]] Count remaining(Count done, std::uint64_t kept) const;

  /// Whether one more item may always follow, so that the array can differ from any others.
  [[nodiscard]] bool can_grow() const { return max == infinite && !unique && tallies.empty(); }

  std::vector<Position> positions;  ///< The last stands for all later ones.
  std::vector<MatchRange> tallies;
  Count min = 0;
  Count max = infinite;
  Count comma = 1;  ///< Its size.
  bool unique = false;
  Count size = infinite;

 private:
  [[nodiscard]] Count size_before(Count position) const;
  [[nodiscard]] Count remaining_for(std::size_t tally, Count done, Count matched) const;
};

/// A need asks for at least one key outside the names, as a negated `additionalProperties` does.
struct ObjectRule {
  /// What follows one key, or one class of keys.
  struct MemberSlot {
    const Values* value = nullptr;
    Count size = infinite;
    /// Keys come in the order of their ranks. Any number may have the last one.
    std::uint32_t rank = 0;
    bool required = false;
  };

  /// Keys that are not among the names, and whose values obey the same rules.
  struct KeyClass {
    StringRule keys;
    MemberSlot slot;
    std::vector<const Values*> witnesses{};  ///< For each need, the values that meet it.
    Count supply = 0;                        ///< How many such keys there are, up to `plenty`.
    Count key_size = 0;
  };

  struct Rank {
    std::uint32_t barrier = 0;  ///< The first required key from this rank on.
    Count supply = 0;           ///< The keys of this and later ranks that can have a value.
  };

  /// Whether the required keys may not be enough, so that an ending has to choose others.
  [[nodiscard]] bool asks_for_more_keys() const { return min > required || !need_sizes.empty(); }

  /// Whether one more key may always follow, so that the object can differ from any others.
  [[nodiscard]] bool can_grow() const {
    for (const KeyClass& others : classes) {
      if (others.supply == plenty && others.slot.size < infinite) return max == infinite;
    }
    return false;
  }

  std::vector<std::string_view> names;  ///< Sorted.
  std::vector<MemberSlot> slots;        ///< One for each name.
  std::vector<KeyClass> classes;
  std::vector<Rank> ranks;
  std::vector<Count> need_sizes;  ///< For each need, the size of a member that meets it.
  Count min = 0;
  Count max = infinite;
  Count required = 0;       ///< How many keys are.
  Count required_size = 0;  ///< Of all those members.
  /// The first of the rules in a row that all take the same keys, and only names.
  const ObjectRule* same_keys = nullptr;
  const ObjectFamily* family = nullptr;  ///< Of those rules, if they form one.
  Count cheapest_optional = 0;           ///< The size of one, if `min` asks for any.
  Count size = infinite;
};

/// The values that may stand in one place.
struct Values {
  [[nodiscard]] bool exist() const { return size < infinite; }

  std::uint8_t literals = 0;  ///< Null, true and false, from the lowest bit up.
  std::vector<NumberRule> numbers;
  MemberIndex number_index;             ///< Of all the numbers, or of none.
  std::vector<std::string_view> words;  ///< Sorted.
  std::vector<StringRule> strings;
  std::vector<ArrayRule> arrays;
  std::vector<ObjectRule> objects;
  Count number_size = infinite;
  Count string_size = infinite;  ///< Of the words too.
  Count size = infinite;
};

/// The strings that the rules of a family have under one key, as a single enum.
struct WordPool {
  struct Word {
    std::uint32_t first_rule = 0;  ///< In `rules`.
    std::uint32_t rule_count = 0;
    /// An ending takes the least: by the size of the object, then by the schema's order.
    CountPair cost{infinite, 0};
  };

  [[nodiscard]] std::span<const ObjectRule* const> rules_with(std::size_t word) const {
    return std::span{rules}.subspan(words[word].first_rule, words[word].rule_count);
  }

  Values values;            ///< Its sizes are those of the family's shortest rule.
  std::vector<Word> words;  ///< One for each of `values.words`.
  std::vector<const ObjectRule*> rules;
  Count spread = 0;  ///< As the family's, without this key.
};

/// Many rules in a row that have the same keys, all required. The machine follows them as one
/// until a value tells them apart.
struct ObjectFamily {
  struct Key {
    bool is_shared = false;  ///< All the rules have the same values under it.
    std::optional<WordPool> pool{};
  };

  std::span<const ObjectRule> rules;
  const ObjectRule* shortest = nullptr;
  Count spread = 0;  ///< How much longer the longest is.
  std::vector<Key> keys{};
};

struct SchemaPlan {
  JsonOptions options;
  GapRule gaps;
  const Values* root = nullptr;
  /// Bounds what a completion adds for one more open value, or is `infinite` if nothing does.
  Count widest = 0;
  std::list<Values> values;
  std::list<ObjectFamily> families;
  std::list<Dfa> automata;
  DecimalStore decimals;
  std::list<Json> sources;  ///< Names and words point into these.
};

inline Count ArrayRule::size_before(Count position) const {
  const Count listed = std::min<Count>(position, std::ssize(positions) - 1);
  const Count each_later = plus(at(listed).item->size, comma);
  return plus(at(listed).size_before, times(position - listed, each_later));
}

inline Count ArrayRule::remaining(Count done, std::uint64_t kept) const {
  if (done > max || min > max) return infinite;
  if (tallies.empty()) {
    if (done >= min) return 0;
    const Count all = size_before(min);
    return all >= plenty ? all : all - size_before(done);
  }
  Count total = 0;
  for (std::size_t tally = 0; tally < tallies.size(); ++tally) {
    total = plus(total, remaining_for(tally, done, matches(kept, tally)));
  }
  return total;
}

/// Takes the shortest array with room for the matches still owed, which also forces the fewest.
inline Count ArrayRule::remaining_for(std::size_t tally, Count done, Count matched) const {
  Count owed = std::max<Count>(tallies[tally].min - matched, 0);
  Count total = 0;
  while (done < min || owed > 0) {
    const Counted& here = at(done).tallies[tally];
    const bool matches_here = here.match->exist() && (owed > 0 || !here.skip->exist());
    // From the last position on all items are alike, and are taken in one run.
    Count run = 1;
    if (done >= std::ssize(positions) - 1) {
      if (owed > 0 && !matches_here) return infinite;
      run = owed > 0 ? owed : min - done;
    }
    const Values& item = matches_here ? *here.match : *here.skip;
    total = plus(total, times(run, plus(item.size, comma)));
    if (matches_here) owed = std::max<Count>(owed - run, 0);
    if (!here.skip->exist()) matched += run;
    done += run;
  }
  return done <= max && matched <= tallies[tally].max ? total : infinite;
}

}  // namespace tokendraw::detail::schema
