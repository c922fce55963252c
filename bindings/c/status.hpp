#pragma once

// Turns exceptions into statuses, so that none crosses the interface.

#include <concepts>
#include <stdexcept>
#include <string>
#include <utility>

#include "tokendraw/c.h"
#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"

namespace tokendraw::detail::c {

/// A fault that the interface finds itself.
struct Refusal : std::runtime_error {
  template <MessagePart... Parts>
  explicit Refusal(tokendraw_status kind, const Parts&... parts)
      : std::runtime_error{concat(parts...)}, status{kind} {}

  tokendraw_status status;
};

/// For a `catch` block: keeps the exception's message for this thread, and gives its status.
tokendraw_status report_exception() noexcept;

/// The body of a C function.
template <std::invocable Body>
tokendraw_status guarded(const Body& body) noexcept {
  try {
    body();
    return TOKENDRAW_OK;
  } catch (...) {
    return report_exception();
  }
}

/// Not `Result::value`: where the engine has our headers too, without exceptions, the linker may
/// pick its version of that, which aborts.
template <class T>
T unwrap(Result<T> result) {
  if (!result) throw Error{result.error()};
  return std::move(result).value();
}

inline void unwrap(const Status& status) {
  if (!status) throw Error{status.error()};
}

}  // namespace tokendraw::detail::c
