// Textbook cases, and kinds of fault that other samplers have had.

#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

const double below_one = std::nextafter(1.0, 0.0);

/// The logits that the stages leave after this output.
std::vector<double> logits_after(const td::AnyStage& stage, const Tokens& output, const Row& row,
                                 const Tokens& prompt = {}) {
  std::vector<double> logits;
  td::AnySampler sampler = sampler_of(stage, Apply{[&](td::Candidates& candidates) {
                                        for (td::Token id = 0; id < std::ssize(row); ++id)
                                          logits.push_back(candidates.logit(id));
                                      }});
  sampler.prompt(prompt);
  for (const td::Token token : output) sampler.accept(token);
  sampler.draw(row);
  return logits;
}

}  // namespace

TEST_CASE("A draw takes the first token whose cumulative probability exceeds u") {
  struct Case {
    std::vector<double> probabilities;
    double u;
    td::Token token;
  };
  for (const Case& known : {Case{{0.55, 0.30, 0.15}, 0.73, 1}, Case{{0.6, 0.3, 0.1}, 0.72, 1},
                            Case{{0.6, 0.3, 0.1}, 0.95, 2}, Case{{0.5, 0.5, 0}, below_one, 1},
                            Case{{0, 0.5, 0.5}, 0, 1}, Case{{0.5, 0.5}, 0.5, 1}}) {
    CHECK(td::categorical(known.probabilities, known.u) == known.token);
    CHECK(draw_at(sampler_of(), logs_of(known.probabilities), known.u) == known.token);
  }
  td::Philox philox{42};  // Its first uniform number is 0.82.
  CHECK(td::categorical(Row{0.8F, 0.1F, 0.1F}, philox) == 1);
}

TEST_CASE("A draw from given probabilities refuses what is no distribution") {
  using enum td::ErrorCode;
  td::Philox philox{1};
  check_error(td::try_categorical(Row{0.6F, 0.3F}, philox), bad_probabilities, "sum to 0.9,");
  check_error(td::try_categorical(Row{}, philox), bad_probabilities, "empty");
  check_error(td::try_categorical(Row{1.5F, -0.5F}, philox), bad_probabilities, "index 1");
  check_error(td::try_categorical(Row{support::nan, 1}, philox), bad_probabilities, "index 0");
  check_error(td::try_categorical(Row{0, inf}, philox), bad_probabilities, "index 1");
  check_error(td::try_categorical(Row{1}, 1.0), bad_parameter, "u is 1");
  CHECK(philox.position() == 0);
}

TEST_CASE("Cuts renormalise what they keep") {
  for (const td::AnyStage& cut :
       std::vector<td::AnyStage>{td::TopK{2}, td::TopP{0.8}, td::TopP{0.9}}) {
    check_probabilities(sampler_of(cut), logs_of({0.6, 0.3, 0.1}), {2.0 / 3, 1.0 / 3, 0});
  }
}

TEST_CASE("Temperature sharpens and flattens") {
  const Row row{2, 1, 0};
  check_probabilities(sampler_of(td::Temperature{1}), row, {0.67, 0.24, 0.09}, 0.005);
  check_probabilities(sampler_of(td::Temperature{0.5}), row, {0.87, 0.12, 0.02}, 0.005);
  check_probabilities(sampler_of(td::Temperature{2}), row, {0.51, 0.31, 0.19}, 0.005);
  CHECK(td::entropy(row, 0.5) < td::entropy(row, 1));
  CHECK(td::entropy(row, 1) < td::entropy(row, 2));
}

TEST_CASE("Ten logits under each cut") {
  const Row row{4.1F, 3.6F, 3.2F, 2.6F, 2.3F, 1.5F, 0.9F, 0.2F, -0.8F, -1.6F};
  check_probabilities(sampler_of(), row,
                      {0.393, 0.238, 0.160, 0.088, 0.065, 0.029, 0.016, 0.008, 0.003, 0.001},
                      0.0005);
  const auto sizes = [&](double temperature) {
    std::vector<std::size_t> kept;
    for (const td::AnyStage& cut :
         std::vector<td::AnyStage>{td::TopK{3}, td::TopP{0.9}, td::MinP{0.1}}) {
      kept.push_back(kept_by(sampler_of(td::Temperature{temperature}, cut), row).size());
    }
    return kept;
  };
  CHECK(sizes(1) == std::vector<std::size_t>{3, 5, 5});
  CHECK(sizes(2) == std::vector<std::size_t>{3, 7, 8});
}

TEST_CASE("Top-p reaches its mass, in a long tail too") {
  std::vector<double> probabilities{0.38, 0.22, 0.14, 0.09, 0.06, 0.04};
  probabilities.resize(13, 0.01);
  CHECK(kept_by(sampler_of(td::TopP{0.9}), logs_of(probabilities)).size() == 6);
  Row tail(151936, -17);
  tail[0] = 0;
  CHECK(kept_by(sampler_of(td::TopP{0.995}), tail).size() == 30378);
}

TEST_CASE("A mask runs first wherever it is written") {
  const Row row{3.1F, 2.4F, 2.0F, 1.8F, 1.0F};
  const td::AnySampler sampler =
      sampler_of(td::TopK{1}, td::Pipeline{td::Temperature{1}, td::Bitmask{}});
  check_probabilities(sampler_of(td::Bitmask{}), row, {0.45, 0.22, 0.15, 0.12, 0.06}, 0.005);
  const std::vector<std::uint32_t> words{0b100};
  CHECK(kept_by(sampler, row, {.mask = words}) == Tokens{2});
  CHECK(sampler.distribution(row, {.mask = words})[0].probability == 1);
  CHECK(sampler.describe() ==
        "bitmask -> top_k(k=1) -> temperature(t=1) -> draw with philox(seed=1, stream=0)");
}

TEST_CASE("A very small top-p keeps one token") {
  for (const double p : {1e-9, 1e-30, 0.0})
    CHECK(kept_by(sampler_of(td::TopP{p}), Row{0.5, 2, 1.5, -1}) == Tokens{1});
}

TEST_CASE("A minimum count holds however small the cut") {
  const Row row{0.5, 2, 1.5, -1};
  for (const double p : {0.0, 1e-30, 0.5})
    CHECK(kept_by(sampler_of(td::TopP{p, {.min_keep = 3}}), row) == Tokens{0, 1, 2});
  CHECK(kept_by(sampler_of(td::MinP{1, {.min_keep = 9}}), row).size() == 4);
}

TEST_CASE("Ties go to the lower id") {
  const Row row{1, 3, 1, 1, 0};
  check_probabilities(sampler_of(td::TopK{2}), row, {0.119203, 0.880797, 0, 0, 0});
  CHECK(draw_at(sampler_of(td::TopK{2}), row, 0.1) == 0);
  CHECK(draw_at(sampler_of(td::TopK{2}), row, 0.99) == 1);
  CHECK(kept_by(sampler_of(td::TopK{2, td::Ties::keep_all}), row) == Tokens{0, 1, 2, 3});
  for (const td::AnyStage& one :
       std::vector<td::AnyStage>{td::TopK{1}, td::Temperature{0}, td::Greedy{}}) {
    CHECK(kept_by(sampler_of(one), Row{2, 7, 7, 7}) == Tokens{1});
    CHECK(kept_by(sampler_of(one), Row{-1, -0.0F, 0.0F}) == Tokens{1});
  }
}

TEST_CASE("The repetition penalty never rewards a negative logit") {
  using Values = std::vector<double>;
  CHECK(logits_after(td::RepetitionPenalty{2}, {0, 0}, {-1, -1.5, -4}) == Values{-2, -1.5, -4});
  CHECK(logits_after(td::RepetitionPenalty{2}, {3, 0}, {3, 2, 0, -1}, {0, 2}) ==
        Values{1.5, 2, 0, -2});
  td::AnySampler greedy = sampler_of(td::RepetitionPenalty{2}, td::Greedy{});
  greedy.prompt({0, 0});
  CHECK(greedy.draw(Row{-1, -1.5, -4}) == 1);
  CHECK(greedy.draw(Row{3, 2, 0, -1}) == 1);
}

TEST_CASE("A penalty's window holds the right tokens") {
  using Values = std::vector<double>;
  const Row ones(5, 1);
  const td::Pipeline penalties{td::FrequencyPenalty{0.5, 3}, td::PresencePenalty{0.25, 3}};
  CHECK(logits_after(penalties, {3, 3, 1, 2, 2}, ones) == Values{1, 0.25, -0.25, 1, 1});
  CHECK(logits_after(penalties, {4}, ones, {0}) == Values{1, 1, 1, 1, 0.25});
  CHECK(logits_after(td::PresencePenalty{-1, 2, td::Prompt::included}, {4}, ones, {1, 0}) ==
        Values{2, 1, 1, 1, 2});
  CHECK(logits_after(td::RepetitionPenalty{2, td::unlimited, td::Prompt::excluded}, {4, 99}, ones,
                     {0}) == Values{1, 1, 1, 1, 0.5});
}

TEST_CASE("A tiny temperature does not overflow") {
  const std::vector<std::uint16_t> halves{0x4980, 0x4a00, 0x4a00, 0xc200};
  const std::vector<std::uint16_t> brain{0x4130, 0x4140, 0x4140, 0xc040};
  const Row floats{11, 12, 12, -3};
  for (const td::Logits& row :
       {td::Logits::f16(halves), td::Logits::bf16(brain), td::Logits{floats}}) {
    for (const double temperature : {1e-4, 2e-38, 5e-324}) {
      const td::AnySampler sampler =
          sampler_of(td::Temperature{temperature}, td::MinP{0.1}, td::TopP{0.9});
      check_probabilities(sampler_of(td::Temperature{temperature}), row, {0, 0.5, 0.5, 0});
      CHECK(draw_at(sampler, row, 0.25) == 1);
      CHECK(draw_at(sampler_of(td::Temperature{temperature}), row, 0.75) == 2);
    }
  }
}

TEST_CASE("Top-k past the vocabulary keeps all") {
  for (const td::Count k :
       {td::Count{3}, td::Count{4}, td::Count{50}, td::Count{2147483647}, td::unlimited}) {
    check_probabilities(sampler_of(td::TopK{k}), Row{0, 1, 2}, {0.090031, 0.244728, 0.665241});
    CHECK(draw_at(sampler_of(td::TopK{k}), Row{0, 1, 2}, 0.2) == 1);
  }
}

TEST_CASE("Padding past the vocabulary is never read") {
  const Row padded{-2, -1, -3, 0, support::nan};
  const td::Logits row = td::Logits{padded}.first(3);
  check_probabilities(sampler_of(), row, {0.244728, 0.665241, 0.090031});
  CHECK(sampler_of(td::Greedy{}).draw(row) == 1);
  CHECK(draw_at(sampler_of(), row, 0.95) == 2);
}

TEST_CASE("A masked token does not poison typical sampling") {
  const Row row = logs_of({0.4, 0.25, 0.2, 0.15, 0});
  CHECK(std::abs(td::entropy(row) - 1.319545) < 1e-5);
  CHECK(kept_by(sampler_of(td::Typical{0.2}), row) == Tokens{1});
}

TEST_CASE("Adaptive-p learns from the token that it drew, and from no other") {
  const std::vector<double> p{0.5, 0.3, 0.2};
  const Row row = logs_of(p);
  td::AnySampler sampler = sampler_of(td::AdaptiveP{0.3, 0.5});
  const auto mean = [&] { return sampler.find<td::AdaptiveP>()->mean(); };
  // The logits become 5 - 8/3, 5 and 5 - 5/6.
  check_probabilities(sampler, row, {0.046195, 0.664856, 0.288949}, 2e-5);
  sampler.generator() = FixedUniform{0.01};
  REQUIRE(sampler.draw(row) == 0);
  CHECK(mean() == 0.3);
  sampler.accept(0);
  CHECK(std::abs(mean() - 0.4) < 1e-7);
  sampler.accept((sampler.draw(row) + 1) % 3);
  CHECK(std::abs(mean() - 0.4) < 1e-7);
  sampler.rollback(2);
  CHECK(mean() == 0.3);
}
