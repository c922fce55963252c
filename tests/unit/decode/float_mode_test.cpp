#include <cfenv>
#include <utility>

#include "common.hpp"
#include "support/float_modes.hpp"

TEST_CASE("Beam search and verification give the same bits in every floating-point mode") {
  const support::ToyModel model{50};
  const Rows rows{model(Tokens{}), model(Tokens{1}), model(Tokens{1, 2})};
  const Rows drafted(2, Row(50, 0.02F));
  const auto results = [&] {
    std::vector<double> numbers;
    td::BeamSearch search{td::RepetitionPenalty{1.3},
                          {.width = 3, .max_tokens = 2, .length_penalty = 0.7}};
    search.step({rows[0]});
    search.step(rows);
    for (const td::BeamResult& result : search.results()) numbers.push_back(result.score);
    td::AnySampler sampler = sampler_of({td::Temperature{1.5}, td::TopP{0.95}});
    const td::Verdict verdict =
        td::verify(sampler, Tokens{1, 2}, drafted, rows, {.logprobs = td::Logprobs{}});
    for (const td::Logprobs& logprobs : verdict.logprobs) numbers.push_back(logprobs.chosen);
    return std::pair{verdict.tokens, numbers};
  };
  for (const support::FloatMode& mode : support::float_modes()) {
    CAPTURE(mode);
    CHECK(support::in_mode(mode, results) == results());
  }
}

TEST_CASE("Generate calls the model and the receiver in the caller's floating-point mode") {
  const td::Vocabulary vocabulary = PairsLanguage::vocabulary();
  const Row row{0, 0, 0, 0, masked};
  for (const support::FloatMode& mode : support::float_modes()) {
    const std::vector<int> seen = support::in_mode(mode, [&] {
      std::vector<int> roundings;
      const auto model = [&](std::span<const td::Token>) -> const Row& {
        roundings.push_back(std::fegetround());
        return row;
      };
      td::AnySampler sampler = sampler_of({});
      td::generate(model, sampler, vocabulary, {.max_tokens = 2},
                   [&](std::string_view) { roundings.push_back(std::fegetround()); });
      return roundings;
    });
    CHECK(seen == std::vector<int>(4, mode.rounding));
  }
}
