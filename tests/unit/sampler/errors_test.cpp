#include <catch2/catch_test_macros.hpp>
#include <random>

#include "support/caps.hpp"
#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

struct ForbidsTwo {
  static constexpr std::string_view name = "no_two";
  void mask(td::Candidates& /*candidates*/) const {}
  [[nodiscard]] bool allows(td::Token token) const { return token != 2; }
};

/// Runs a function among the masks.
struct Masking {
  void mask(td::Candidates& candidates) const { work.apply(candidates); }

  Apply work;
};

/// The call fails with this error and leaves every saved byte of the sampler as it was.
template <std::invocable<td::AnySampler&> Call>
void check_refused(td::AnySampler sampler, const Call& call, td::ErrorCode code,
                   std::string_view words) {
  sampler.accept(0);
  const std::vector<std::byte> before = sampler.save();
  check_error(call(sampler), code, words);
  CHECK((sampler.save() == before));
}

void check_bad_row(const td::AnySampler& sampler, const td::Logits& row, td::ErrorCode code,
                   std::string_view words, const td::StepInputs& inputs = {}) {
  check_refused(
      sampler, [&](td::AnySampler& copy) { return copy.try_sample(row, inputs); }, code, words);
}

}  // namespace

static_assert(!std::convertible_to<std::vector<std::uint16_t>, td::Logits>);

TEST_CASE("A broken row gives no token") {
  using enum td::ErrorCode;
  for (const double temperature : {1.0, 0.0}) {
    const td::AnySampler sampler = sampler_of(td::Temperature{temperature});
    check_bad_row(sampler, Row{1, support::nan, 2, 0}, bad_logit, "index 1 is NaN");
    check_bad_row(sampler, Row{0, 1, inf}, bad_logit, "index 2 is +inf");
    check_bad_row(sampler_of(td::TopK{1}, td::Temperature{temperature}), Row{5, 4, 3, support::nan},
                  bad_logit, "index 3");
    check_bad_row(sampler, Row{-inf, -inf, -inf}, no_candidates, "no candidate");
    check_bad_row(sampler, Row{}, empty_row, "empty");
  }
  const Row row{1, 2};
  check_bad_row(sampler_of(), td::Logits{row}.first(3), bad_input, "vocabulary of 3");
  CHECK_THROWS_AS(sampler_of().sample(Row{}), td::Error);
}

TEST_CASE("A mask hides a bad logit, must leave a token, and holds without Bitmask too") {
  const Row row{support::nan, 1, inf, -inf};
  const std::vector<std::uint32_t> second{0b0010};
  const std::vector<std::uint32_t> last{0b1000};
  CHECK(sampler_of(td::Bitmask{}).sample(row, {.mask = second}) == 1);
  check_bad_row(sampler_of(td::Bitmask{}), row, td::ErrorCode::no_candidates, "masked",
                {.mask = last});
  CHECK(sampler_of(td::Greedy{}).sample(row, {.mask = second}) == 1);
  CHECK(sampler_of().explain(Row{1, 2}, {.mask = second}).removed_by(0)->stage == "bitmask");
  const Apply curious{
      [](td::Candidates& candidates) { CHECK(candidates.inputs().mask.size() == 1); }};
  CHECK(sampler_of(Masking{curious}, td::Greedy{}).sample(Row{2, 1}, {.mask = second}) == 1);
  const Row other{2, 1};
  check_bad_row(sampler_of(td::Bitmask{}), other, td::ErrorCode::bad_input, "add Guidance",
                {.guidance = other});
}

TEST_CASE("After the masks, no stage can hide a bad logit") {
  const Tokens first{0};
  const std::vector<std::uint32_t> second{0b10};
  for (const Apply& late : std::vector<Apply>{{[&](td::Candidates& all) { all.ban(first); }},
                                              {[&](td::Candidates& all) { all.avoid(first); }},
                                              {[&](td::Candidates& all) { all.allow(second); }},
                                              {[](td::Candidates& all) { all.repair(); }}}) {
    const Row row{support::nan, 1};
    check_bad_row(sampler_of(late), row, td::ErrorCode::bad_logit, "index 0");
    CHECK(sampler_of(Masking{late}, td::Greedy{}).sample(row) == 1);
  }
}

TEST_CASE("An edit that overflows names its stage and its token") {
  using enum td::ErrorCode;
  check_bad_row(sampler_of(td::RepetitionPenalty{1e-300}), Row{1e30F, 0}, overflow,
                "repetition_penalty made the logit at index 0");
  check_bad_row(sampler_of(td::RepetitionPenalty{1e300}), Row{-1e30F, 0}, overflow, "index 0");
  check_bad_row(sampler_of(td::Temperature{1e-320}, td::PresencePenalty{1}), Row{0, 1}, overflow,
                "index 1");
  const Apply root{[](td::Candidates& candidates) {
    candidates.transform([](double logit) { return std::sqrt(logit); });
  }};
  check_bad_row(sampler_of(root), Row{1, 4, -1}, overflow, "index 2");
}

TEST_CASE("A step that fails after its draw gives its number back") {
  const Row row{support::nan, 1, 1, 1, 1, 1};
  const std::vector<std::uint32_t> words{0b111110};
  td::Logprobs raw{.top = 1};
  check_refused(
      sampler_of(td::Bitmask{}),
      [&](td::AnySampler& sampler) { return sampler.try_sample(row, raw, {.mask = words}); },
      td::ErrorCode::bad_logit, "index 0");
  td::AnySampler failing{td::Bitmask{}, std::mt19937_64{1}};
  td::AnySampler twin = failing;
  for (int step = 0; step < 20; ++step) {
    CHECK_FALSE(failing.try_sample(row, raw, {.mask = words}));
    CHECK(failing.sample(row, {.mask = words}) == twin.sample(row, {.mask = words}));
  }
}

TEST_CASE("Bad tokens, rollbacks and limits change nothing") {
  using enum td::ErrorCode;
  using Any = td::AnySampler;
  const Any sampler = sampler_of(td::AdaptiveP{0.5}, ForbidsTwo{});
  check_refused(
      sampler, [](Any& any) { return any.try_accept(2); }, forbidden_token,
      "no_two forbids token 2");
  check_refused(
      sampler,
      [](Any& any) {
        return any.try_sample(Row{-inf, -inf, 0});
      },
      forbidden_token, "token 2");
  check_refused(
      sampler, [](Any& any) { return any.try_accept(-1); }, bad_token, "negative");
  check_refused(
      sampler, [](Any& any) { return any.try_rollback(2); }, bad_rollback, "from 0 to 1");
  check_refused(
      sampler, [](Any& any) { return any.try_rollback(-1); }, bad_rollback, "-1");
  check_refused(
      sampler, [](Any& any) { return any.try_prompt(Tokens{1}); }, bad_parameter, "reset()");
  check_refused(
      sampler, [](Any& any) { return any.try_limit({}); }, bad_parameter, "before the first token");
  check_refused(
      sampler, [](Any& any) { return any.try_reserve((1 << 30) + 1, 0); }, bad_parameter,
      "vocabulary");
  check_refused(
      sampler,
      [](Any& any) {
        return any.try_logprob(Row{1, 2}, 2);
      },
      bad_token, "token 2");
  check_error(Any{sampler}.try_prompt(Tokens{1, -4}), bad_token, "index 1");

  Any bounded = sampler_of(td::RepetitionPenalty{1.1, 9});
  bounded.limit({.rollback_depth = 0, .history = 8});
  check_bad_row(bounded, Row{1, 2}, limit_exceeded, "9 tokens of history");
  check_refused(
      bounded, [](Any& any) { return any.try_rollback(1); }, bad_rollback, "from 0 to 0");
}

TEST_CASE("A row past the limit is refused before it is read") {
  const Caps caps{16, 2};
  const Row row{0};
  const std::span endless{row.data(), (std::size_t{1} << 30U) + 1};
  const td::ErrorCode past = td::ErrorCode::limit_exceeded;
  check_error(sampler_of().try_draw(endless), past, "1073741824");
  check_error(td::try_argmax(endless), past, "1073741824");
  check_error(td::try_categorical(endless, 0.5), past, "1073741824");
  check_error(sampler_of().try_reserve(0, (1 << 30) + 1), td::ErrorCode::bad_parameter, "tokens");
}

TEST_CASE("A bad parameter is refused with its name, value and range") {
  const td::ErrorCode bad = td::ErrorCode::bad_parameter;
  check_error(td::try_make<td::Temperature>(-0.5), bad,
              "temperature is -0.5; it must be finite and at least 0");
  check_error(td::try_make<td::Temperature>(inf), bad, "temperature is inf");
  check_error(td::try_make<td::TopK>(0), bad, "top_k is 0; it must be at least 1");
  check_error(td::try_make<td::TopP>(1.5), bad, "top_p is 1.5; it must be from 0 to 1");
  check_error(td::try_make<td::TopP>(0.5, td::Cut{0}), bad, "min_keep is 0");
  check_error(td::try_make<td::MinP>(support::nan), bad, "min_p is nan");
  check_error(td::try_make<td::Typical>(-1), bad, "typical is -1");
  check_error(td::try_make<td::RepetitionPenalty>(0), bad,
              "repetition_penalty is 0; it must be finite and above 0");
  check_error(td::try_make<td::FrequencyPenalty>(1, -1), bad,
              "the window of frequency_penalty is -1");
  check_error(td::try_make<td::PresencePenalty>(-inf), bad,
              "presence_penalty is -inf; it must be finite");
  check_error(td::try_make<td::AdaptiveP>(0.5, 1), bad, "decay is 1");
  CHECK(td::try_make<td::TopP>(0.9).has_value());
  CHECK_THROWS_AS(td::TopP{2}, td::Error);
}
