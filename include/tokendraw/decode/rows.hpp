#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <string_view>

#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/step.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

/// A range with a size, of which each item is a row that a sampler takes.
template <class Range>
concept LogitRows = requires(const Range& rows) {
  { *std::begin(rows) } -> std::convertible_to<Logits>;
  std::size(rows);
};

namespace detail {

/// There is a row for each `owner`, and as many inputs or none.
inline Status check_rows(std::size_t rows, std::size_t inputs, std::size_t wanted,
                         std::string_view owner) {
  if (rows == wanted && (inputs == 0 || inputs == wanted)) return {};
  return make_error(ErrorCode::bad_input, rows != wanted ? rows : inputs,
                    rows != wanted ? " rows" : " step inputs", " were given, but ", wanted,
                    " are needed: one for ", owner);
}

inline StepInputs inputs_at(std::span<const StepInputs> inputs, std::size_t row) {
  return inputs.empty() ? StepInputs{} : inputs[row];
}

/// A row's columns past the vocabulary are padding.
inline Logits without_padding(const Logits& row, const Vocabulary& vocabulary) {
  const Count given = data_of(row).vocabulary.value_or(row.is_sparse() ? unlimited : row.size());
  return given > vocabulary.size() ? row.first(vocabulary.size()) : row;
}

}  // namespace detail
}  // namespace tokendraw
