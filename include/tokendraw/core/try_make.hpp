#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "tokendraw/core/error.hpp"

namespace tokendraw {
namespace detail {

template <class T, class... Arguments>
concept ChecksArguments = requires(const Arguments&... arguments) {
  T::check(arguments...);
};

template <class T, class... Arguments>
concept MakesItself = requires(Arguments&&... arguments) {
  { T::try_make(std::forward<Arguments>(arguments)...) } -> std::same_as<Result<T>>;
};

template <class T>
concept HasCheck = requires {
  &T::check;
};

}  // namespace detail

/// Builds any type of this library, or gives the error that its constructor would throw:
/// `try_make<TopP>(0.9)`, `try_make<Matcher>(grammar, vocabulary)`.
///
/// A type of your own joins in with a static `Status check` that takes the constructor's arguments,
/// or else a static `Result<T> try_make`. One that has neither is taken never to fail.
template <std::move_constructible T, class... Arguments>
requires std::constructible_from<T, Arguments...>  //
    Result<T> try_make(Arguments&&... arguments) {
  if constexpr (sizeof...(Arguments) > 0 && detail::ChecksArguments<T, Arguments...>) {
    if (const Status valid = T::check(std::as_const(arguments)...); !valid) return valid.error();
    return T(std::forward<Arguments>(arguments)...);
  } else if constexpr (sizeof...(Arguments) > 0 && detail::MakesItself<T, Arguments...>) {
    return T::try_make(std::forward<Arguments>(arguments)...);
  } else {
    constexpr bool is_default_or_copy = (std::same_as<std::remove_cvref_t<Arguments>, T> && ...);
    static_assert(is_default_or_copy || !detail::HasCheck<T>,
                  "try_make: the type's check must take the same arguments as its constructor");
    return T(std::forward<Arguments>(arguments)...);
  }
}

}  // namespace tokendraw
