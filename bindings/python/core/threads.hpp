#pragma once

// The library runs without the GIL, so an object that it changes needs a lock of its own.

#include <nanobind/nanobind.h>

#include <chrono>
#include <concepts>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/core/workspace.hpp"

namespace tokendraw::python {

/// Before 3.14, a Python that is exiting ends a daemon thread here by unwinding it, which would
/// abort the process. The thread waits for the exit instead, as it does from 3.14 on.
inline void take_gil_back(PyThreadState* thread) noexcept {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours{1});
  }
}

/// `work` must touch no Python object.
template <std::invocable Work>
auto without_gil(const Work& work) {
  const detail::OnExit back{[thread = PyEval_SaveThread()] { take_gil_back(thread); }};
  return work();
}

/// A sampler, a matcher or a reply, for one thread at a time. A thread that holds the GIL never
/// waits for the lock, so the two cannot deadlock.
template <std::copyable T>
class Guarded {
 public:
  explicit Guarded(T value) : value_{std::move(value)} {}
  Guarded(Guarded&& fresh) noexcept : value_{std::move(fresh.value_)} {}

  /// Gives a copy of what `work` gives, since another thread may be next.
  template <std::invocable<T&> Work>
  auto use(const Work& work) {
    return without_gil([&] { return use_without_gil(work); });
  }

  template <std::invocable<T&> Work>
  auto use_without_gil(const Work& work) {
    const std::lock_guard lock{mutex_};
    return std::invoke(work, value_);
  }

  T copy() {
    return use([](const T& value) { return value; });
  }

 private:
  std::mutex mutex_;
  T value_;
};

/// One scratch serves all of a thread's samplers, and stays in its cache from row to row.
inline Workspace& thread_workspace() {
  thread_local Workspace workspace;
  return workspace;
}

}  // namespace tokendraw::python
