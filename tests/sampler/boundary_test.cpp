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

TEST_CASE("The first and the last u never reach a masked token") {
  Row row(1000, -inf);
  row[300] = -150;
  row[500] = 0;
  row[700] = -20;
  CHECK(draw_at(sampler_of(), row, 0) == 300);
  CHECK(draw_at(sampler_of(), row, std::nextafter(1.0, 0.0)) == 700);
}
