#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "tokendraw/core/parameters.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// Why a sequence ended.
enum class StopReason {
  stop_id,      ///< Its last token is a stop id.
  stop_string,  ///< Its text reached a stop string.
  length,       ///< It reached the length limit.
  grammar,      ///< Its grammar is complete, and allows no more text.
  loop,         ///< It kept repeating itself.
  cancelled,    ///< The receiver of its text asked to stop.
};

/// The enumerator's name, such as "stop_id".
constexpr std::string_view to_string(StopReason reason) {
  switch (reason) {
    case StopReason::stop_id: return "stop_id";
    case StopReason::stop_string: return "stop_string";
    case StopReason::length: return "length";
    case StopReason::grammar: return "grammar";
    case StopReason::loop: return "loop";
    case StopReason::cancelled: return "cancelled";
  }
  return "unknown";
}

namespace detail {

inline Status check_stop_ids(std::span<const Token> ids) {
  return ids.empty() ? Status{}
                     : check_count("a stop id", *std::min_element(ids.begin(), ids.end()), 0);
}

}  // namespace detail
}  // namespace tokendraw
