#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/allocations.hpp"
#include "support/rows.hpp"
#include "support/sampling.hpp"

namespace shard_test {

namespace td = tokendraw;
using namespace support;

td::AnySampler racing(const td::AnyStage& stages) {
  td::AnySampler sampler = sampler_of(stages);
  sampler.set_draw_rule(td::DrawRule::race);
  return sampler;
}

/// `edges` are where the shards begin, and where the last ends.
td::Result<td::Token> by_shards(const td::AnySampler& sampler, const Row& row,
                                const std::vector<td::Count>& edges, bool as_bf16 = false,
                                const td::StepInputs& inputs = {}) {
  std::vector<td::ShardWinner> winners;
  for (std::size_t at = edges.size() - 1; at-- > 0;) {
    const Row slice(row.begin() + edges[at], row.begin() + edges[at + 1]);
    const std::vector<std::uint16_t> bits = bf16_bits(slice);
    td::Shard shard{edges[at], std::ssize(slice), std::ssize(row)};
    const auto winner =
        shard.try_winner(sampler, as_bf16 ? td::Logits::bf16(bits) : td::Logits{slice}, inputs);
    if (!winner) return winner.error();
    winners.push_back(*winner);
  }
  return td::try_best_of(winners);
}

TEST_CASE("The best of the shards' winners is the whole row's token") {
  const Row row = zipf_row(5000, flat, 4);
  const std::vector<std::uint16_t> bits = bf16_bits(row);
  const bool as_bf16 = GENERATE(false, true);
  const auto edges = GENERATE(std::vector<td::Count>{0, 5000},
                              std::vector<td::Count>{0, 1, 77, 128, 2049, 2050, 4999, 5000});
  const std::vector<std::uint32_t> mask(70, 0xff00f0f1);  // The last shards have no candidate.
  const td::StepInputs inputs = GENERATE(false, true) ? td::StepInputs{mask} : td::StepInputs{};
  for (const td::AnyStage& stages : std::vector<td::AnyStage>{
           td::Pipeline{}, td::Temperature{1e-200}, td::Temperature{40},
           td::Pipeline{td::Temperature{0.7}, td::RepetitionPenalty{1.5}, td::Dry{},
                        td::LogitBias{{{0, 9.0}, {4999, 9.0}}}, td::PresencePenalty{-0.5},
                        td::Temperature{1.2}, td::NoRepeatNgram{2}}}) {
    td::AnySampler whole = racing(stages);
    CAPTURE(whole.describe(), as_bf16, edges.size());
    for (int step = 0; step < 25; ++step) {
      const td::Token token = by_shards(whole, row, edges, as_bf16, inputs).value();
      REQUIRE(token == whole.sample(as_bf16 ? td::Logits::bf16(bits) : td::Logits{row}, inputs));
    }
  }
}

TEST_CASE("Shards break a tie at a tiny temperature by time, as the whole row does") {
  const Row row(400, 3);
  td::AnySampler whole = racing(td::Temperature{1e-300});
  for (int step = 0; step < 20; ++step) {
    const td::Token token = by_shards(whole, row, {0, 100, 200, 400}).value();
    REQUIRE(token == whole.sample(row));
  }
}

TEST_CASE("A minimum length gives way only if no shard has another token") {
  const td::AnySampler sampler = racing(td::MinLength{5, {0}});
  CHECK(by_shards(sampler, {50, -inf, 0}, {0, 2, 3}).value() == 2);
  CHECK(by_shards(sampler, {50, -inf, -inf}, {0, 2, 3}).value() == 0);
}

TEST_CASE("A shard refuses each stage that depends on the whole row") {
  const Row row = zipf_row(300, flat, 1);
  for (const td::AnyStage& stage : std::vector<td::AnyStage>{
           td::Greedy{}, td::Temperature{0}, td::TopK{5}, td::TopP{0.9}, td::MinP{0.1},
           td::Typical{0.9}, td::Epsilon{0.01}, td::Eta{0.01}, td::TopNSigma{1}, td::TopH{0.4},
           td::DynamicTemperature{1, 0.5}, td::Xtc{1}, td::Mirostat1{3}, td::Mirostat2{3},
           td::AdaptiveP{0.3}}) {
    const td::AnySampler sampler = racing(stage);
    const std::string text = sampler.describe();
    check_error(by_shards(sampler, row, {0, 150, 300}), td::ErrorCode::unsupported,
                text.substr(0, text.find_first_of("( ")) + " depends on the whole row");
  }
  check_error(by_shards(racing(td::Guidance{2}), row, {0, 150, 300}, false, {.guidance = row}),
              td::ErrorCode::unsupported, "guidance depends on the whole row");
}

TEST_CASE("A shard names bad input") {
  using enum td::ErrorCode;
  const td::AnySampler sampler = racing(td::Pipeline{});
  check_error(td::try_make<td::Shard>(-1, 2, 4), bad_parameter, "offset is -1");
  check_error(td::try_make<td::Shard>(3, 2, 4), bad_parameter, "size is 2");
  check_error(td::try_make<td::Shard>(0, 1, td::Count{1} << 40), bad_parameter, "vocabulary");
  td::Shard shard{2, 2, 4};
  check_error(shard.try_winner(sampler_of(), Row{1, 2}), unsupported, "DrawRule::race");
  check_error(shard.try_winner(sampler, Row{1}), bad_input, "has 2 ids");
  check_error(shard.try_winner(sampler, td::Logits::sparse(Tokens{2, 3}, Row{1, 2})), bad_input,
              "sparse");
  check_error(shard.try_winner(sampler, Row{1, support::nan}), bad_logit, "index 3");
  check_error(by_shards(sampler, {-inf, -inf}, {0, 1, 2}), no_candidates, "no candidate");
  const std::vector mixed{shard.winner(sampler, Row{1, 2, support::nan}),  // Padding is never read.
                          shard.winner(racing(td::Temperature{2}), Row{1, 2})};
  check_error(td::try_best_of(mixed), bad_input, "temperatures 1 and 2");
}

TEST_CASE("A shard's steady step allocates nothing") {
  const Row slice = zipf_row(1000, flat, 1);
  td::AnySampler sampler = racing(td::Pipeline{td::RepetitionPenalty{1.1}, td::Temperature{0.8}});
  sampler.reserve(4000, 20);
  td::Shard shard{1500, 1000, 4000};
  CHECK(bytes_allocated_by([&] {
          for (int step = 0; step < 20; ++step) sampler.accept(shard.winner(sampler, slice).token);
        }) == 0);
}

}  // namespace shard_test
