// Each allocation of the workspace, a beam search, a verification and a generation fails in turn.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstddef>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "support/allocations.hpp"
#include "support/toy_model.hpp"
#include "tokendraw/decode.hpp"
#include "tokendraw/grammar/grammar_mask.hpp"
#include "tokendraw/grammar/regex.hpp"
#include "tokendraw/tokendraw.hpp"

namespace decode_failures {

namespace td = tokendraw;
using support::fails_at_allocation;

using Row = std::vector<float>;
using Rows = std::vector<Row>;
using Stages = std::vector<td::AnyStage>;
using Tokens = std::vector<td::Token>;

constexpr support::ToyModel model{5};
constexpr td::Token stop = 4;

td::Vocabulary vocabulary() { return {{"a", "b", "c", "ab", ""}, {stop}}; }

/// Stages with a grammar, counts and a learnt number. The grammar's caches are cold.
Stages stages() {
  return {td::GrammarMask{td::Matcher{td::Grammar::regex("(ab|c){3,}"), vocabulary()}},
          td::RepetitionPenalty{1.3}, td::Mirostat2{5, 0.1}};
}

TEST_CASE("A workspace that fails to grow keeps the room that it had") {
  const Row row(100);
  std::size_t index = 0;
  for (;; ++index) {
    td::AnySampler sampler{Stages{td::TopP{0.9}}, td::Philox{42}};
    sampler.reserve(100, 4);
    if (!fails_at_allocation(index, [&] { sampler.reserve(5000, 4); })) break;
    td::Token token = 0;
    CHECK(support::bytes_allocated_by([&] { token = sampler.sample(row); }) == 0);
    CHECK(token == 73);  // Philox{42} begins with 0.8202, and 90 tokens are kept.
  }
  CHECK(index >= 9);
}

/// A search, and the texts that a host would keep for it.
struct Beams {
  void step() {
    const std::vector<td::BeamLink> links = search.step(rows);
    std::vector<Tokens> next;
    rows.clear();
    for (const auto [parent, token] : links) {
      next.push_back(texts.at(static_cast<std::size_t>(parent)));
      next.back().push_back(token);
      rows.push_back(model(next.back()));
    }
    texts = next;
  }

  [[nodiscard]] std::vector<std::pair<Tokens, double>> results() const {
    std::vector<std::pair<Tokens, double>> all;
    for (const td::BeamResult& result : search.results())
      all.emplace_back(result.tokens, result.score);
    return all;
  }

  void finish() {
    while (!search.done()) step();
  }

  td::BeamSearch<td::AnyStage> search{stages(), {.width = 3, .max_tokens = 5, .stop_ids = {stop}}};
  std::vector<Tokens> texts{Tokens{}};
  Rows rows{model(Tokens{})};
};

TEST_CASE("A beam search whose step runs out of memory is as it was") {
  Beams untroubled;
  untroubled.finish();
  REQUIRE(untroubled.results().size() == 3);
  const int steps_before = GENERATE(0, 1, 4);
  std::size_t index = 0;
  for (;; ++index) {
    CAPTURE(steps_before, index);
    Beams beams;
    for (int step = 0; step < steps_before; ++step) beams.step();
    const auto results_before = beams.results();
    if (!fails_at_allocation(index, [&] { beams.search.step(beams.rows); })) break;
    REQUIRE(beams.results() == results_before);
    beams.finish();
    REQUIRE(beams.results() == untroubled.results());
  }
  CHECK(index > 5);
}

TEST_CASE("A verification that runs out of memory takes back its tokens and its uniform numbers") {
  const td::VerifyOptions options{
      .acceptance = GENERATE(td::Acceptance::rejection, td::Acceptance::matching),
      .logprobs = td::Logprobs{.top = 2}};
  const td::AnyGenerator generator = GENERATE(true, false) ? td::AnyGenerator{td::Philox{1}}
                                                           : td::AnyGenerator{std::minstd_rand{1}};
  // The first two tokens are all but certain, and the third is illegal.
  const Tokens draft{0, 1, 1};
  const Rows rows{{30, 0, 0, 0, 0}, Row(5), Row(5), Row(5)};
  const Rows distributions(3, Row(5, 0.2F));
  td::AnySampler untroubled{stages(), generator};
  const Tokens expected = td::verify(untroubled, draft, distributions, rows, options).tokens;
  REQUIRE(expected.size() == 3);
  std::size_t index = 0;
  for (;; ++index) {
    CAPTURE(index);
    td::AnySampler sampler{stages(), generator};
    const std::vector<std::byte> before = sampler.save();
    const auto verify = [&] { return td::verify(sampler, draft, distributions, rows, options); };
    if (!fails_at_allocation(index, verify)) break;
    REQUIRE(sampler.save() == before);
    REQUIRE(sampler.draw_counts().draws == 0);
    REQUIRE(verify().tokens == expected);
    REQUIRE(sampler.save() == untroubled.save());
  }
  CHECK(index > 20);
}

TEST_CASE("A generation that runs out of memory can go on to the same tokens") {
  const td::Vocabulary words = vocabulary();
  const auto generate = [&](td::AnySampler& sampler) {
    const td::Count left = 6 - sampler.history().size();
    const auto endless = [](std::span<const td::Token> tokens) {
      Row row = model(tokens);
      row[stop] = -50;
      return row;
    };
    td::generate(endless, sampler, words, {.max_tokens = left, .stop_on_loop = td::LoopOptions{}});
  };
  td::AnySampler untroubled{stages(), td::Philox{1}};
  generate(untroubled);
  REQUIRE(untroubled.history().size() == 6);
  std::size_t index = 0;
  for (;; ++index) {
    CAPTURE(index);
    td::AnySampler sampler{stages(), td::Philox{1}};
    if (!fails_at_allocation(index, [&] { generate(sampler); })) break;
    generate(sampler);
    REQUIRE(sampler.save() == untroubled.save());
  }
  CHECK(index > 20);
}

TEST_CASE("A loop detector that runs out of memory has not counted the token") {
  td::LoopDetector detector{{.max_period = 8, .repeats = 5, .min_tokens = 0}};
  for (int count = 1; count <= 5; ++count) {
    bool loops = false;
    const auto push = [&] { loops = detector.push(7); };
    if (fails_at_allocation(0, push)) push();
    CHECK(loops == (count == 5));
  }
}

TEST_CASE("A standard generator's saved text is never cut short for want of memory") {
  const td::AnySampler sampler{Stages{}, std::mt19937{1}};
  const std::vector<std::byte> expected = sampler.save();
  std::vector<std::byte> saved;
  std::size_t index = 0;
  while (fails_at_allocation(index, [&] { saved = sampler.save(); })) ++index;
  CHECK(index > 3);
  CHECK(saved == expected);
}

}  // namespace decode_failures
