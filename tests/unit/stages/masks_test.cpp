#include <catch2/catch_test_macros.hpp>

#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

TEST_CASE("Allowed and banned tokens run before a cut that is written first") {
  const Row row{support::nan, 4, 3, 2};
  CHECK(kept_by(sampler_of(td::TopK{1}, td::AllowedTokens{{3, 2}}), row) == Tokens{2});
  CHECK(kept_by(sampler_of(td::TopK{1}, td::BannedTokens{{0, 1}}), row) == Tokens{2});
  check_error(sampler_of(td::AllowedTokens{{1}}, td::BannedTokens{{1}}).try_draw(row),
              td::ErrorCode::no_candidates, "masked");
}

TEST_CASE("A banned sequence may start in the prompt, unless that is excluded") {
  for (const td::Prompt prompt : {td::Prompt::included, td::Prompt::excluded}) {
    td::AnySampler sampler = sampler_of(td::BannedSequences{{{0, 1, 2}, {3}}, prompt});
    sampler.prompt({0});
    sampler.accept(1);
    CHECK(kept_by(sampler, Row(4, 0)) ==
          (prompt == td::Prompt::included ? Tokens{0, 1} : Tokens{0, 1, 2}));
  }
}

TEST_CASE("First and forced tokens act at one place") {
  td::AnySampler sampler = sampler_of(td::BannedFirstTokens{{0}}, td::ForcedTokens{1, {0, 2}});
  const Row row{1, 2, 3};
  sampler.prompt({1, 1});
  CHECK(kept_by(sampler, row) == Tokens{1, 2});
  sampler.accept(1);
  check_probabilities(sampler, row, {0.5, 0, 0.5});
  sampler.accept(0);
  CHECK(kept_by(sampler, row) == Tokens{0, 1, 2});
}

TEST_CASE("The minimum length bans stop ids, but gives way to a mask that allows nothing else") {
  const td::MinLength at_least_one{1, td::Vocabulary{{"a", "b", ""}, {2}}};
  const Row row{0, 0, 9};
  td::AnySampler sampler = sampler_of(at_least_one, td::Bitmask{});
  sampler.prompt({0, 1});
  CHECK(kept_by(sampler, row) == Tokens{0, 1});
  CHECK(kept_by(sampler, row, {.mask = std::vector{0b110U}}) == Tokens{1});
  CHECK(kept_by(sampler, row, {.mask = std::vector{0b100U}}) == Tokens{2});
  CHECK(kept_by(sampler_of(at_least_one, td::AllowedTokens{{2}}), row) == Tokens{2});
  sampler.accept(0);
  CHECK(kept_by(sampler, row) == Tokens{0, 1, 2});
}

TEST_CASE("An id past the vocabulary is an error that names the stage") {
  const std::vector<td::AnyStage> stages{
      td::AllowedTokens{{0, 3}},     td::BannedTokens{{3}},           td::BannedFirstTokens{{3}},
      td::BannedSequences{{{3, 0}}}, td::SequenceBias{{{{0, 3}, 1}}}, td::LogitBias{{{3, 1}}},
      td::LogitBias{{{3, -inf}}},    td::MinLength{1, {3}},           td::ForcedTokens{5, {3}},
      td::StopBoost{5, 1.1, {3}}};
  for (const td::AnyStage& stage : stages) {
    td::AnySampler sampler = sampler_of(stage);
    const std::string name = sampler.describe().substr(0, sampler.describe().find_first_of("(."));
    check_error(sampler.try_sample(Row(3, 0)), td::ErrorCode::bad_token, name + " names token 3");
    CHECK(sampler.history().size() == 0);
    CHECK(sampler.try_sample(Row(4, 0)));
  }
}
