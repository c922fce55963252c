#pragma once

// Reads Python values into C++ ones. nanobind's own casters can only say that some argument does
// not fit; these raise an `Error` that names it.

#include <nanobind/nanobind.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::python {

namespace nb = nanobind;
using detail::concat;
using detail::make_error;

/// A borrowed value, and what an error calls it.
struct Argument {
  nb::handle value;
  std::string_view name;

  [[noreturn]] void refuse(std::string_view wanted,
                           ErrorCode code = ErrorCode::bad_parameter) const {
    PyErr_Clear();
    const auto shown = nb::borrow<nb::str>(nb::module_::import_("reprlib").attr("repr")(value));
    throw make_error(code, name, ": expected ", wanted, ", not ", shown.c_str());
  }
};

/// Picks the overload of `convert` that gives a `T`.
template <std::destructible T>
using As = std::type_identity<T>;

template <std::movable T>
T take(nb::handle value, std::string_view name) {
  return convert(Argument{value, name}, As<T>{});
}

inline nb::handle convert(Argument argument, As<nb::handle> /*as*/) { return argument.value; }

inline bool convert(Argument argument, As<bool> /*as*/) {
  if (argument.value.equal(nb::bool_{true})) return true;
  if (!argument.value.equal(nb::bool_{false})) argument.refuse("True or False");
  return false;
}

template <std::integral T>
T convert(Argument argument, As<T> /*as*/) {
  using Range = std::numeric_limits<T>;
  const nb::object whole = nb::steal(PyNumber_Index(argument.value.ptr()));
  if (!whole.is_valid()) argument.refuse("a whole number");
  T number = 0;
  if (nb::try_cast(whole, number, false)) return number;
  if (std::same_as<T, Token>) argument.refuse("a token's id", ErrorCode::bad_token);
  argument.refuse(concat("a whole number from ", (Range::min)(), " to ", (Range::max)()));
}

inline double convert(Argument argument, As<double> /*as*/) {
  const double number = PyFloat_AsDouble(argument.value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) argument.refuse("a number");
  return number;
}

/// It lives as long as the Python value.
inline std::string_view convert(Argument argument, As<std::string_view> /*as*/) {
  if (nb::isinstance<nb::bytes>(argument.value)) {
    const auto bytes = nb::borrow<nb::bytes>(argument.value);
    return {bytes.c_str(), bytes.size()};
  }
  if (!nb::isinstance<nb::str>(argument.value)) argument.refuse("str or bytes");
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(argument.value.ptr(), &size);
  if (text == nullptr) argument.refuse("text without a lone surrogate");
  return {text, static_cast<std::size_t>(size)};
}

inline std::string convert(Argument argument, As<std::string> /*as*/) {
  return std::string{convert(argument, As<std::string_view>{})};
}

template <std::movable T>
std::optional<T> convert(Argument argument, As<std::optional<T>> /*as*/) {
  if (argument.value.is_none()) return std::nullopt;
  return convert(argument, As<T>{});
}

/// The items of any iterable but a text, or the pairs of a mapping. The tuple keeps them alive.
inline nb::tuple items_of(Argument argument) {
  nb::object items = nb::borrow(argument.value);
  if (nb::isinstance<nb::tuple>(items)) return nb::borrow<nb::tuple>(items);
  if (nb::isinstance<nb::str>(items) || nb::isinstance<nb::bytes>(items)) argument.refuse("a list");
  if (!nb::isinstance<nb::list>(items)) {
    // Walking a tensor would make a tensor of each item.
    if (nb::hasattr(items, "tolist")) items = items.attr("tolist")();
    if (nb::hasattr(items, "items")) items = items.attr("items")();
    items = nb::steal(PyObject_GetIter(items.ptr()));
    if (!items.is_valid()) argument.refuse("a list");
  }
  return nb::tuple{items};
}

template <std::movable T>
std::vector<T> convert(Argument argument, As<std::vector<T>> /*as*/) {
  const nb::tuple items = items_of(argument);
  const std::string name = concat("an item of ", argument.name);
  std::vector<T> list;
  list.reserve(items.size());
  for (const nb::handle item : items) list.push_back(take<T>(item, name));
  return list;
}

template <std::movable First, std::movable Second>
std::pair<First, Second> take_pair(Argument argument) {
  const nb::tuple items = items_of(argument);
  if (items.size() != 2) argument.refuse("a pair");
  return {take<First>(items[0], argument.name), take<Second>(items[1], argument.name)};
}

/// The names of an enum's values, which count from 0. `names.hpp` has one for each enum.
template <class Enum>
struct Names;

template <class Enum>
concept Named = requires {
  Names<Enum>::all;
};

template <Named Enum>
const char* name_of(Enum value) {
  return Names<Enum>::all.at(static_cast<std::size_t>(value));
}

template <Named Enum>
Enum convert(Argument argument, As<Enum> /*as*/) {
  constexpr const auto& names = Names<Enum>::all;
  if (nb::isinstance<nb::str>(argument.value)) {
    const std::string_view given = convert(argument, As<std::string_view>{});
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (given == names[at]) return static_cast<Enum>(at);
    }
  }
  std::string wanted = "one of";
  for (const char* name : names) wanted += concat(name == names[0] ? " '" : ", '", name, "'");
  argument.refuse(wanted);
}

}  // namespace tokendraw::python
