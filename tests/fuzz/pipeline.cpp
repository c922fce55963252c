// The bytes choose a pipeline, rows, floating-point modes and what happens between steps. The
// reference must agree.
#include <cstdio>
#include <cstdlib>

#include "support/random_run.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  support::Choices choices{0, {data, size}};
  const support::RunReport report = support::RandomRun{choices, 4500}.run(4);
  if (report.fault.empty()) return 0;
  std::fprintf(stderr, "%s\n", report.fault.c_str());
  std::abort();
}
