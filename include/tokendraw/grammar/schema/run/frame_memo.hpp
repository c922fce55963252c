#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/run/containers.hpp"

namespace tokendraw::detail::schema {

/// The last few frames that a step has made. The tokens of one mask, and then the one that is
/// accepted, often make the same frame, and one with thousands of alternatives is slow to make.
class FrameMemo {
 public:
  /// `cause` is a bracket, a comma, or a quote and a key with its `choices`. Null if it is not
  /// known.
  [[nodiscard]] std::shared_ptr<const Frame> find(const Frame& from, std::string_view cause,
                                                  std::span<const KeyChoice> choices) const {
    for (const MadeFrame& made : recent_) {
      if (made.from.get() != &from || made.cause != cause) continue;
      if (std::equal(choices.begin(), choices.end(), made.choices.begin(), made.choices.end()))
        return made.to;
    }
    return nullptr;
  }

  void add(const Frame& from, std::string_view cause, std::span<const KeyChoice> choices,
           const Frame& to) {
    MadeFrame& made = recent_[next_];
    made.from = nullptr;  // in case memory runs out
    made.cause = cause;
    made.choices.assign(choices.begin(), choices.end());
    made.to = to.shared_from_this();
    made.from = from.shared_from_this();
    next_ = (next_ + 1) % recent_.size();
  }

 private:
  struct MadeFrame {
    std::shared_ptr<const Frame> from;
    std::string cause;
    std::vector<KeyChoice> choices;
    std::shared_ptr<const Frame> to;
  };

  std::array<MadeFrame, 4> recent_;
  std::size_t next_ = 0;
};

}  // namespace tokendraw::detail::schema
