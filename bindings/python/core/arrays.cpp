#include "arrays.hpp"

#include <optional>
#include <string>

#include "threads.hpp"

namespace tokendraw::python {
namespace {

[[noreturn]] void refuse_shape(const Array& array, std::string_view name, std::string_view wanted) {
  std::string shape;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis)
    shape += concat(axis == 0 ? "" : ", ", array.shape(axis));
  throw make_error(ErrorCode::bad_input, name, ": expected ", wanted, ", not the shape [", shape,
                   "]");
}

std::size_t width_of(const Array& array) { return array.shape(array.ndim() - 1); }

/// A batch of one counts as a row.
void check_is_row(const Array& array, std::string_view name) {
  bool is_row = array.ndim() != 0;
  for (std::size_t axis = 0; axis + 1 < array.ndim(); ++axis) is_row &= array.shape(axis) == 1;
  if (!is_row) refuse_shape(array, name, "one row");
}

template <std::regular T>
std::span<const T> span_of(const Array& array, std::size_t row, std::string_view name) {
  if (width_of(array) == 0) return {};
  if (width_of(array) > 1 && array.stride(array.ndim() - 1) != 1)
    throw make_error(ErrorCode::bad_input, name, ": a row must be contiguous");
  const auto offset = static_cast<std::int64_t>(row) * array.stride(0);
  return {static_cast<const T*>(array.data()) + offset, width_of(array)};
}

Logits logits_of(const Array& array, std::size_t row, std::string_view name) {
  using Code = nb::dlpack::dtype_code;
  constexpr nb::dlpack::dtype float16{static_cast<std::uint8_t>(Code::Float), 16, 1};
  constexpr nb::dlpack::dtype bfloat16{static_cast<std::uint8_t>(Code::Bfloat), 16, 1};
  if (array.dtype() == nb::dtype<float>()) return span_of<float>(array, row, name);
  if (array.dtype() == float16) return Logits::f16(span_of<std::uint16_t>(array, row, name));
  if (array.dtype() == bfloat16) return Logits::bf16(span_of<std::uint16_t>(array, row, name));
  throw make_error(ErrorCode::bad_input, name, ": expected float32, float16 or bfloat16");
}

MaskRow words_of(const Array& array, std::size_t row, std::string_view name) {
  if (array.dtype() != nb::dtype<std::int32_t>() && array.dtype() != nb::dtype<std::uint32_t>()) {
    throw make_error(ErrorCode::bad_input, name,
                     ": expected int32 or uint32 words, with one bit for each token");
  }
  // The library would take an empty mask for no mask.
  if (width_of(array) == 0) refuse_shape(array, name, "at least one word");
  const MaskRow words = span_of<std::uint32_t>(array, row, name);
  if (reinterpret_cast<std::uintptr_t>(words.data()) % alignof(std::uint32_t) != 0)
    throw make_error(ErrorCode::bad_input, name, ": the words must be aligned to 4 bytes");
  return words;
}

}  // namespace

const Array& Loan::borrow(Argument array) {
  if (!nb::try_cast(array.value, arrays_.emplace_front(), false) || !arrays_.front().is_valid())
    array.refuse("an array on the CPU", ErrorCode::bad_input);
  return arrays_.front();
}

Logits Loan::row(Argument logits) {
  if (nb::isinstance<nb::tuple>(logits.value))
    return sparse_row(nb::borrow<nb::tuple>(logits.value));
  const Array& array = borrow(logits);
  check_is_row(array, logits.name);
  return logits_of(array, 0, logits.name);
}

Logits Loan::sparse_row(const nb::tuple& parts) {
  const auto& ids = ids_.emplace_front(take<std::vector<Token>>(parts[0], "ids"));
  const Logits list = Logits::sparse(ids, row({parts[1], "logits"}),
                                     take<std::optional<double>>(parts[2], "log_sum_exp"));
  const auto size = take<std::optional<Count>>(parts[3], "vocabulary_size");
  return size ? list.first(*size) : list;
}

std::vector<Logits> Loan::rows(Argument logits) {
  std::vector<Logits> all;
  if (nb::isinstance<nb::list>(logits.value)) {
    for (const nb::handle item : items_of(logits)) all.push_back(row({item, logits.name}));
    return all;
  }
  const Array& array = borrow(logits);
  if (array.ndim() != 2) refuse_shape(array, logits.name, "a matrix with one row for each step");
  all.reserve(array.shape(0));
  for (std::size_t at = 0; at < array.shape(0); ++at)
    all.push_back(logits_of(array, at, logits.name));
  return all;
}

std::vector<MaskRow> Loan::masks(nb::handle words) {
  if (words.is_none()) return {};
  const Array& array = borrow({words, "masks"});
  if (array.ndim() != 2) refuse_shape(array, "masks", "a matrix");
  std::vector<MaskRow> all;
  all.reserve(array.shape(0));
  for (std::size_t at = 0; at < array.shape(0); ++at) all.push_back(words_of(array, at, "masks"));
  return all;
}

StepInputs Loan::inputs(nb::handle mask, nb::handle guidance) {
  StepInputs inputs{.workspace = &thread_workspace()};
  if (!mask.is_none()) {
    const Array& array = borrow({mask, "mask"});
    check_is_row(array, "mask");
    inputs.mask = words_of(array, 0, "mask");
  }
  if (!guidance.is_none()) inputs.guidance = row({guidance, "guidance"});
  return inputs;
}

std::span<std::uint32_t> Loan::writable_mask(nb::handle words) {
  nb::ndarray<nb::device::cpu> writable;
  if (!nb::try_cast(words, writable, false) || !writable.is_valid())
    Argument{words, "words"}.refuse("a writable array on the CPU", ErrorCode::bad_input);
  const Array& array = arrays_.emplace_front(writable);
  check_is_row(array, "words");
  return {static_cast<std::uint32_t*>(writable.data()), words_of(array, 0, "words").size()};
}

}  // namespace tokendraw::python
