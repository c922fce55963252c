#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

namespace support {

/// While it lives, the process may map only so much more memory and use only so much more CPU time.
/// Past the first an allocation throws; past the second the test program is killed.
class Caps {
 public:
  explicit Caps(rlim_t megabytes = 256, rlim_t seconds = 10) {
    getrlimit(RLIMIT_AS, &memory_);
    getrlimit(RLIMIT_CPU, &time_);
    // A sanitizer maps memory of its own and is many times slower.
    if (sanitized) return;
    lower(RLIMIT_CPU, time_, static_cast<rlim_t>(std::clock() / CLOCKS_PER_SEC) + 1 + seconds);
    if (rlim_t pages = 0; std::ifstream{"/proc/self/statm"} >> pages)
      lower(RLIMIT_AS, memory_, pages * static_cast<rlim_t>(getpagesize()) + (megabytes << 20U));
  }
  Caps(const Caps&) = delete;
  Caps& operator=(const Caps&) = delete;
  ~Caps() {
    setrlimit(RLIMIT_AS, &memory_);
    setrlimit(RLIMIT_CPU, &time_);
  }

 private:
#ifdef TOKENDRAW_SANITIZED
  static constexpr bool sanitized = true;
#else
  static constexpr bool sanitized = false;
#endif

  static void lower(decltype(RLIMIT_AS) resource, rlimit limit, rlim_t to) {
    limit.rlim_cur = std::min(limit.rlim_cur, to);
    setrlimit(resource, &limit);
  }

  rlimit memory_{};
  rlimit time_{};
};

}  // namespace support
