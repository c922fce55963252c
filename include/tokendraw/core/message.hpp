#pragma once

// Texts from parts: concat("k=", 40) is "k=40", and `make_error` takes parts the same way.

#include <array>
#include <charconv>
#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/simd/compiler.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw::detail {

template <class T>
concept Number = std::integral<T> || std::floating_point<T>;

template <class T>
concept MessagePart = Number<T> || std::convertible_to<const T&, std::string_view>;

/// A piece of a message. Its type is erased so that all messages share one compiled function.
class ErasedPart {
 public:
  template <MessagePart T>
  ErasedPart(const T& part) {
    if constexpr (std::same_as<T, bool>) {
      text_ = part ? "true" : "false";
    } else if constexpr (std::same_as<T, char>) {
      text_ = {&part, 1};
    } else if constexpr (std::same_as<T, float>) {
      kind_ = PartKind::single;
      single_ = part;
    } else if constexpr (std::floating_point<T>) {
      kind_ = PartKind::real;
      real_ = static_cast<double>(part);
    } else if constexpr (std::integral<T>) {
      kind_ = std::signed_integral<T> ? PartKind::integer : PartKind::natural;
      bits_ = static_cast<unsigned long long>(+part);
    } else {
      text_ = part;
    }
  }

  /// A number gets the shortest digits that read back as it, in any locale and mode.
  TOKENDRAW_NOINLINE void append_to(std::string& text) const {
    if (kind_ == PartKind::text) {
      text += text_;
      return;
    }
    // Where subnormal numbers count as zero, `to_chars` would print them so.
    const DefaultFloatMode mode;
    std::array<char, 32> digits{};
    char* const last = digits.data() + digits.size() - 1;
    switch (kind_) {
      case PartKind::integer:
        std::to_chars(digits.data(), last, static_cast<long long>(bits_));
        break;
      case PartKind::natural: std::to_chars(digits.data(), last, bits_); break;
      case PartKind::single: std::to_chars(digits.data(), last, single_); break;
      default: std::to_chars(digits.data(), last, real_); break;
    }
    text += digits.data();
  }

 private:
  enum class PartKind { text, integer, natural, single, real };

  PartKind kind_ = PartKind::text;
  union {
    std::string_view text_{};
    unsigned long long bits_;
    float single_;
    double real_;
  };
};

TOKENDRAW_NOINLINE inline std::string join_parts(std::initializer_list<ErasedPart> parts) {
  std::string text;
  for (const ErasedPart& part : parts) part.append_to(text);
  return text;
}

template <MessagePart... Parts>
std::string concat(const Parts&... parts) {
  return join_parts({ErasedPart{parts}...});
}

/// Kept out of line, so that building a message never weighs on a hot path.
TOKENDRAW_COLD TOKENDRAW_NOINLINE inline Error error_of_parts(
    ErrorCode code, std::initializer_list<ErasedPart> parts) {
  return Error{code, join_parts(parts)};
}

template <MessagePart... Parts>
Error make_error(ErrorCode code, const Parts&... parts) {
  return error_of_parts(code, {ErasedPart{parts}...});
}

}  // namespace tokendraw::detail
