#pragma once

#include <concepts>
#include <limits>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// Bounds the time and the memory of building a grammar, or of one step, in the units that
/// `GrammarLimits` and `SchemaLimits` state. Counting, unlike a clock, gives the same verdict on
/// every machine. Once it is exhausted, loops stop early and their results are void.
class Work {
 public:
  static constexpr Count unlimited = (std::numeric_limits<Count>::max)();

  Work() = default;
  explicit Work(Count limit) : limit_{limit}, left_{limit} {}

  void restart() { left_ = limit_; }

  /// False once more than the limit is spent.
  bool spend(std::integral auto units) {
    left_ -= static_cast<Count>(units);
    return !exhausted();
  }

  [[nodiscard]] Count left() const { return left_; }
  [[nodiscard]] bool exhausted() const { return left_ < 0; }

  /// For the meter of one mask or token: the error to give if it is exhausted.
  [[nodiscard]] Status status() const {
    if (!exhausted()) return {};
    return make_error(ErrorCode::limit_exceeded,
                      "grammar: this step takes more than the work limit of ", limit_,
                      " for a whole step; simplify the grammar, or go without a budget");
  }

 private:
  Count limit_ = unlimited;
  Count left_ = unlimited;
};

}  // namespace tokendraw::detail
