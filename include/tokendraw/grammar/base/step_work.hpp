#pragma once

#include <limits>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// Meters all the work for one mask or token, which phases and a budget split into many questions
/// to the grammar. A unit takes 10 to 50 ns.
class StepWork {
 public:
  StepWork() = default;
  explicit StepWork(Count limit) : limit_{limit}, left_{limit} {}

  void restart() { left_ = limit_; }
  void spend(Count units) { left_ -= units; }

  [[nodiscard]] Count left() const { return left_; }
  [[nodiscard]] bool exhausted() const { return left_ < 0; }

  [[nodiscard]] Status status() const {
    if (!exhausted()) return {};
    return make_error(ErrorCode::limit_exceeded,
                      "grammar: this step takes more than the work limit of ", limit_,
                      " for a whole step; simplify the grammar, or go without a budget");
  }

 private:
  Count limit_ = std::numeric_limits<Count>::max();
  Count left_ = limit_;
};

}  // namespace tokendraw::detail
