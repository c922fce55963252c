#pragma once

#include <concepts>
#include <utility>

namespace tokendraw::detail {

/// Runs an action, which must not fail, however its scope is left: by an exception too.
template <std::invocable Action>
class OnExit {
 public:
  explicit OnExit(Action action) : action_{std::move(action)} {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() {
    if (!is_dismissed_) action_();
  }

  /// For an action that undoes a change: the change is complete, and stays.
  void dismiss() { is_dismissed_ = true; }

 private:
  Action action_;
  bool is_dismissed_ = false;
};

}  // namespace tokendraw::detail
