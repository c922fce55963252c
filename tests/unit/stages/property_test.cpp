#include <catch2/catch_test_macros.hpp>

#include "support/random_run.hpp"

namespace {

void check_random_runs(int first_seed, int runs, int most_logits) {
  support::RunReport total;
  for (int seed = first_seed; seed < first_seed + runs; ++seed) {
    support::Choices choices{static_cast<std::uint64_t>(seed)};
    const support::RunReport report = support::RandomRun{choices, most_logits}.run(12);
    CAPTURE(seed, report.fault);
    REQUIRE(report.fault.empty());
    total.compared += report.compared;
    total.refused += report.refused;
    total.excused += report.excused;
  }
  CAPTURE(total.compared, total.refused, total.excused);
  CHECK(total.compared > 8 * runs);
  CHECK(total.refused > 0);
  CHECK(total.excused < total.compared / 30);
}

}  // namespace

TEST_CASE("Random pipelines match the reference through accepts, rollbacks and forks") {
  check_random_runs(0, 300, 600);
}

TEST_CASE("Many more random pipelines match the reference, on longer rows", "[heavy]") {
  check_random_runs(1000, 5000, 3000);
  check_random_runs(10'000, 200, 50'000);
}
