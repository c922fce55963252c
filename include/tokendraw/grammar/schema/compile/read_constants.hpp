#pragma once

#include <cstddef>
#include <cstdlib>
#include <span>
#include <vector>

#include "tokendraw/grammar/schema/compile/context.hpp"

// Turns `const` and `enum` into shapes. An array or an object becomes a shape whose parts are
// constants in their turn.

namespace tokendraw::detail::schema {

inline bool can_be_written(const Decimal& value) {
  if (value.order() <= max_digits && value.exponent >= -max_digits) return true;
  return std::ssize(value.digits) <= max_digits + 1 && std::abs(value.order() - 1) <= max_exponent;
}

/// Runs of whole numbers become ranges, which keeps a long enum cheap.
inline void add_numbers(CompileContext& context, const DecimalStore& numbers, NormalForm& set) {
  std::vector<const Decimal*> sorted;
  for (const Decimal& number : numbers) {
    if (!can_be_written(number)) {
      set.numbers.push_back({});
      return set.mark(number_type, context.refuse(ErrorCode::limit_exceeded, context.place,
                                                  "a number has more digits than a text may"));
    }
    sorted.push_back(&number);
  }
  heap_sort(sorted, [](const Decimal* a, const Decimal* b) { return compare(*a, *b) < 0; });
  const Divisor one = Divisor::power_of_ten(0);
  for (std::size_t next = 0; next < sorted.size();) {
    const Decimal* first = sorted[next];
    const Decimal* last = first;
    const bool may_run = !first->negative && first->is_integer();
    for (++next; next < sorted.size(); ++next) {
      if (*sorted[next] == *last) continue;
      if (!may_run || *sorted[next] != one.round_up(*last, true)) break;
      last = sorted[next];
    }
    const Bound low{keep(context.decimals, *first)};
    set.numbers.push_back(last == first ? NumberShape{low, low}
                                        : NumberShape{low, {keep(context.decimals, *last)}, one});
  }
}

/// Exactly these values.
inline NormalForm read_constants(CompileContext& context, std::span<const Json> values,
                                 const Scope& scope) {
  NormalForm set;
  DecimalStore numbers;
  const auto term = [&](const Json& part) { return context.terms.of_constant({&part, &scope}); };
  for (const Json& value : values) {
    if (value.is_string()) {
      set.words.push_back(value.text());
    } else if (value.is_number()) {
      keep(numbers, Decimal::parse(value.text()));
    } else if (value.is_array()) {
      set.arrays.push_back({.min = std::ssize(value.items()), .max = std::ssize(value.items())});
      for (const Json& item : value.items()) set.arrays.back().prefix.push_back(term(item));
    } else if (value.is_object()) {
      ObjectShape& object = set.objects.emplace_back(ObjectShape{});
      object.rules.push_back({.value = no_value});
      for (const auto& [key, inner] : value.members()) {
        object.properties.push_back({key, term(inner), true, object.ranks++});
      }
      object.sort();
    } else if (value.is_bool()) {
      set.literals |= value.is_true() ? true_bit : false_bit;
    } else {
      set.literals |= null_bit;
    }
  }
  sort_distinct(set.words);
  add_numbers(context, numbers, set);
  context.work.spend(set.weight());
  return set;
}

}  // namespace tokendraw::detail::schema
