#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

TEST_CASE("Biases add up, and one of -inf bans before any cut") {
  const double ln_2 = std::log(2.0);
  check_probabilities(sampler_of(td::LogitBias{{{1, ln_2}, {2, ln_2}, {1, ln_2}}}), Row{0, 0, 0},
                      {1 / 7.0, 4 / 7.0, 2 / 7.0});
  CHECK(kept_by(sampler_of(td::TopK{1}, td::LogitBias{{{0, -inf}}}), Row{5, 1, 2}) == Tokens{2});
  check_error(sampler_of(td::LogitBias{{{0, -1e308}, {0, -1e308}}}).try_draw(Row{0, 0}),
              td::ErrorCode::overflow, "logit_bias");
}

TEST_CASE("A sequence bias waits for the history to end in its start") {
  td::AnySampler sampler = sampler_of(td::SequenceBias{{{{0, 1, 2}, std::log(2.0)}}});
  sampler.prompt({0});
  check_probabilities(sampler, Row{0, 0, 0}, {1 / 3.0, 1 / 3.0, 1 / 3.0});
  sampler.accept(1);
  check_probabilities(sampler, Row{0, 0, 0}, {0.25, 0.25, 0.5});
}

TEST_CASE("The stop boost grows past its start") {
  td::AnySampler sampler = sampler_of(td::StopBoost{1, 1.5, {1}});
  sampler.accept(0);
  check_probabilities(sampler, Row{-4, -4}, {0.5, 0.5});
  sampler.accept(0);
  check_probabilities(sampler, Row{-2, -4}, {0.5, 0.5});
  sampler.accept(0);
  check_probabilities(sampler, Row{1, -4}, {0.5, 0.5});
}

TEST_CASE("Dynamic temperature follows the entropy among the candidates") {
  // The entropy of 1/4 and 3/4 is 0.811278 bits, so the temperature is 0.5 + 0.811278.
  const double odds = std::pow(3, 1 / 1.311278);
  check_probabilities(sampler_of(td::DynamicTemperature{1, 0.5}), logs_of({0.25, 0, 0.75}),
                      {1 / (1 + odds), 0, odds / (1 + odds)});
  CHECK(kept_by(sampler_of(td::DynamicTemperature{0, 0}), Row{1, 2}) == Tokens{1});
}

TEST_CASE("Guidance moves away from the unconditional row, which must be sound") {
  const auto sampler = sampler_of(td::Guidance{2});
  const Row row = logs_of({0.5, 0.5});
  const auto guided = [&](const Row& other) {
    return sampler.try_distribution(row, {.guidance = other});
  };
  CHECK(std::abs(guided(logs_of({0.2, 0.8}))->at(0).probability - 0.8) < 1e-6);
  check_error(guided({}), td::ErrorCode::bad_input, "StepInputs::guidance");
  check_error(guided({0, 0, 0}), td::ErrorCode::bad_input, "got 3");
  check_error(guided({0, support::nan}), td::ErrorCode::bad_logit,
              "guidance row, the logit at index 1");
  check_error(guided({0, -inf}), td::ErrorCode::overflow, "guidance");
}

TEST_CASE("Repair is opt-in, and leaves masks alone") {
  const auto sampler = sampler_of(td::Temperature{0.5}, td::RepairLogits{});
  check_probabilities(sampler, Row{support::nan, -inf, 0}, {0.5, 0, 0.5});
  check_probabilities(sampler, Row{inf, 9, inf}, {0.5, 0, 0.5});
  check_error(sampler.try_distribution(Row{-inf}), td::ErrorCode::no_candidates, "masked");
}
