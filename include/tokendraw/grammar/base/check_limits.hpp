#pragma once

#include <initializer_list>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/grammar_limits.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// A limit that the caller gave, and the values that it may have.
struct LimitRange {
  std::string_view name;
  Count value;
  Count least;
  Count most;
};

inline Status check_ranges(std::initializer_list<LimitRange> ranges) {
  for (const LimitRange& range : ranges) {
    if (range.value >= range.least && range.value <= range.most) continue;
    return make_error(ErrorCode::bad_parameter, range.name, " is ", range.value, "; it must be ",
                      range.least, " to ", range.most);
  }
  return {};
}

inline Status check_limits(const GrammarLimits& limits) {
  constexpr GrammarLimits loosest;
  return check_ranges({{"work", limits.work, 1, Count{1} << 30},
                       {"cache_bytes", limits.cache_bytes, 0, Count{1} << 32},
                       {"source_bytes", limits.source_bytes, 0, loosest.source_bytes},
                       {"labels", limits.labels, 0, loosest.labels},
                       {"work_per_byte", limits.work_per_byte, 0, loosest.work_per_byte},
                       {"step_work", limits.step_work, 1, loosest.step_work}});
}

}  // namespace tokendraw::detail
