#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <limits>
#include <random>

#include "support/rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace race_test {

namespace td = tokendraw;
using namespace support;
using td::testing::ReferenceRow;

template <td::Stage... Stages>
td::AnySampler racer(std::uint64_t seed, const Stages&... stages) {
  td::AnySampler sampler{std::vector<td::AnyStage>{stages...}, td::Philox{seed}};
  sampler.set_draw_rule(td::DrawRule::race);
  return sampler;
}

Tokens run(td::AnySampler& sampler, const td::Logits& row, int count) {
  Tokens tokens;
  for (int at = 0; at < count; ++at) tokens.push_back(sampler.sample(row));
  return tokens;
}

const Row three = logs_of({0.6, 0.3, 0.1});
const Tokens numpys{0, 1, 1, 0, 0, 1, 0, 1, 2, 2};  // At seed 42, from position 0.
const Row wide = zipf_row(3000, flat, 1);

TEST_CASE("The race gives NumPy's tokens, and so does its reference") {
  td::AnySampler sampler = racer(42);
  sampler.prompt({2, 2, 2});
  CHECK(run(sampler, three, 10) == numpys);
  for (std::size_t position = 0; position < numpys.size(); ++position)
    CHECK(ReferenceRow{three}.race(42, 0, position) == numpys[position]);
  CHECK(sampler.draw_counts().draws == 10);
  CHECK(sampler.describe() == "race with philox(seed=42, stream=0)");
}

TEST_CASE("A race's position is the generator's plus the output") {
  td::AnySampler sampler = racer(42);
  const Tokens expected = [copy = sampler]() mutable { return run(copy, wide, 12); }();
  CHECK(sampler.draw(wide) == expected[0]);
  CHECK(sampler.draw(wide) == expected[0]);
  run(sampler, wide, 5);
  sampler.rollback(3);
  CHECK(sampler.sample(wide) == expected[2]);
  CHECK(sampler.generator().philox()->position() == 0);

  sampler.reset();
  CHECK(sampler.sample(wide) == expected[3]);
  sampler.renew_noise();
  CHECK(sampler.sample(wide) == expected[5]);

  td::AnySampler resumed = racer(42);
  resumed.prompt(std::span{expected}.first(9));
  resumed.generator().philox()->seek(9);
  CHECK(resumed.sample(wide) == expected[9]);
  resumed.generator().philox()->seek(~std::uint64_t{0} - 1);
  CHECK(resumed.sample(wide) == ReferenceRow{wide}.race(42, 0, ~std::uint64_t{0}));
  CHECK(resumed.sample(wide) == expected[0]);
}

TEST_CASE("Copies, forks, batches and saved states keep the draw rule") {
  td::Sampler typed{td::Temperature{1}, td::Philox{42}};
  const std::vector<std::byte> cumulative = typed.save();
  typed.set_draw_rule(td::DrawRule::race);
  typed.accept(1);
  td::AnySampler erased = typed;
  CHECK(erased.draw(wide) == ReferenceRow{wide}.race(42, 0, 1));

  std::vector<td::AnySampler> samples = td::fork_samples(erased, 3);
  Row matrix;
  for (int row = 0; row < 3; ++row) matrix.insert(matrix.end(), wide.begin(), wide.end());
  std::vector<td::Result<td::Token>> tokens;
  td::sample_batch(samples, {matrix, 3000}, tokens, [](td::Count rows, const td::RowTask& task) {
    for (td::Count row = 0; row < rows; ++row) task(row);
  });
  for (std::size_t stream = 0; stream < 3; ++stream)
    CHECK(tokens[stream].value() == ReferenceRow{wide}.race(42, stream, 1));

  td::AnySampler restored = sampler_of(td::Temperature{1});
  restored.restore(typed.save());
  CHECK(restored.draw(wide) == erased.draw(wide));
  restored.restore(cumulative);
  CHECK(restored.draw_rule() == td::DrawRule::cumulative);
  CHECK(restored.save() == cumulative);
}

TEST_CASE("The race names a generator that it cannot use") {
  td::AnySampler twister{td::AnyStage{}, std::mt19937{1}};
  check_error(twister.try_set_draw_rule(td::DrawRule::race), td::ErrorCode::unsupported, "Philox");
  check_error(twister.try_set_draw_rule(td::DrawRule{7}), td::ErrorCode::bad_parameter, "is 7");
  check_error(twister.try_restore(racer(1).save()), td::ErrorCode::bad_state, "generator");
  CHECK(twister.draw_rule() == td::DrawRule::cumulative);

  td::AnySampler replaced = racer(1);
  replaced.generator() = std::mt19937{1};
  check_error(replaced.try_sample(three), td::ErrorCode::unsupported, "Philox");
  check_error(replaced.try_save(), td::ErrorCode::unsupported, "Philox");
  CHECK(replaced.history().size() == 0);
}

TEST_CASE("The race is right at extreme temperatures and logits") {
  constexpr float most = std::numeric_limits<float>::max();
  const double temperature = GENERATE(1e-320, 1e-30, 1e-3, 1e30, 1e308);
  const float level = GENERATE(0.0F, 1e30F, -1e30F);
  Row row(1000, level);
  for (std::size_t id = 0; id < row.size(); id += 3) row[id] = id % 2 == 0 ? -inf : -most;
  if (GENERATE(false, true)) row[130] = row[700] = most;
  ReferenceRow reference{row};
  td::testing::temperature(reference, temperature);
  td::AnySampler sampler = racer(5, td::Temperature{temperature});
  CAPTURE(temperature, level);
  for (std::uint64_t position = 0; position < 20; ++position)
    REQUIRE(sampler.sample(row) == reference.race(5, 0, position));
}

TEST_CASE("A sparse list races with the times of its ids, however large") {
  const Tokens ids{2'147'483'646, 5, 2'147'483'520};
  td::AnySampler sampler = racer(3);
  std::vector<td::Count> counts(3);
  for (const td::Token token : run(sampler, td::Logits::sparse(ids, three), 5000))
    ++counts.at(static_cast<std::size_t>(std::find(ids.begin(), ids.end(), token) - ids.begin()));
  CHECK(td::testing::fit(counts, std::vector{0.6, 0.3, 0.1}).passes());
}

TEST_CASE("The race follows the distribution, in one block and across many", "[heavy]") {
  const Row row = zipf_row(GENERATE(100, 3000), flat, 2);
  const double top_p = GENERATE(1.0, 0.9);
  ReferenceRow reference{row};
  td::testing::top_p(reference, top_p);
  td::AnySampler sampler = racer(7, td::TopP{top_p});
  const td::testing::Fit fit =
      td::testing::fit_sampler(sampler, row, reference.probabilities(), 100'000);
  CAPTURE(row.size(), top_p, fit.describe());
  CHECK(fit.degrees > 50);
  CHECK(fit.passes());

  const auto stuck = [&] { return sampler.draw(row); };
  CHECK_FALSE(td::testing::fit_draws(stuck, reference.probabilities(), 1000).passes());
  check_error(td::testing::try_fit_sampler(sampler, Row{support::nan}, std::vector{1.0}, 10),
              td::ErrorCode::bad_logit, "NaN");
}

TEST_CASE("The races of successive positions are independent", "[heavy]") {
  // Twelve tokens, four in each of three blocks.
  Row row(300, -inf);
  Tokens ids;
  for (td::Token at = 0; at < 12; ++at)
    row.begin()[ids.emplace_back(at / 4 * 128 + at)] = static_cast<float>(at % 5) / 2;
  const std::vector<double> p = ReferenceRow{row}.probabilities();
  std::vector<double> pairs;
  for (const td::Token first : ids) {
    for (const td::Token second : ids) pairs.push_back(p.begin()[first] * p.begin()[second]);
  }
  td::AnySampler sampler = racer(9);
  if (GENERATE(false, true)) sampler.accept(0);  // Pairs from odd positions too.
  const auto draw_pair = [&] {
    const Tokens two = run(sampler, row, 2);
    return two[0] % 128 * 12 + two[1] % 128;
  };
  const td::testing::Fit fit = td::testing::fit_draws(draw_pair, pairs, 100'000);
  CAPTURE(fit.describe());
  CHECK(fit.degrees == 143);
  CHECK(fit.passes());
}

}  // namespace race_test
