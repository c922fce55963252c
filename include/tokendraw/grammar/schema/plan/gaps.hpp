#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/base/limits.hpp"

namespace tokendraw::detail::schema {

/// The whitespace that may stand in each gap of a text, unless it is `compact` or `fixed`.
struct GapRule {
  static constexpr std::string_view all_spaces = " \n\t\r";
  static constexpr Count max_count = 1000;

  [[nodiscard]] bool has_all_spaces() const { return spaces.size() == all_spaces.size(); }
  [[nodiscard]] bool allows(char byte) const {
    return has_all_spaces() || spaces.find(byte) != std::string::npos;
  }

  std::string spaces{all_spaces};  ///< Each once, in that order.
  Count min = 0;
  Count max = 0;
};

/// Reads `JsonOptions::whitespace_pattern`: nothing, or one character or class with a count.
class GapPatternReader {
 public:
  explicit GapPatternReader(std::string_view pattern) : rest_{pattern} {}

  Result<GapRule> read() {
    if (rest_.empty()) return GapRule{};
    const std::string shown{rest_.substr(0, 60)};
    if (!read_class() || !read_count() || !rest_.empty()) {
      return make_error(ErrorCode::unsupported, "whitespace_pattern is \"", shown,
                        "\"; it must be empty, or one character or class of JSON's whitespace with "
                        "an optional count of at most ",
                        GapRule::max_count, ", as in \"[ \\n]{0,2}\"");
    }
    std::erase_if(rule_.spaces, [&](char space) { return listed_.find(space) == listed_.npos; });
    return rule_;
  }

 private:
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  bool read_class() {
    if (!take("[")) return read_space();
    while (read_space()) {
      if (take("]")) return true;
    }
    return false;
  }

  bool read_space() {
    const std::size_t before = listed_.size();
    if (take("\\s")) {
      listed_ += GapRule::all_spaces;
    } else if (take(" ") || take("\\ ") || take("\\x20")) {
      listed_ += ' ';
    } else if (take("\n") || take("\\n")) {
      listed_ += '\n';
    } else if (take("\t") || take("\\t")) {
      listed_ += '\t';
    } else if (take("\r") || take("\\r")) {
      listed_ += '\r';
    }
    return listed_.size() > before;
  }

  bool set_count(Count min, Count max) {
    rule_.min = min;
    rule_.max = max;
    return min <= (std::min)(max, GapRule::max_count) &&
           (max <= GapRule::max_count || max == infinite);
  }

  bool read_count() {
    if (take("?")) return set_count(0, 1);
    if (take("*")) return set_count(0, infinite);
    if (take("+")) return set_count(1, infinite);
    if (!take("{")) return set_count(1, 1);
    const std::optional<Count> min = read_number();
    if (!take(",")) return min && take("}") && set_count(*min, *min);
    const std::optional<Count> max = read_number();
    return take("}") && set_count(min.value_or(0), max.value_or(infinite));
  }

  std::optional<Count> read_number() {
    std::optional<Count> number;
    for (; !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; rest_.remove_prefix(1))
      number = plus(times(number.value_or(0), 10), rest_[0] - '0');
    return number;
  }

  std::string_view rest_;
  std::string listed_;
  GapRule rule_;
};

}  // namespace tokendraw::detail::schema
