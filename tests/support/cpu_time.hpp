#pragma once

#include <cstdint>
#include <ctime>

namespace support {

/// This thread's CPU time, so that other programs on the machine do not count.
inline std::int64_t cpu_nanoseconds() {
  std::timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * std::int64_t{1'000'000'000} + now.tv_nsec;
}

}  // namespace support
