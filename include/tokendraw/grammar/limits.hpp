#pragma once

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/grammar_limits.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

inline constexpr Count work_per_source_byte = 64;

inline Status check_limits(const GrammarLimits& limits) {
  constexpr Count most_work = Count{1} << 30;
  constexpr Count most_bytes = Count{1} << 32;
  if (limits.work < 1 || limits.work > most_work) {
    return make_error(ErrorCode::bad_parameter, "work is ", limits.work, "; it must be 1 to ",
                      most_work);
  }
  if (limits.cache_bytes < 0 || limits.cache_bytes > most_bytes) {
    return make_error(ErrorCode::bad_parameter, "cache_bytes is ", limits.cache_bytes,
                      "; it must be 0 to ", most_bytes);
  }
  return {};
}

}  // namespace tokendraw::detail
