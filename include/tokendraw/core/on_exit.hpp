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
  ~OnExit() { action_(); }

 private:
  Action action_;
};

}  // namespace tokendraw::detail
