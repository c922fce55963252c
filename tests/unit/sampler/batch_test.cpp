#include <atomic>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <thread>
#include <vector>

#include "support/caps.hpp"
#include "support/rows.hpp"
#include "tokendraw/tokendraw.hpp"

namespace batch_test {

namespace td = tokendraw;
using Tokens = std::vector<td::Token>;
using Results = std::vector<td::Result<td::Token>>;

/// A parallel-for whose threads race for the rows.
auto on_threads(td::Count workers) {
  return [workers](td::Count rows, const td::RowTask& task) {
    std::atomic<td::Count> next = 0;
    std::vector<std::thread> threads;
    threads.reserve(static_cast<std::size_t>(workers));
    for (td::Count worker = 0; worker < workers; ++worker) {
      threads.emplace_back([&, worker] {
        for (td::Count row = next++; row < rows; row = next++) task(row, worker);
      });
    }
    for (std::thread& thread : threads) thread.join();
  };
}

void in_turn(td::Count rows, const td::RowTask& task) {
  for (td::Count row = 0; row < rows; ++row) task(row);
}

td::AnySampler plain(std::uint64_t seed, td::AnyStage stage = {}) {
  return {std::move(stage), td::Philox{seed}};
}

Tokens output_of(const td::AnySampler& sampler) {
  const auto output = sampler.history().output();
  return {output.begin(), output.end()};
}

TEST_CASE("a seeded row does not depend on its neighbours, its place or the threads", "[threads]") {
  // With eight equal logits the token is the top three bits of the generator's output.
  Tokens expected;
  td::Philox bits{7};
  while (expected.size() < 64) expected.push_back(static_cast<td::Token>(bits() >> 61U));

  const std::vector<float> logits(24, 1.0F);
  for (const td::Count workers : {1, 2, 5}) {
    std::vector alone{plain(7)};
    std::vector beside_unseeded{plain(7), plain(std::random_device{}())};
    std::vector last{plain(1, td::Greedy{}), plain(7), plain(7)};
    Results tokens;
    for (auto* batch : {&alone, &beside_unseeded, &last}) {
      for (int step = 0; step < 64; ++step)
        td::sample_batch(*batch, {logits, 8}, tokens, on_threads(workers));
    }
    CHECK(output_of(alone[0]) == expected);
    CHECK(output_of(beside_unseeded[0]) == expected);
    CHECK(output_of(last[0]) == Tokens(64, 0));
    CHECK(output_of(last[1]) == expected);
    CHECK(output_of(last[2]) == expected);
  }
}

TEST_CASE("a batch with lent workspaces, masks and logprobs equals single steps", "[threads]") {
  constexpr std::size_t rows = 9;
  constexpr std::size_t columns = 700;
  constexpr std::size_t stride = 711;
  std::vector<std::uint16_t> matrix((rows - 1) * stride + columns, 0x7fc0);  // NaN as padding.
  for (std::size_t row = 0; row < rows; ++row) {
    std::size_t at = row * stride;
    for (const float logit : support::zipf_row(columns, 1.0, row))
      matrix[at++] = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(logit) >> 16U);
  }
  const std::vector<std::uint32_t> odd((columns + 31) / 32, 0xaaaaaaaa);
  std::vector<td::StepInputs> inputs(rows);
  inputs[4].mask = odd;

  const td::AnySampler first =
      plain(3, std::vector<td::AnyStage>{td::Bitmask{}, td::RepetitionPenalty{1.3}, td::TopP{0.9}});
  std::vector<td::AnySampler> batch = td::fork_samples(first, rows);
  std::vector<td::AnySampler> singles = batch;
  std::vector<td::Logprobs> logprobs(rows, td::Logprobs{.top = 3});
  std::vector<td::Workspace> workspaces(3);
  Results tokens;
  for (int step = 0; step < 10; ++step) {
    td::sample_batch(batch, {td::Logits::bf16(matrix), columns, stride}, tokens, on_threads(3),
                     {.rows = inputs, .logprobs = logprobs, .workspaces = workspaces});
    for (std::size_t row = 0; row < rows; ++row) {
      td::Logprobs single{.top = 3};
      const auto logits = td::Logits::bf16(std::span{matrix}.subspan(row * stride, columns));
      REQUIRE(*tokens[row] == singles[row].sample(logits, single, inputs[row]));
      REQUIRE(logprobs[row].chosen == single.chosen);
      REQUIRE(logprobs[row].alternatives[2].id == single.alternatives[2].id);
    }
    CHECK(*tokens[4] % 2 == 1);
  }
}

TEST_CASE("a bad row fails alone, and its sampler stays as it was", "[threads]") {
  td::AnySampler good = plain(1, td::Greedy{});
  td::AnySampler bad = plain(2);
  td::AnySampler last = plain(3, td::Greedy{});
  const auto before = bad.save();
  const std::vector<float> logits{0, 1, 2, NAN, 5, 4};
  Results tokens;
  td::sample_batch(std::vector{&good, &bad, &last}, {logits, 2}, tokens, on_threads(2));
  CHECK(*tokens[0] == 1);
  CHECK(tokens[1].error().code() == td::ErrorCode::bad_logit);
  CHECK(*tokens[2] == 0);
  CHECK(bad.save() == before);
}

TEST_CASE("a batch whose shapes disagree changes nothing") {
  std::vector samplers{plain(1), plain(2)};
  const std::vector<float> logits(7);
  const std::vector<td::Token> ids(7);
  const std::vector<td::StepInputs> three(3);
  std::vector<td::Logprobs> one(1);
  Results tokens;
  const auto runs = [&](const td::LogitMatrix& matrix, const td::BatchInputs& inputs = {}) {
    return td::try_sample_batch(samplers, matrix, tokens, in_turn, inputs).has_value();
  };
  CHECK_FALSE(runs({logits, 4}));
  CHECK_FALSE(runs({logits, 3, 5}));
  CHECK_FALSE(runs({logits, 3, 2}));
  CHECK_FALSE(runs({logits, 0}));
  CHECK_FALSE(runs({logits, 3, std::numeric_limits<td::Count>::max()}));
  CHECK_FALSE(runs({td::Logits::sparse(ids, logits), 3}));
  CHECK_FALSE(runs({logits, 3}, {.rows = three}));
  CHECK_FALSE(runs({logits, 3}, {.logprobs = one}));
  CHECK(samplers[0].history().size() == 0);
  CHECK(runs({logits, 3, 4}));
}

TEST_CASE("a row that the parallel-for skips, or gives no workspace, is an error") {
  std::vector samplers{plain(1), plain(2)};
  const std::vector<float> logits(4);
  Results tokens;
  td::sample_batch(samplers, {logits, 2}, tokens, [](td::Count, const td::RowTask& task) {
    task(0);
    task(2);
  });
  CHECK(tokens[0]);
  CHECK_FALSE(tokens[1]);

  std::vector<td::Workspace> workspaces(1);
  td::sample_batch(samplers, {logits, 2}, tokens, in_turn, {.workspaces = workspaces});
  CHECK(tokens[0].error().code() == td::ErrorCode::bad_input);
}

TEST_CASE("the samples of one prompt take the streams after the sampler's own") {
  td::Sampler first{td::Pipeline{}, td::Philox{42, 6}};
  first.prompt({5, 6});
  auto samples = td::fork_samples(first, 3);
  REQUIRE(samples.size() == 3);
  CHECK(samples[0].generator() == first.generator());
  CHECK(samples[1].generator()() == 0xa64064f34e84b9a3);  // NumPy's, for the key (42, 7).
  CHECK(samples[2].history().prompt_size() == 2);

  CHECK_FALSE(td::try_fork_samples(first, 0));
  const support::Caps caps{128, 10};
  CHECK(td::fork_samples(first, 65'536).back().generator().stream() == 65'541);
  CHECK(td::try_fork_samples(first, 65'537).error().what() ==
        std::string_view{"n is 65537; it must be from 1 to 65536"});
  CHECK_FALSE(td::try_fork_samples(first, td::unlimited));
  const td::AnySampler twister{td::AnyStage{}, std::mt19937_64{1}};
  CHECK(td::try_fork_samples(twister, 2).error().code() == td::ErrorCode::unsupported);
}

}  // namespace batch_test
