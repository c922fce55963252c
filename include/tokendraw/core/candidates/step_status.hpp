#pragma once

#include <optional>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/compiler.hpp"

namespace tokendraw::detail {

/// A step's first error, and the name of the stage at work, for its message.
/// Failing is marked cold, so that the many checks on a hot path stay small.
class StepStatus {
 public:
  [[nodiscard]] bool ok() const { return !error_; }
  [[nodiscard]] Status status() const { return error_ ? Status{*error_} : Status{}; }
  [[nodiscard]] bool failed_with(ErrorCode code) const { return error_ && error_->code() == code; }

  /// Only for a step that has failed.
  [[nodiscard]] const Error& error() const { return *error_; }

  [[nodiscard]] std::string_view stage() const { return stage_; }
  void set_stage(std::string_view name) { stage_ = name; }

  /// Later errors are dropped.
  TOKENDRAW_COLD void fail(const Error& cause) {
    if (ok()) error_ = cause;
  }

  TOKENDRAW_COLD void fail_overflow(Token id) {
    fail(make_error(ErrorCode::overflow, stage_, " made the logit at index ", id,
                    " overflow or become NaN"));
  }

  TOKENDRAW_COLD void fail_truncated() {
    fail(
        make_error(ErrorCode::truncated_list, stage_,
                   " runs past the sparse list: its result depends on tokens that are not listed"));
  }

  TOKENDRAW_COLD void fail_on_slice() {
    fail(make_error(ErrorCode::unsupported, stage_,
                    " depends on the whole row, so a shard cannot run it alone"));
  }

 protected:
  void clear_status() {
    error_.reset();
    stage_ = "the row";
  }

 private:
  std::optional<Error> error_;
  std::string_view stage_;
};

}  // namespace tokendraw::detail
