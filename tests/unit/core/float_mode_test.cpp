#include "tokendraw/simd/float_mode.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cfenv>
#include <span>
#include <utility>
#include <vector>

#include "support/float_modes.hpp"
#include "support/rows.hpp"
#include "tokendraw/testing.hpp"
#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;

namespace {

double divide_by_default(double dividend, double divisor) {
  const td::detail::DefaultFloatMode mode{dividend, divisor};
  return mode.finish(dividend / divisor);
}

}  // namespace

TEST_CASE("The guard gives the default mode's results, which each other mode would change") {
  const volatile double one = 1;
  const std::vector<double> expected{0x1.5555555555555p-2, 0x1.999999999999ap-4, 0x1p-1023};
  const std::vector<support::FloatMode> modes = support::float_modes();
  for (const support::FloatMode& mode : modes) {
    CAPTURE(mode);
    CHECK(expected == support::in_mode(mode, [&] {
            return std::vector{divide_by_default(one, 3), divide_by_default(one, 10),
                               divide_by_default(one, 0x1p1023)};
          }));
    const auto bare = support::in_mode(mode, [&] {
      return std::vector{one / 3, one / 10, one / 0x1p1023};
    });
    CHECK((bare == expected) == (&mode == modes.data()));
  }
}

TEST_CASE("Top-k on a row of zeros keeps the first tokens even without the guard") {
  const std::vector<float> row(32000);
  for (const support::FloatMode& mode : {support::FloatMode{}, {FE_TONEAREST, true}}) {
    td::detail::Scratch scratch;
    td::detail::Pool pool{td::default_kernels(), scratch};
    const td::Logits logits{row};
    REQUIRE(support::in_mode(mode, [&] {
      pool.load(logits);
      if (pool.ready()) td::detail::keep_top(pool, 40, td::Ties::lower_id);
      return pool.ok();
    }));
    REQUIRE(pool.size() == 40);
    CHECK(pool.leaders().ids().back() == 39);
  }
}

TEST_CASE("Top-p at a temperature draws the reference's tokens in every mode") {
  const std::vector<float> row = support::zipf_row(3000, support::flat, 7);
  td::testing::ReferenceRow reference{row};
  td::testing::temperature(reference, 1.5);
  td::testing::top_p(reference, 0.95);
  td::Philox philox{3};
  std::vector<td::Token> expected(20);
  for (td::Token& token : expected) token = reference.draw(td::uniform(philox));
  for (const support::FloatMode& mode : support::float_modes()) {
    CAPTURE(mode);
    CHECK(expected == support::in_mode(mode, [&] {
            td::Sampler sampler{td::Pipeline{td::Temperature{1.5}, td::TopP{0.95}}, td::Philox{3}};
            std::vector<td::Token> tokens(expected.size());
            for (td::Token& token : tokens) token = sampler.sample(row);
            return tokens;
          }));
  }
}

TEST_CASE("Softmax and its kin give the same bits in every mode") {
  std::vector<float> row = support::zipf_row(300, support::peaked, 1);
  row[5] = -86;  // Its probability is subnormal or nearly so.
  const auto results = [&] {
    std::vector<float> out(2 * row.size());
    td::softmax(row, std::span{out}.first(row.size()), 0.99);
    td::log_softmax(row, std::span{out}.last(row.size()), 0.7);
    return std::pair{out, std::vector{td::log_sum_exp(row), td::entropy(row, 1.3)}};
  };
  for (const support::FloatMode& mode : support::float_modes()) {
    CAPTURE(mode);
    CHECK(support::in_mode(mode, results) == results());
    CHECK_FALSE(support::in_mode(mode, [&] { return td::try_entropy(row, -1e-310); }).has_value());
  }
}
