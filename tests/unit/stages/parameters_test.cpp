#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/caps.hpp"
#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

/// Both ways of building the stage must refuse, in these words.
template <td::Stage S, class... Arguments>
void check_refused(std::string_view words, const Arguments&... arguments) {
  check_error(td::try_make<S>(arguments...), td::ErrorCode::bad_parameter, words);
  CHECK_THROWS_AS(S(arguments...), td::Error);
}

}  // namespace

TEST_CASE("A bad number is refused with its name, value and range") {
  const double not_a_number = support::nan;
  check_refused<td::Epsilon>("epsilon is 1.5; it must be from 0 to 1", 1.5);
  check_refused<td::Eta>("eta is nan", not_a_number);
  check_refused<td::TopH>("top_h is -0.1", -0.1);
  check_refused<td::TopNSigma>("top_n_sigma is 0", 0.0);
  check_refused<td::TopNSigma>("min_keep is 0", 1.0, td::Cut{.min_keep = 0});
  check_refused<td::Xtc>("xtc probability is 2", 2.0);
  check_refused<td::Xtc>("xtc threshold is -1", 0.5, -1.0);
  check_refused<td::DynamicTemperature>("range is -1", 1.0, -1.0);
  check_refused<td::DynamicTemperature>("exponent is nan", 1.0, 1.0, not_a_number);
  check_refused<td::DynamicTemperature>("plus its range is inf", 1e308, 1e308);
  check_refused<td::Mirostat1>("tau is -1", -1.0);
  check_refused<td::Mirostat2>("eta is 1000001", 5.0, 1e6 + 1);
  check_refused<td::Guidance>("guidance is inf", double{inf});
  check_refused<td::NoRepeatNgram>("no_repeat_ngram is 0", 0);
  check_refused<td::NoRepeatNgram>("window of no_repeat_ngram is -1", 2, -1);
  check_refused<td::Dry>("dry base is 0.5", td::DryOptions{.base = 0.5});
  check_refused<td::Dry>("dry base is nan", td::DryOptions{.base = not_a_number});
  check_refused<td::Dry>("allowed_length is -1", td::DryOptions{.allowed_length = -1});
  check_refused<td::Dry>("window of dry is -1", td::DryOptions{.window = -1});
  check_refused<td::StopBoost>("factor is 0", 1, 0.0, Tokens{1});
  check_refused<td::MinLength>("min_length is -1", -1, Tokens{1});
  check_refused<td::LogitBias>("bias of logit_bias is inf", std::vector<td::TokenBias>{{0, inf}});
}

TEST_CASE("A stage works at the far edge of its range, and is refused just past it") {
  const Caps caps{32, 5};
  const Row row{0, 1, 2};
  const double past_a_million = std::nextafter(1e6, 2e6);
  for (const td::AnyStage& stage : std::vector<td::AnyStage>{
           td::Mirostat1{1e6, 1e6}, td::Mirostat2{1e6, 1e6}, td::AdaptiveP{1, 0.99},
           td::NoRepeatNgram{td::unlimited}, td::TopK{td::unlimited}, td::TopH{1, {td::unlimited}},
           td::Dry{{.base = 1, .allowed_length = td::unlimited}}}) {
    td::AnySampler sampler = sampler_of(stage);
    for (int step = 0; step < 20; ++step) sampler.sample(row);
    CHECK(kept_by(sampler, row) == Tokens{0, 1, 2});
  }
  check_refused<td::Mirostat1>("tau is 1000000.0000000001", past_a_million);
  check_refused<td::Mirostat2>("eta is 1000000.0000000001", 5.0, past_a_million);
  check_refused<td::AdaptiveP>("from 0 to 0.99", 0.5, std::nextafter(0.99, 1.0));
  CHECK(td::try_make<td::BannedTokens>(Tokens{(1 << 30) - 1}));
  check_refused<td::BannedTokens>("from 0 to 1073741823", Tokens{1 << 30});
  // Refused before its mask of 256 MiB is made.
  check_refused<td::AllowedTokens>("from 0 to 1073741823", Tokens{0x7FFFFFFF});
}

TEST_CASE("A bad list of tokens is refused") {
  using Sequences = std::vector<Tokens>;
  check_refused<td::AllowedTokens>("allowed_tokens is 0", Tokens{});
  check_refused<td::AllowedTokens>("from 0 to 1073741823", Tokens{1 << 30});
  check_refused<td::BannedTokens>("banned_tokens is -1", Tokens{-1});
  check_refused<td::BannedFirstTokens>("is -1", Tokens{-1});
  check_refused<td::ForcedTokens>("is -1", 0, Tokens{-1});
  check_refused<td::MinLength>("list of min_length is 0", 3, Tokens{});
  check_refused<td::BannedSequences>("banned_sequences is 0", Sequences{{1}, {}});
  check_refused<td::SequenceBias>("is -2", std::vector<td::BiasedSequence>{{{-2, 1}, 1}});
  check_refused<td::Dry>("dry breakers is 0", td::DryOptions{.breakers = {{}}});
}
