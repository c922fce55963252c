#pragma once

#include <chrono>
#include <concepts>
#include <mutex>

namespace tokendraw::detail {

/// Keeps asking for so long, and says whether the answer became true. To sleep and be woken takes
/// as long as a hundred masks, so a short wait is better spent awake.
template <std::predicate Condition>
bool comes_true_within(std::chrono::microseconds time, Condition condition) {
  if (condition()) return true;
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
    if (condition()) return true;
  }
  return false;
}

/// Locks a mutex that is mostly held only briefly.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_briefly(std::mutex& mutex) {
  constexpr std::chrono::microseconds patience{30};
  std::unique_lock lock{mutex, std::defer_lock};
  if (!comes_true_within(patience, [&] { return lock.try_lock(); })) lock.lock();
  return lock;
}

}  // namespace tokendraw::detail
