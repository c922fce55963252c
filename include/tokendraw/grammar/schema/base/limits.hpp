#pragma once

#include <algorithm>
#include <cstddef>

#include "tokendraw/core/token.hpp"
#include "tokendraw/grammar/base/work.hpp"

namespace tokendraw::detail::schema {

// docs/json-schema.md states these limits.

inline constexpr std::size_t max_schema_values = 500'000;
/// References and combinators that apply to one value, inside one another.
inline constexpr int max_applicator_depth = 100;
/// Ways in which one object or array can fit, once its combinators are multiplied out.
inline constexpr std::size_t max_alternatives = 2048;
/// Branches of an `anyOf` or a `oneOf`, which are only listed.
inline constexpr std::size_t max_listed_alternatives = 8192;
/// Kinds into which the patterns of one object divide its undeclared keys.
inline constexpr std::size_t max_key_classes = 256;
/// `contains` on one array, or negations that each ask one object for a key: one bit each.
inline constexpr std::size_t max_demands = 64;
/// States of one pattern's automaton, or of several combined.
inline constexpr std::size_t max_dfa_states = 30'000;
/// `minLength` beside a pattern, times the states and edges of its automaton.
inline constexpr Count max_length_table = 24'000'000;
/// Digits of a number before its point, and again after it.
inline constexpr Count max_digits = 64;
inline constexpr Count max_exponent_digits = 3;
inline constexpr Count max_exponent = 999;
/// `minItems` beside `uniqueItems`, where the distinct values have to be counted.
inline constexpr Count max_counted_values = 1000;

/// An upper bound that is none, and the size of a text that does not exist.
inline constexpr Count infinite = Count{1} << 60;

/// More than any text will reach. Counts and sizes stop here.
inline constexpr Count plenty = Count{1} << 40;

/// Sums and products stop at `plenty`, and keep `infinite`.
constexpr Count plus(Count a, Count b) {
  return a >= infinite || b >= infinite ? infinite : (std::min)(a + b, plenty);
}

constexpr Count times(Count count, Count size) {
  if (count <= 0 || size == 0) return 0;
  if (size >= infinite) return infinite;
  return count > plenty / size ? plenty : count * size;
}

constexpr std::size_t index(Count count) { return static_cast<std::size_t>(count); }

}  // namespace tokendraw::detail::schema
