#pragma once

// The library's results as Python values. The classes are those of `_results.py`.

#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "arguments.hpp"
#include "names.hpp"
#include "tokendraw/request.hpp"

namespace tokendraw::python {

/// An error's message or an open capture may end inside a character, which gives U+FFFD.
inline nb::object to_python(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error{};
  return nb::steal(decoded);
}

template <class Number>
requires std::integral<Number> || std::floating_point<Number> nb::object to_python(Number number) {
  return nb::cast(number);
}

inline nb::object to_python(nb::object made) { return made; }
inline nb::object to_python(StopReason reason) { return to_python(to_string(reason)); }
inline nb::object to_python(const std::vector<std::byte>& bytes) {
  return nb::bytes{bytes.data(), bytes.size()};
}

inline nb::object to_python(const Error& error) {
  return nb::module_::import_("tokendraw._errors")
      .attr("Error")(to_python(error.what()), name_of(error.code()));
}

nb::object to_python(const std::vector<TokenProbability>& distribution);
nb::object to_python(const StageEffect& effect);
nb::object to_python(const Capture& capture);
nb::object to_python(const ToolCall& call);
nb::object to_python(const ToolCallDelta& piece);
nb::object to_python(const Delta& delta);
nb::object to_python(const Message& message);
nb::object to_python(Token token, const std::optional<Logprobs>& logprobs);

template <std::movable T>
nb::object to_python(const std::vector<T>& items);

template <std::movable T>
nb::object to_python(const std::optional<T>& value) {
  return value ? to_python(*value) : nb::none();
}

template <std::movable T>
nb::object to_python(std::span<const T> items) {
  nb::list list;
  for (const T& item : items) list.append(to_python(item));
  return list;
}

template <std::movable T>
nb::object to_python(const std::vector<T>& items) {
  return to_python(std::span<const T>{items});
}

}  // namespace tokendraw::python
