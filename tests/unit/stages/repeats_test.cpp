#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/caps.hpp"
#include "support/random_stages.hpp"
#include "support/reference_sampler.hpp"
#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

/// What DRY takes off a token, measured against token 0, which the history must lack.
double dry_penalty(const td::DryOptions& options, const Tokens& history, td::Token token) {
  td::AnySampler sampler = sampler_of(td::Dry{options});
  sampler.prompt(history);
  const Row row(10, 0);
  const auto logprob = [&](td::Token id) {
    return sampler.logprob(row, id, td::LogprobKind::final);
  };
  return std::round(1e6 * (logprob(0) - logprob(token))) / 1e6;
}

}  // namespace

TEST_CASE("DRY's penalty grows with the repeat that a token would extend") {
  const Tokens history{1, 2, 3, 4, 9, 2, 3, 5, 1, 2, 3};
  CHECK(dry_penalty({1, 2}, history, 4) == 2);
  CHECK(dry_penalty({1, 2}, history, 5) == 1);
  CHECK(dry_penalty({1, 2, 3}, history, 5) == 0);
  CHECK(dry_penalty({1, 2, 2, 10}, history, 4) == 1);
  CHECK(dry_penalty({1, 2, 2, 9}, history, 4) == 0);
  CHECK(dry_penalty({.multiplier = 1, .breakers = {{5, 1}}}, history, 4) == 1);
  CHECK(dry_penalty({.multiplier = 1, .breakers = {{2}}}, history, 4) == 0);
  CHECK(dry_penalty({.multiplier = 1, .breakers = {{4}}}, history, 4) == 0);
  // 88.72 / ln 2 is just under 128.
  CHECK(dry_penalty({0x1p-127, 2}, Tokens(5000, 7), 7) == 1);
}

TEST_CASE("DRY's breakers come from the bytes of the vocabulary") {
  const td::Vocabulary vocabulary{
      {"a", "a:", "\n", "Us", "e", "er", "r", "", "b"}, {}, {{7, "<end>"}}};
  using Sequences = std::vector<Tokens>;
  CHECK(td::dry_breakers(vocabulary) == Sequences{{1}, {2}});
  CHECK(td::dry_breakers(vocabulary, {"User", "<end>"}) == Sequences{{3, 5}, {7}});
  CHECK(td::dry_breakers(vocabulary, {"ser"}, [](std::string_view) {
          return Tokens{4, 6};
        }) == Sequences{{3, 4, 6}});

  const Caps caps{32, 10};
  const auto refused = [&](const std::vector<std::string>& texts, std::string_view words) {
    check_error(td::try_dry_breakers(vocabulary, texts), td::ErrorCode::bad_parameter, words);
  };
  CHECK(td::try_dry_breakers(vocabulary, std::vector(256, std::string(64, 'z'))));
  refused({""}, "from 1 to 64");
  refused({std::string(65, 'z')}, "from 1 to 64");
  refused(std::vector<std::string>(257, "z"), "at most 256");
  refused({std::string(1 << 20, 'z')}, "from 1 to 64");
  refused(std::vector<std::string>(100'000, "z"), "at most 256");
}

TEST_CASE("DRY's breakers are bounded, however many tokens could begin one") {
  std::vector<std::string> words{"!"};
  while (words.size() <= 4096) words.push_back(std::to_string(words.size()) + "e");
  const td::Vocabulary vocabulary{words, {}};
  const auto attempt = [&](const std::vector<std::string>& texts) {
    return td::try_dry_breakers(vocabulary, texts, [](std::string_view) { return Tokens(1023); });
  };
  const Caps caps{48, 10};
  CHECK(attempt({"e?"}).value().size() == 4096);
  for (const auto& texts :
       {std::vector<std::string>{"e?", "!"}, std::vector<std::string>(256, "e?")})
    check_error(attempt(texts), td::ErrorCode::limit_exceeded, "more than 4194304 tokens");
}

TEST_CASE("No n-gram comes twice") {
  td::AnySampler sampler = sampler_of(td::NoRepeatNgram{3});
  sampler.prompt({0, 1, 2, 0, 1, 3, 0});
  CHECK(kept_by(sampler, Row(5, 0)).size() == 5);
  sampler.accept(1);
  CHECK(kept_by(sampler, Row(5, 0)) == Tokens{0, 1, 4});
}

TEST_CASE("The index of repeats follows long histories, sliding windows and rollbacks") {
  constexpr int size = 300;
  const ReferenceInputs inputs{Row(size, 0)};
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Choices c{seed};
    const double window = c.among({5, 40, 300, 1e9});
    const std::vector<StageSpec> specs{
        {"dry", {0.01, c.among({1.001, 1.2, 1e9}), c.among({0, 1, 2, 12}), window}},
        {"no_repeat_ngram", {c.among({2, 5, 12}), window}}};
    td::AnySampler ours = make_sampler(specs, td::Philox{1});
    if (window < 1e9) ours.limit({.rollback_depth = 50, .history = specs[1].count(1)});
    ReferenceSampler theirs{specs, td::Philox{1}};
    for (int step = 0; step < 25; ++step) {
      for (const td::Token token :
           random_tokens(c, size, static_cast<int>(c.among({1, 4, 38, 90})))) {
        ours.accept(token);
        theirs.accept(token);
      }
      for (int undone = c.below(3); undone >= 0; --undone) {
        CAPTURE(seed, step);
        const std::vector<double> expected = theirs.run(inputs).row.probabilities();
        double distance = 0;
        for (const auto [id, p] : ours.distribution(inputs.logits))
          distance += std::abs(p - expected[id]);
        REQUIRE(distance < 1e-9);
        const int count =
            c.below(static_cast<int>(std::min<td::Count>(ours.history().undoable(), 12)) + 1);
        ours.rollback(count);
        theirs.rollback(count);
      }
    }
  }
}
