#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

using Counts = std::vector<td::Count>;
using Probabilities = std::vector<double>;

const Row long_tailed = zipf_row(500, 1.1, 3);

/// The draws of `sampler`, against temperature 0.8 and top-p 0.95.
td::testing::Fit fit_of(td::AnySampler sampler, td::Count draws = 40'000) {
  td::testing::ReferenceRow row{long_tailed};
  td::testing::temperature(row, 0.8);
  td::testing::top_p(row, 0.95);
  return td::testing::fit_draws([&] { return sampler.draw(long_tailed); }, row.probabilities(),
                                draws);
}

}  // namespace

TEST_CASE("The chi-square tail matches the printed tables") {
  const auto near = [](double statistic, td::Count degrees, double tail) {
    return std::abs(td::detail::chi_square_tail(statistic, degrees) / tail - 1) < 2e-3;
  };
  CHECK(near(3.841, 1, 0.05));
  CHECK(near(9.210, 2, 0.01));
  CHECK(near(20.515, 5, 0.001));
  CHECK(near(124.342, 100, 0.05));
  CHECK(near(99'999.333, 100'000, 0.5));
}

TEST_CASE("A fit gives the figures worked by hand") {
  const td::testing::Fit fit = td::testing::fit(Counts{60, 40, 0}, Probabilities{0.5, 0.5, 0});
  CHECK(fit.chi_square == 4);
  CHECK(fit.degrees == 1);
  CHECK(std::abs(fit.p_value - 0.0455) < 1e-4);
  CHECK(std::abs(fit.total_variation - 0.1) < 1e-12);
  CHECK(td::testing::fit(Counts{88, 0, 12, 0}, Probabilities{0.88, 0.04, 0.04, 0.04}).degrees == 1);
  CHECK_FALSE(td::testing::fit(Counts{500, 500, 1}, Probabilities{0.5, 0.5, 0}).passes());
}

TEST_CASE("A fit refuses what it cannot judge") {
  using td::ErrorCode;
  check_error(td::testing::try_fit(Counts{1}, Probabilities{0.5, 0.5}), ErrorCode::bad_parameter,
              "1 counts for 2");
  check_error(td::testing::try_fit(Counts{}, Probabilities{}), ErrorCode::bad_probabilities,
              "sum to 0");
  check_error(td::testing::try_fit(Counts{9, 9}, Probabilities{1.5, -0.5}),
              ErrorCode::bad_probabilities, "at least 0");
  check_error(td::testing::try_fit(Counts{0, 0}, Probabilities{0.5, 0.5}), ErrorCode::bad_parameter,
              "not all 0");
  check_error(td::testing::try_fit(Counts{9, 0}, Probabilities{0.5, 0.5}), ErrorCode::bad_parameter,
              "too few");
  check_error(td::testing::try_fit_draws([] { return 2; }, Probabilities{0.5, 0.5}, 9),
              ErrorCode::bad_token, "token 2");
}

TEST_CASE("A lone rare token is still judged") {
  const Probabilities nearly_sure{0.999, 0.001};
  CHECK(td::testing::fit(Counts{997, 3}, nearly_sure).passes());
  CHECK_FALSE(td::testing::fit(Counts{950, 50}, nearly_sure).passes());
}

TEST_CASE("The library passes the fit, and samplers that are biased on purpose fail it",
          "[heavy]") {
  const td::TopP top_p{0.95};
  const td::testing::Fit right = fit_of(sampler_of(td::Temperature{0.8}, top_p));
  CAPTURE(right.describe());
  CHECK(right.passes());
  CHECK(right.total_variation < 0.03);

  CHECK_FALSE(fit_of(sampler_of(td::Temperature{0.77}, top_p)).passes());
  CHECK_FALSE(fit_of(sampler_of(td::Temperature{0.8}, td::TopP{0.94})).passes());
  CHECK(fit_of(sampler_of(top_p, td::Temperature{0.8})).impossible > 0);
  const td::Token top = td::testing::ReferenceRow{long_tailed}.ranked()[0];
  CHECK_FALSE(
      fit_of(sampler_of(td::Temperature{0.8}, top_p, td::LogitBias{{{top, 0.15}}})).passes());
}

TEST_CASE("Under a right sampler the p-values are uniform", "[heavy]") {
  Counts quarters(4);
  for (std::uint64_t stream = 0; stream < 200; ++stream) {
    const double p =
        fit_of(sampler_of(td::Temperature{0.8}, td::TopP{0.95}).fork(stream), 500).p_value;
    ++quarters[static_cast<std::size_t>(std::min(4 * p, 3.0))];
  }
  CHECK(td::testing::fit(quarters, Probabilities(4, 0.25)).passes());
}

TEST_CASE("The reference does not overflow at a tiny temperature") {
  td::testing::ReferenceRow row{Row{11, 12, 12, -3}};
  td::testing::temperature(row, 1e-310);
  CHECK(row.kept().size() == 4);
  CHECK(row.probabilities() == Probabilities{0, 0.5, 0.5, 0});
}
