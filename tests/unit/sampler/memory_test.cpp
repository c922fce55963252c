#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>

#include "support/allocations.hpp"
#include "support/rows.hpp"
#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

TEST_CASE("After reserve, a step allocates nothing") {
  const td::DrawRule rule = GENERATE(td::DrawRule::cumulative, td::DrawRule::race);
  const Row row = zipf_row(5000, flat, 1);
  Tokens ids(100);
  std::iota(ids.rbegin(), ids.rend(), 0);
  const std::vector<std::uint32_t> words(200, 0x7f7f7f7f);
  const td::Pipeline penalties{td::RepetitionPenalty{1.1}, td::FrequencyPenalty{0.1, 16},
                               td::PresencePenalty{-0.1}};
  for (const td::AnyStage& cut : std::vector<td::AnyStage>{
           td::Greedy{}, td::Pipeline{}, td::TopK{40}, td::TopK{3000}, td::TopP{0.99},
           td::MinP{0.05}, td::Typical{0.9}, td::AdaptiveP{0.3}}) {
    td::AnySampler sampler = sampler_of(td::Bitmask{}, penalties, td::Temperature{0.8}, cut);
    sampler.set_draw_rule(rule);
    sampler.reserve(5000, 160);
    td::Logprobs out{.top = 20};
    out.alternatives.reserve(20);
    CHECK(bytes_allocated_by([&] {
            sampler.prompt(ids);
            for (int step = 0; step < 30; ++step) {
              sampler.sample(row, {.mask = words});
              sampler.sample(row, out);
              sampler.sample(td::Logits::sparse(ids, std::span{row}.first(100)));
              sampler.rollback(step % 2 + 1);
            }
          }) == 0);
  }
}

TEST_CASE("Nor does a history that grows long enough for a row of counts") {
  const Row row = zipf_row(20000, peaked, 1);
  td::AnySampler sampler = sampler_of(td::FrequencyPenalty{0.1}, td::TopP{0.9999});
  sampler.reserve(20000, 3000);
  CHECK(bytes_allocated_by([&] {
          for (td::Token id = 0; id < 3000; ++id) {
            if (id % 250 == 0) sampler.draw(row);
            sampler.accept(id * 6);
          }
          sampler.rollback(2000);
          sampler.draw(row);
        }) == 0);
}

TEST_CASE("Scratch takes at most 16 bytes a token; a copy and a borrower take none") {
  for (const std::size_t size : {4096, 32000, 262144, 2621440}) {
    const Row row = zipf_row(size, size < 1000000 ? flat : 2 * peaked, 2);
    td::AnySampler sampler = sampler_of(td::TopP{0.999});
    const std::size_t scratch = bytes_allocated_by([&] { sampler.draw(row); });
    CHECK(scratch > size);
    CHECK(scratch <= 16 * size);

    td::Workspace shared;
    sampler.reserve(std::ssize(row), 0, &shared);
    CHECK(bytes_allocated_by([&] { td::AnySampler{sampler}.draw(row, {.workspace = &shared}); }) <
          1000);
  }
}

TEST_CASE("With limits, ten million steps allocate nothing after the first thousand", "[heavy]") {
  td::Sampler sampler{td::Pipeline{td::RepetitionPenalty{1.1, 64}, td::AdaptiveP{0.3}},
                      td::Philox{1}};
  sampler.limit({.rollback_depth = 8, .history = 64});
  const Row row = zipf_row(8, flat, 3);
  const auto run = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      const td::Token drawn = sampler.draw(row);
      sampler.accept(step % 2 == 0 ? drawn : step % 100000);
    }
  };
  run(1000);
  CHECK(bytes_allocated_by([&] { run(10000000); }) == 0);
}

TEST_CASE("Nor does a step of any of the other stages") {
  const Row row = zipf_row(5000, 0.5, 1);
  Tokens prompt(400);
  for (std::size_t at = 0; at < prompt.size(); ++at)
    prompt[at] = static_cast<td::Token>(at % 2 * at);
  const td::Pipeline lists{td::LogitBias{{{1, 2.0}, {2, -inf}}}, td::SequenceBias{{{{0, 3}, 1.0}}},
                           td::BannedSequences{{{0, 4}}},        td::BannedTokens{{5}},
                           td::BannedFirstTokens{{6}},           td::MinLength{9, {7}},
                           td::StopBoost{3, 1.01, {7}},          td::ForcedTokens{5, {4999}}};
  for (const td::AnyStage& stage : std::vector<td::AnyStage>{
           lists, td::AllowedTokens{prompt}, td::Dry{{.allowed_length = 1}},
           td::Dry{{.window = 16}}, td::NoRepeatNgram{2}, td::NoRepeatNgram{2, 16},
           td::Epsilon{3e-4}, td::Eta{3e-4}, td::TopNSigma{3}, td::TopH{0.9}, td::Xtc{1, 3e-3},
           td::Xtc{1, 1e-4}, td::DynamicTemperature{1, 0.5}, td::Mirostat1{9}, td::Mirostat2{9},
           td::RepairLogits{}}) {
    td::AnySampler sampler = sampler_of(td::Guidance{1.5}, stage);
    CAPTURE(sampler.describe());
    sampler.reserve(5000, 460);
    CHECK(bytes_allocated_by([&] {
            sampler.prompt(prompt);
            for (int step = 0; step < 30; ++step) {
              sampler.accept(0);
              sampler.sample(row, {.guidance = row});
              sampler.rollback(step % 3 / 2);
            }
          }) == 0);
  }
}
