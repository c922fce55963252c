#pragma once

#include <concepts>
#include <mutex>
#include <thread>

namespace tokendraw::detail {

/// Asks again for a fraction of a millisecond, and says whether the answer became true. To sleep
/// and be woken takes as long as a hundred masks, so a short wait is better spent awake.
template <std::predicate Condition>
bool comes_true_soon(Condition condition) {
  constexpr int most_tries = 1000;
  for (int tries = 0; tries < most_tries; ++tries) {
    if (condition()) return true;
    std::this_thread::yield();
  }
  return false;
}

/// Locks a mutex that is held only briefly.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_briefly(std::mutex& mutex) {
  std::unique_lock lock{mutex, std::defer_lock};
  if (!comes_true_soon([&] { return lock.try_lock(); })) lock.lock();
  return lock;
}

}  // namespace tokendraw::detail
