#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace bench {

/// Keeps the calling thread on one of the cores that it may use. Left alone, Linux often runs a
/// new thread on its parent's core for longer than a job here takes.
inline void stay_on_core([[maybe_unused]] std::int64_t number) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  number %= CPU_COUNT(&allowed);
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed) && number-- != 0) CPU_CLR(core, &allowed);
  }
  sched_setaffinity(0, sizeof allowed, &allowed);
#endif
}

/// Runs the task on so many new threads, each with its number and core. The time is from when all
/// are ready until all are done.
template <std::invocable<std::size_t> Task>
std::chrono::nanoseconds time_on_threads(std::int64_t count, std::int64_t first_core,
                                         const Task& task) {
  using Clock = std::chrono::steady_clock;
  std::atomic<std::int64_t> unready = count;
  std::atomic<std::int64_t> unfinished = count;
  Clock::time_point start;
  Clock::time_point end;
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (std::int64_t number = 0; number < count; ++number) {
    threads.emplace_back([&, number] {
      stay_on_core(first_core + number);
      if (--unready == 0) start = Clock::now();
      while (unready > 0) std::this_thread::yield();
      task(static_cast<std::size_t>(number));
      if (--unfinished == 0) end = Clock::now();
    });
  }
  for (std::thread& thread : threads) thread.join();
  return end - start;
}

}  // namespace bench
