#pragma once

// How stages refuse bad parameters, and how they show good ones.

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/state.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/core/try_make.hpp"
#include "tokendraw/simd/float_mode.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw {
namespace detail {

template <Number Value>
Error bad_parameter(std::string_view name, Value value, std::string_view allowed) {
  return make_error(ErrorCode::bad_parameter, name, " is ", value, "; it must be ", allowed);
}

TOKENDRAW_COLD inline Error out_of_range(std::string_view name, double value, double low,
                                         double high) {
  if (high < largest_double) return bad_parameter(name, value, concat("from ", low, " to ", high));
  return bad_parameter(name, value,
                       low > lowest_double ? concat("finite and at least ", low) : "finite");
}

/// Both bounds are allowed. NaN never is.
inline Status check_range(std::string_view name, double value, double low,
                          double high = largest_double) {
  const DefaultFloatMode mode{value, low, high};
  if (value >= low && value <= high) return {};
  return out_of_range(name, value, low, high);
}

inline Status check_finite(std::string_view name, double value) {
  return check_range(name, value, lowest_double);
}

inline Status check_positive(std::string_view name, double value) {
  const DefaultFloatMode mode{value};
  if (value > 0 && value <= largest_double) return {};
  return bad_parameter(name, value, "finite and above 0");
}

inline Status check_count(std::string_view name, Count value, Count low) {
  if (value >= low) return {};
  return bad_parameter(name, value, concat("at least ", low));
}

/// The first failure, if any.
inline Status check_all(std::initializer_list<Status> checks) {
  for (const Status& check : checks) {
    if (!check) return check;
  }
  return {};
}

}  // namespace detail

/// Takes a stage's parameters for `describe()`. A saved state opens only where these are the same.
class Description {
 public:
  /// Shows a number or a text as "name=value".
  template <detail::MessagePart Value>
  void add(std::string_view name, const Value& value) {
    text_ += detail::concat(text_.empty() ? "" : ", ", name, "=", value);
  }

  /// A long list is shown by its first items, its length and a digest of the whole.
  template <detail::MessagePart Value>
  void add_list(std::string_view name, std::span<const Value> values) {
    constexpr std::size_t shown = 8;
    std::string text;
    detail::Fnv digest;
    for (std::size_t at = 0; at < values.size(); ++at) {
      const std::string item = detail::concat(at == 0 ? "" : " ", values[at]);
      digest.add(std::as_bytes(std::span<const char>{item.data(), item.size()}));
      if (at < shown) text += item;
    }
    if (values.size() > shown)
      text += detail::concat(" ... ", values.size(), " in all, #", digest.value);
    add(name, detail::concat("[", text, "]"));
  }

  /// All that was added, between commas.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace tokendraw
