#pragma once

#include <initializer_list>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/grammar_limits.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

inline Status check_limits(const GrammarLimits& limits) {
  struct Range {
    std::string_view name;
    Count value;
    Count least;
    Count most;
  };
  constexpr GrammarLimits loosest;
  for (const Range& range : {Range{"work", limits.work, 1, Count{1} << 30},
                             Range{"cache_bytes", limits.cache_bytes, 0, Count{1} << 32},
                             Range{"source_bytes", limits.source_bytes, 0, loosest.source_bytes},
                             Range{"labels", limits.labels, 0, loosest.labels},
                             Range{"work_per_byte", limits.work_per_byte, 0, loosest.work_per_byte},
                             Range{"step_work", limits.step_work, 1, loosest.step_work}}) {
    if (range.value >= range.least && range.value <= range.most) continue;
    return make_error(ErrorCode::bad_parameter, range.name, " is ", range.value, "; it must be ",
                      range.least, " to ", range.most);
  }
  return {};
}

}  // namespace tokendraw::detail
