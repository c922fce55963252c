#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "support/rows.hpp"
#include "tokendraw/testing.hpp"
#include "tokendraw/tokendraw.hpp"

namespace explain_test {

namespace td = tokendraw;
using Catch::Approx;

td::AnySampler sampler_of(std::vector<td::AnyStage> stages) {
  return {std::move(stages), td::Philox{1}};
}

std::string remover(const td::Explanation& explanation, td::Token token) {
  const td::StageEffect* effect = explanation.removed_by(token);
  return effect != nullptr ? effect->stage : "none";
}

TEST_CASE("explain gives each stage's tokens, mass and entropy") {
  const std::vector<float> row{std::log(0.5F), std::log(0.25F), std::log(0.15F), std::log(0.1F),
                               -INFINITY};
  const td::Explanation steps = sampler_of({td::TopK{3}, td::TopP{0.8}}).explain(row);
  REQUIRE(steps.stages.size() == 3);
  CHECK(steps.stages[0].kept.size() == 4);
  CHECK(steps.stages[0].entropy == Approx(1.207974));
  CHECK(steps.stages[1].mass == Approx(0.9));
  CHECK(steps.stages[2].mass == Approx(0.75 / 0.9));
  CHECK(steps.stages[2].raw_mass == Approx(0.75));
  CHECK(steps.stages[2].entropy == Approx(0.636514));
  CHECK(steps.stages[2].probability(1).value() == Approx(1.0 / 3));

  CHECK(remover(steps, 1) == "none");
  CHECK(remover(steps, 2) == "top_p(p=0.8)");
  CHECK(remover(steps, 3) == "top_k(k=3)");
  CHECK(remover(steps, 4) == "logits");
  CHECK(remover(steps, 99) == "logits");
}

TEST_CASE("explain agrees with the reference after every stage, and changes no token") {
  const std::vector<float> row = support::zipf_row(3000, 1.1, 5);
  td::AnySampler sampler = sampler_of({td::Temperature{0.8}, td::TopP{0.9}, td::MinP{0.02}});
  td::AnySampler twin = sampler;
  const td::Explanation steps = sampler.explain(row);

  td::testing::ReferenceRow reference{row};
  const auto agrees = [&](const td::StageEffect& effect) {
    const std::vector<double> expected = reference.probabilities();
    REQUIRE(effect.kept.size() == reference.kept().size());
    for (const auto [id, probability] : effect.kept)
      REQUIRE(probability == Approx(expected[static_cast<std::size_t>(id)]).epsilon(1e-9));
  };
  agrees(steps.stages[0]);
  td::testing::temperature(reference, 0.8);
  agrees(steps.stages[1]);
  td::testing::top_p(reference, 0.9);
  agrees(steps.stages[2]);
  td::testing::min_p(reference, 0.02);
  agrees(steps.stages[3]);
  for (int step = 0; step < 20; ++step) CHECK(sampler.sample(row) == twin.sample(row));
}

TEST_CASE("explain shows masks first, and takes a NaN that a mask hides") {
  const std::vector<float> row{3, NAN, 1, 0};
  const std::vector<std::uint32_t> words{0b1100};
  const td::AnySampler sampler = sampler_of({td::TopK{1}, td::Bitmask{}});
  const td::Explanation steps = sampler.explain(row, {.mask = words});
  CHECK(steps.stages[1].stage == "bitmask");
  CHECK(remover(steps, 0) == "bitmask");
  CHECK(remover(steps, 1) == "logits");
  CHECK(remover(steps, 2) == "none");
  CHECK(sampler.try_explain(row).error().code() == td::ErrorCode::bad_logit);
}

TEST_CASE("explain gives a sparse list's true masses") {
  const std::vector<td::Token> ids{70, 9, 400};
  const std::vector<float> logits{std::log(0.5F), std::log(0.2F), std::log(0.1F)};
  const td::Explanation steps =
      sampler_of({td::TopK{2}}).explain(td::Logits::sparse(ids, logits, 0.0));
  CHECK(steps.stages[0].raw_mass == Approx(0.8));
  CHECK(steps.stages[1].mass == Approx(0.7));
  CHECK(steps.stages[1].raw_mass == Approx(0.7));
}

}  // namespace explain_test
