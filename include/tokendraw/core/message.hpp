#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>

#include "tokendraw/core/error.hpp"

namespace tokendraw::detail {

template <class T>
concept Number = std::integral<T> || std::floating_point<T>;

template <class T>
concept MessagePart = Number<T> || std::convertible_to<const T&, std::string_view>;

inline void append(std::string& text, std::string_view part) { text += part; }

/// The shortest digits that read back as `number`, whatever the locale.
template <Number T>
void append(std::string& text, T number) {
  if constexpr (std::same_as<T, bool>) {
    text += number ? "true" : "false";
  } else if constexpr (std::same_as<T, char>) {
    text += number;
  } else {
    std::array<char, 32> digits{};
    text.append(digits.data(),
                std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
  }
}

template <MessagePart... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// Kept out of line, so that building a message never weighs on a hot path.
template <MessagePart... Parts>
[[gnu::cold, gnu::noinline]] Error make_error(ErrorCode code, const Parts&... parts) {
  return Error{code, concat(parts...)};
}

}  // namespace tokendraw::detail
