#pragma once

// Borrows the memory of NumPy arrays and torch tensors. `_arrays.py` has converted what it must.

#include <nanobind/ndarray.h>

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <span>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/step.hpp"

namespace tokendraw::python {

using Array = nb::ndarray<nb::ro, nb::device::cpu>;
using MaskRow = std::span<const std::uint32_t>;

/// What it gives is good, with or without the GIL, for as long as the loan lives.
class Loan {
 public:
  /// An array, or the tuple for a sparse list.
  Logits row(Argument logits);

  /// A matrix, or a list of what `row` takes.
  std::vector<Logits> rows(Argument logits);

  /// A matrix of words, or None for no rows.
  std::vector<MaskRow> masks(nb::handle words);

  /// Either may be None.
  StepInputs inputs(nb::handle mask, nb::handle guidance);

  std::span<std::uint32_t> writable_mask(nb::handle words);

 private:
  const Array& borrow(Argument array);
  Logits sparse_row(const nb::tuple& parts);

  std::forward_list<Array> arrays_;
  std::forward_list<std::vector<Token>> ids_;
};

}  // namespace tokendraw::python
