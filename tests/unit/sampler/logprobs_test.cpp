#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;
using namespace support;

TEST_CASE("Logprobs of each kind match the reference, and do not move the draw") {
  for (const std::size_t size : {12, 5000}) {
    const Row row = zipf_row(size, 1.0, size);
    for (const td::LogprobKind kind :
         {td::LogprobKind::raw, td::LogprobKind::tempered, td::LogprobKind::final}) {
      td::AnySampler sampler =
          sampler_of(td::PresencePenalty{2}, td::Temperature{0.7}, td::TopK{10});
      td::testing::ReferenceRow plain{row};
      const td::Token top = plain.ranked()[0];
      sampler.accept(top);
      if (kind == td::LogprobKind::final) plain[top] -= 2;
      if (kind != td::LogprobKind::raw) td::testing::temperature(plain, 0.7);
      if (kind == td::LogprobKind::final) td::testing::top_k(plain, 10);
      const td::testing::ReferenceRow expected = plain.logprobs();
      const Tokens order = plain.ranked();

      td::AnySampler twin = sampler;
      td::Logprobs out{.top = 20, .kind = kind};
      for (int draw = 0; draw < 5; ++draw) {
        const td::Token token = sampler.draw(row, out);
        CHECK(token == twin.draw(row));
        CHECK(std::abs(out.chosen - expected[token]) < 1e-5);
        CHECK(order.at(out.rank - 1) == token);
      }
      REQUIRE(out.alternatives.size() == std::min<std::size_t>(20, order.size()));
      for (std::size_t rank = 0; rank < out.alternatives.size(); ++rank) {
        CHECK(out.alternatives[rank].id == order[rank]);
        CHECK(std::abs(out.alternatives[rank].logprob - expected[order[rank]]) < 1e-5);
      }
      const td::Token last = td::testing::ReferenceRow{row}.ranked().back();
      const double score = sampler.logprob(row, last, kind);
      CHECK((score == expected[last] || std::abs(score - expected[last]) < 1e-5));
      CHECK(std::abs(sampler.uncertainty(row, kind).entropy - plain.entropy()) < 1e-9);
    }
  }
}

TEST_CASE("Equal tokens are as many effective choices") {
  CHECK(std::abs(sampler_of().uncertainty(Row{3, 3, -inf, 3}).effective_choices - 3) < 1e-12);
}

TEST_CASE("Final logprobs after a stage that learns are those of the draw") {
  const Row row = logs_of({0.5, 0.3, 0.2});
  td::AnySampler sampler = sampler_of(td::AdaptiveP{0.3});
  td::AnySampler twin = sampler;
  td::Logprobs out{.kind = td::LogprobKind::final};
  for (int step = 0; step < 5; ++step) {
    const auto expected = twin.distribution(row);
    const td::Token token = sampler.sample(row, out);
    CHECK(token == twin.sample(row));
    CHECK(std::abs(out.chosen - std::log(expected.at(token).probability)) < 1e-9);
  }
}
