// Draws and cuts that fall so near a boundary that float32 cannot decide them.

#include <catch2/catch_test_macros.hpp>
#include <numeric>

#include "support/rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;
using namespace support;

TEST_CASE("A u beside a boundary gets the right token, from the float64 pass") {
  const Row row = zipf_row(20000, 1.1, 5);
  td::testing::ReferenceRow plain{row};
  td::testing::temperature(plain, 0.8);
  std::vector<double> cumulative = plain.probabilities();
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
  for (const td::Kernels* kernels : td::supported_kernels()) {
    td::AnySampler sampler{td::Temperature{0.8}, td::Philox{1}, *kernels};
    for (td::Token id = 100; id < 20000; id += 997) {
      for (const double gap : {1e-7, 2e-10, 2e-12}) {
        sampler.generator() = FixedUniform{cumulative[id] - gap};
        CHECK(sampler.draw(row) == id);
        sampler.generator() = FixedUniform{cumulative[id] + gap};
        CHECK(sampler.draw(row) == id + 1);
      }
    }
    CHECK(sampler.draw_counts().refined == sampler.draw_counts().draws);
    CHECK(sampler.draw_counts().float64 >= sampler.draw_counts().draws / 3);
  }
}

TEST_CASE("Most draws from a peaked row need no second look") {
  const Row row = zipf_row(20000, peaked, 6);
  td::AnySampler sampler = sampler_of(td::Temperature{0.8});
  for (int draw = 0; draw < 500; ++draw) sampler.draw(row);
  CHECK(sampler.draw_counts().refined < 100);
  CHECK(sampler.draw_counts().float64 < 3);
}

TEST_CASE("A top-p beside a boundary keeps the right tokens") {
  const Row row = zipf_row(20000, 1.3, 7);
  const td::testing::ReferenceRow plain{row};
  const std::vector<double> p = plain.probabilities();
  const Tokens order = plain.ranked();
  double mass = 0;
  for (std::size_t size = 1; size <= 10000; ++size) {
    mass += p[order[size - 1]];
    if (size != 1 && size != 30 && size != 1000 && size != 10000) continue;
    CHECK(kept_by(sampler_of(td::TopP{(mass - 2e-10) / (1 - 1e-6)}), row).size() == size);
    CHECK(kept_by(sampler_of(td::TopP{(mass + 2e-10) / (1 - 1e-6)}), row).size() == size + 1);
  }
}

TEST_CASE("The top token is found wherever it lies, however far above the first blocks") {
  for (const float lift : {-1000.0F, 0.0F, 30.0F, 36.0F, 107.0F, 150.0F, 400.0F, 1e30F, inf}) {
    Row row = zipf_row(6000, 1.2, 8);
    for (std::size_t id = 0; id < 2048; ++id) row[id] -= lift;
    td::testing::ReferenceRow tempered{row};
    td::testing::temperature(tempered, 0.8);
    td::testing::ReferenceRow cut = tempered;
    td::testing::top_p(cut, 0.9);
    for (const td::Kernels* kernels : td::supported_kernels()) {
      CAPTURE(lift, kernels->name);
      const td::Temperature cooler{0.8};
      CHECK(kept_by({td::Pipeline{cooler, td::TopP{0.9}}, td::Philox{1}, *kernels}, row) ==
            cut.kept());
      for (const double u : {0.003, 0.2, 0.5, 0.77, 0.9991})
        CHECK(draw_at({cooler, td::Philox{1}, *kernels}, row, u) == tempered.draw(u));
      Row broken = row;
      broken[5000] = -support::nan;
      check_error(td::AnySampler{cooler, td::Philox{1}, *kernels}.try_draw(broken),
                  td::ErrorCode::bad_logit, "index 5000");
    }
  }
}

TEST_CASE("The first and the last u never reach a masked token") {
  Row row(1000, -inf);
  row[300] = -150;
  row[500] = 0;
  row[700] = -20;
  CHECK(draw_at(sampler_of(), row, 0) == 300);
  CHECK(draw_at(sampler_of(), row, std::nextafter(1.0, 0.0)) == 700);
}
