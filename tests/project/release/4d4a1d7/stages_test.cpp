// Each built-in stage, with its fewest and its most arguments, against its twin in `testing`.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <tokendraw/stages.hpp>
#include <tokendraw/testing.hpp>

#include "checks.hpp"

namespace pinned::stages {

namespace testing = td::testing;
using testing::ReferenceRow;
using Sequences = std::vector<Tokens>;

template <class S>
concept Masks = requires(const S stage, td::Candidates& candidates) {
  stage.mask(candidates);
};
template <class S>
concept Applies = requires(const S stage, td::Candidates& candidates) {
  stage.apply(candidates);
};
template <class S>
concept Learns = requires(S stage, const td::Drawn& draw) {
  stage.drawn(draw);
};
template <class... S>
constexpr bool all_mask = (Masks<S> && ...);
template <class... S>
constexpr bool all_apply = (Applies<S> && ...);

static_assert(all_mask<td::AllowedTokens, td::BannedFirstTokens, td::BannedSequences,
                       td::BannedTokens, td::Bitmask, td::ForcedTokens, td::LogitBias,
                       td::MinLength, td::NoRepeatNgram, td::RepairLogits, td::SequenceBias>);
static_assert(all_apply<td::AdaptiveP, td::Dry, td::DynamicTemperature, td::Epsilon, td::Eta,
                        td::ForcedTokens, td::FrequencyPenalty, td::Greedy, td::Guidance,
                        td::LogitBias, td::MinP, td::Mirostat1, td::Mirostat2, td::PresencePenalty,
                        td::RepetitionPenalty, td::SequenceBias, td::StopBoost, td::Temperature,
                        td::TopH, td::TopK, td::TopNSigma, td::TopP, td::Typical, td::Xtc>);
static_assert(Learns<td::AdaptiveP> && Learns<td::Mirostat1> && Learns<td::Mirostat2>);
static_assert(requires(td::Dry dry, const td::Capacity& capacity) { dry.reserve(capacity); });
static_assert(td::Bitmask::name == "bitmask" && td::Greedy::name == "greedy" &&
              td::RepairLogits::name == "repair_logits");

inline const Row logits{1.5, -0.5, 2.25, 0.75, 2, -2, 0.75, 1};
inline const Row unconditional{0, 1, 2, 1, 0, 1, 2, 1};
inline const Tokens history{2, 4, 0, 2, 2, 4};  // A prompt of three, then the output.
inline const Tokens output{2, 2, 4};
inline const Tokens last_two{2, 4};
inline const std::array<std::uint32_t, 1> words{0b10110};

/// The stage leaves the distribution that `edit` leaves.
inline void check_like(const td::AnyStage& stage, const std::function<void(ReferenceRow&)>& edit,
                       const td::StepInputs& inputs = {}) {
  td::AnySampler sampler = sampler_with(stage);
  INFO(sampler.describe());
  sampler.prompt({2, 4, 0});
  for (const td::Token token : output) sampler.accept(token);
  ReferenceRow row{logits};
  edit(row);
  const auto found = sampler.distribution(logits, inputs);
  REQUIRE(ids_of(found) == row.kept());
  for (const td::TokenProbability& entry : found)
    CHECK(is_close(entry.probability, row.probabilities()[static_cast<std::size_t>(entry.id)]));
}

/// Goes through `check`, `try_make`, the constructor, `describe` and `name`.
template <td::Stage S, class... Arguments>
td::AnyStage make(std::string_view name, const Arguments&... arguments) {
  CHECK(S::name == name);
  CHECK(S::check(arguments...).has_value());
  td::Description constructed;
  td::Description made;
  const S stage(arguments...);
  stage.describe(constructed);
  td::try_make<S>(arguments...).value().describe(made);
  CHECK(constructed.text() == made.text());
  return stage;
}

#define PINNED_LIKE(stage, edit) check_like(stage, [&](ReferenceRow& row) { edit; })

TEST_CASE("4d4a1d7: temperatures and guidance") {
  PINNED_LIKE(td::Greedy{}, testing::temperature(row, 0));
  PINNED_LIKE(make<td::Temperature>("temperature", 0.6), testing::temperature(row, 0.6));
  PINNED_LIKE(make<td::DynamicTemperature>("dynamic_temperature", 1.0, 0.5),
              testing::dynamic_temperature(row, 1, 0.5, 1));
  PINNED_LIKE(make<td::DynamicTemperature>("dynamic_temperature", 1.0, 0.5, 2.0),
              testing::dynamic_temperature(row, 1, 0.5, 2));
  check_like(make<td::Guidance>("guidance", 1.5),
             [](ReferenceRow& row) { testing::guidance(row, ReferenceRow{unconditional}, 1.5); },
             {.guidance = unconditional});
  CHECK(code_of(td::try_make<td::Temperature>(-1.0)) == td::ErrorCode::bad_parameter);
  CHECK_THROWS_AS(td::Temperature{-1}, td::Error);
}

TEST_CASE("4d4a1d7: cuts") {
  const td::Cut four{.min_keep = 4, .ties = td::Ties::lower_id};
  PINNED_LIKE(make<td::TopK>("top_k", 5), testing::top_k(row, 5));
  PINNED_LIKE(make<td::TopK>("top_k", 5, td::Ties::keep_all), testing::top_k(row, 5, true));
  PINNED_LIKE(make<td::TopP>("top_p", 0.5), testing::top_p(row, 0.5));
  PINNED_LIKE(make<td::TopP>("top_p", 0.5, four), testing::top_p(row, 0.5, 4));
  PINNED_LIKE(make<td::MinP>("min_p", 0.4), testing::min_p(row, 0.4));
  PINNED_LIKE(make<td::MinP>("min_p", 0.4, four), testing::min_p(row, 0.4, 4));
  PINNED_LIKE(make<td::Typical>("typical", 0.3), testing::typical(row, 0.3));
  PINNED_LIKE(make<td::Typical>("typical", 0.3, four), testing::typical(row, 0.3, 4, false));
  PINNED_LIKE(make<td::Epsilon>("epsilon", 0.2), testing::epsilon(row, 0.2));
  PINNED_LIKE(make<td::Epsilon>("epsilon", 0.2, four), testing::epsilon(row, 0.2, 4));
  PINNED_LIKE(make<td::Eta>("eta", 0.5), testing::eta(row, 0.5));
  PINNED_LIKE(make<td::Eta>("eta", 0.5, four), testing::eta(row, 0.5, 4));
  PINNED_LIKE(make<td::TopNSigma>("top_n_sigma", 0.5), testing::top_n_sigma(row, 0.5));
  PINNED_LIKE(make<td::TopNSigma>("top_n_sigma", 0.5, four), testing::top_n_sigma(row, 0.5, 4));
  PINNED_LIKE(make<td::TopH>("top_h", 0.5), testing::top_h(row, 0.5));
  PINNED_LIKE(make<td::TopH>("top_h", 0.5, four), testing::top_h(row, 0.5, 4));
  PINNED_LIKE(make<td::Xtc>("xtc", 1.0), testing::xtc(row, 0.1));
  PINNED_LIKE(make<td::Xtc>("xtc", 1.0, 0.2, std::uint64_t{7}, 2), testing::xtc(row, 0.2, 2));
}

TEST_CASE("4d4a1d7: penalties and biases") {
  constexpr td::Prompt included = td::Prompt::included;
  constexpr td::Prompt excluded = td::Prompt::excluded;
  PINNED_LIKE(make<td::RepetitionPenalty>("repetition_penalty", 1.5),
              testing::repetition_penalty(row, history, 1.5));
  PINNED_LIKE(make<td::RepetitionPenalty>("repetition_penalty", 1.5, 5, excluded),
              testing::repetition_penalty(row, output, 1.5));
  PINNED_LIKE(make<td::FrequencyPenalty>("frequency_penalty", 0.5),
              testing::frequency_penalty(row, output, 0.5));
  PINNED_LIKE(make<td::FrequencyPenalty>("frequency_penalty", 0.5, 2, included),
              testing::frequency_penalty(row, last_two, 0.5));
  PINNED_LIKE(make<td::PresencePenalty>("presence_penalty", 0.5),
              testing::presence_penalty(row, output, 0.5));
  PINNED_LIKE(make<td::PresencePenalty>("presence_penalty", 0.5, 6, included),
              testing::presence_penalty(row, history, 0.5));
  PINNED_LIKE(td::Dry{}, testing::dry(row, history, 0.8, 1.75, 2));
  const td::DryOptions dry{
      .multiplier = 2, .base = 3, .allowed_length = 1, .window = 6, .breakers = {{2}}};
  PINNED_LIKE(make<td::Dry>("dry", dry), testing::dry(row, history, 2, 3, 1, dry.breakers));

  const std::vector<td::TokenBias> biases{{.id = 1, .bias = 2}, {.id = 2, .bias = banned}};
  PINNED_LIKE(make<td::LogitBias>("logit_bias", biases), (row[1] += 2, row[2] = testing::cut));
  const std::vector<td::BiasedSequence> long_one{{.tokens = {0, 2, 2, 4, 1}, .bias = 2}};
  PINNED_LIKE(make<td::SequenceBias>("sequence_bias", long_one),
              testing::sequence_bias(row, history, long_one[0].tokens, 2));
  PINNED_LIKE(make<td::SequenceBias>("sequence_bias", long_one, excluded),
              testing::sequence_bias(row, output, long_one[0].tokens, 2));
  PINNED_LIKE(make<td::StopBoost>("stop_boost", 1, 1.5, Tokens{5}),
              testing::stop_boost(row, 3, 1, 1.5, Tokens{5}));
}

TEST_CASE("4d4a1d7: masks") {
  constexpr td::Prompt included = td::Prompt::included;
  const Tokens ids{0, 7};
  const Sequences long_one{{0, 2, 2, 4, 1}};
  check_like(td::Bitmask{}, [](ReferenceRow& row) { testing::bitmask(row, words); },
             {.mask = words});
  PINNED_LIKE(make<td::AllowedTokens>("allowed_tokens", ids), row.keep_only(ids));
  PINNED_LIKE(make<td::BannedTokens>("banned_tokens", ids), testing::ban(row, ids));
  PINNED_LIKE(make<td::BannedSequences>("banned_sequences", long_one),
              testing::ban_sequence(row, history, long_one[0]));
  PINNED_LIKE(make<td::BannedSequences>("banned_sequences", long_one, td::Prompt::excluded),
              testing::ban_sequence(row, output, long_one[0]));
  PINNED_LIKE(make<td::NoRepeatNgram>("no_repeat_ngram", 2),
              testing::no_repeat_ngram(row, history, 2));
  PINNED_LIKE(make<td::NoRepeatNgram>("no_repeat_ngram", 1, 2),
              testing::no_repeat_ngram(row, last_two, 1));
  PINNED_LIKE(make<td::MinLength>("min_length", 4, ids), testing::min_length(row, 3, 4, ids));
  PINNED_LIKE(make<td::MinLength>("min_length", 4, ids, included),
              testing::min_length(row, 6, 4, ids));
  PINNED_LIKE(make<td::MinLength>("min_length", 4, vocabulary()), row[0] = testing::cut);
  PINNED_LIKE(make<td::MinLength>("min_length", 7, vocabulary(), included), row[0] = testing::cut);
  PINNED_LIKE(make<td::ForcedTokens>("forced_tokens", 3, ids),
              (row.keep_only(ids), row[0] = row[7]));
  PINNED_LIKE(make<td::ForcedTokens>("forced_tokens", 6, Tokens{5}, included),
              row.keep_only(Tokens{5}));

  td::AnySampler first =
      sampler_with(make<td::BannedFirstTokens>("banned_first_tokens", Tokens{1}));
  CHECK(ids_of(first.distribution(tenths)) == Tokens{0, 2, 3});
  first.accept(0);
  CHECK(first.distribution(tenths).size() == 4);

  const Row broken{std::nanf(""), 0};
  ReferenceRow row{broken};
  CHECK_FALSE(row.valid());
  testing::repair(row);
  CHECK(row.probabilities() == std::vector{0.5, 0.5});
  CHECK(is_close(sampler_with(td::RepairLogits{}).distribution(broken).at(0).probability, 0.5));
}

TEST_CASE("4d4a1d7: stages that learn") {
  PINNED_LIKE(make<td::Mirostat1>("mirostat1", 1.0), testing::mirostat1(row, 2));
  PINNED_LIKE(make<td::Mirostat1>("mirostat1", 1.5, 0.5), testing::mirostat1(row, 3));
  PINNED_LIKE(make<td::Mirostat2>("mirostat2", 1.25), testing::mirostat2(row, 2.5));
  PINNED_LIKE(make<td::AdaptiveP>("adaptive_p", 0.2), testing::adaptive_p(row, 0.2, 0.2));
  CHECK(td::Mirostat1{2}.mu() == 4);

  td::AnySampler mirostat = sampler_with(make<td::Mirostat2>("mirostat2", 5.0, 0.5));
  const double drawn = std::exp(mirostat.logprob(tenths, mirostat.sample(tenths)));
  CHECK(is_close(mirostat.find<td::Mirostat2>()->mu(), testing::next_mu(10, 5, 0.5, drawn)));

  td::AnySampler adaptive = sampler_with(make<td::AdaptiveP>("adaptive_p", 0.15, 0.5));
  const double prior = std::exp(adaptive.logprob(tenths, adaptive.sample(tenths)));
  CHECK(is_close(adaptive.find<td::AdaptiveP>()->mean(), testing::next_mean(0.15, 0.5, prior)));
}

#undef PINNED_LIKE

TEST_CASE("4d4a1d7: DRY's breakers from texts") {
  const td::Vocabulary letters{{"", "a", "b:", "c"}, {0}};
  const std::vector<std::string> texts{"ac"};
  const auto tokenizer = [](std::string_view /*text*/) { return Tokens{3}; };
  CHECK(td::dry_breakers(letters) == Sequences{{2}});
  CHECK(td::try_dry_breakers(letters).value() == Sequences{{2}});
  CHECK(td::dry_breakers(letters, texts) == Sequences{{1, 3}});
  CHECK(td::try_dry_breakers(letters, texts).value() == Sequences{{1, 3}});
  CHECK(td::dry_breakers(letters, texts, tokenizer) == Sequences{{1, 3}});
  CHECK(td::try_dry_breakers(letters, texts, tokenizer).value() == Sequences{{1, 3}});
}

TEST_CASE("4d4a1d7: the reference row") {
  ReferenceRow row{std::vector{0.0, std::log(3.0), testing::cut}};
  const ReferenceRow logprobs = row.logprobs();
  CHECK(row.size() == 3);
  CHECK(row.ranked() == Tokens{1, 0});
  CHECK(row.top() == std::log(3.0));
  CHECK(is_close(logprobs[0], std::log(0.25)));
  CHECK(is_close(ReferenceRow{tenths}.entropy(), entropy_of_tenths));
  CHECK(row.draw(0.3) == 1);
  CHECK(row.at_least(1.001, 1));
  CHECK(row.margin() < 0.002);
}

TEST_CASE("4d4a1d7: goodness of fit") {
  const std::vector halves{0.5, 0.5};
  const std::vector<td::Count> counts{60, 40};
  const testing::Fit fit = testing::fit(counts, halves);
  CHECK(is_close(fit.chi_square, 4));
  CHECK(fit.degrees == 1);
  CHECK(is_close(fit.p_value, std::erfc(std::sqrt(2.0))));
  CHECK(is_close(fit.total_variation, 0.1));
  CHECK(fit.impossible == 0);
  CHECK(fit.passes());
  CHECK_FALSE(fit.passes(0.05));
  CHECK_FALSE(fit.describe().empty());
  CHECK_FALSE(testing::try_fit(counts, std::vector{1.0}).has_value());

  td::Philox philox{1};
  CHECK(testing::fit_draws([&] { return td::categorical(halves, philox); }, halves, 500).passes());
  CHECK_FALSE(testing::try_fit_draws([] { return 0; }, halves, 500).value().passes());
}

}  // namespace pinned::stages
