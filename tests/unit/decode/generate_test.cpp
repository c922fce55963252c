#include "unit/decode/common.hpp"

namespace {

const td::Vocabulary& words() {
  static const td::Vocabulary vocabulary{{"", "x a", "a", "ab", "c!", "\xC3", "\xA9"}, {0}};
  return vocabulary;
}

/// A model that says these tokens, over and over.
struct Script {
  Tokens tokens;

  Row operator()(std::span<const td::Token> so_far) const {
    Row row(7, masked);
    row[static_cast<std::size_t>(tokens[so_far.size() % tokens.size()])] = 0;
    return row;
  }
};

struct Streamed {
  td::Generation result;
  std::vector<std::string> pieces;
};

Streamed perform(const Tokens& script, const td::GenerateOptions& options) {
  td::AnySampler sampler = sampler_of({});
  Streamed run;
  run.result = td::generate(Script{script}, sampler, words(), options,
                            [&](std::string_view text) { run.pieces.emplace_back(text); });
  CHECK(position_of(sampler) == run.result.tokens.size());
  return run;
}

}  // namespace

TEST_CASE("generate says why it stopped") {
  using Pieces = std::vector<std::string>;
  SECTION("a stop id of the vocabulary") {
    const Streamed run = perform({2, 5, 6, 0}, {});
    CHECK(run.pieces == Pieces{"a", "é"});
    CHECK(run.result.tokens == Tokens{2, 5, 6, 0});
    CHECK(run.result.reason == td::StopReason::stop_id);
  }
  SECTION("a stop id of the caller's, whose text is not streamed") {
    const Streamed run = perform({2, 0, 3}, {.stop_ids = {3}, .ignore_eos = true});
    CHECK(run.result.text == "a");
    CHECK(run.result.tokens == Tokens{2, 0, 3});
  }
  SECTION("a stop string") {
    const Streamed run = perform({1, 2, 3, 4}, {.stop_strings = {"z", "aabc"}});
    CHECK(run.pieces == Pieces{"x ", "a"});
    CHECK(run.result.text == "x a");
    CHECK(run.result.reason == td::StopReason::stop_string);
    CHECK(run.result.stop_string == 1);
    CHECK(perform({1, 2, 3, 4}, {.stop_strings = {"aabc"}, .stop_text = td::StopText::kept})
              .result.text == "x aaabc");
  }
  SECTION("the length, which releases held text") {
    const Streamed run = perform({1, 3}, {.max_tokens = 2, .stop_strings = {"aabc"}});
    CHECK(run.pieces == Pieces{"x ", "aab"});
    CHECK(td::to_string(run.result.reason) == "length");
    CHECK(perform({5}, {.max_tokens = 1}).result.text == "\uFFFD");
    CHECK(perform({2}, {.max_tokens = 0}).result.model_calls == 0);
  }
  SECTION("a loop") {
    const Streamed run = perform({2, 3, 4}, {.stop_on_loop = td::LoopOptions{8, 3, 0}});
    CHECK(run.result.tokens.size() == 9);
    CHECK(run.result.reason == td::StopReason::loop);
  }
  SECTION("the receiver") {
    td::AnySampler sampler = sampler_of({});
    const td::Generation result = td::generate(Script{{2, 2, 3}}, sampler, words(), {},
                                               [](std::string_view text) { return text != "ab"; });
    CHECK(result.text == "aaab");
    CHECK(result.reason == td::StopReason::cancelled);
  }
  SECTION("a finished grammar, even at the limit") {
    td::AnySampler sampler = sampler_of({regex_mask("abc!", words())});
    const td::Generation result =
        td::generate(Script{{3, 4}}, sampler, words(), {.max_tokens = GENERATE(2, 9)});
    CHECK(result.text == "abc!");
    CHECK(result.reason == td::StopReason::grammar);
    CHECK(result.model_calls == 2);
  }
}

TEST_CASE("generate gives the tokens of a plain loop, and can be resumed") {
  const support::ToyModel model{9};  // Two columns of padding.
  td::AnySampler plain = sampler_of({td::RepetitionPenalty{1.3}, td::TopP{0.9}});
  plain.prompt({3, 1});
  td::AnySampler sampler = plain;
  const td::GenerateOptions options{
      .max_tokens = 20, .ignore_eos = true, .logprobs = td::Logprobs{.top = 2}};
  for (int part = 0; part < 2; ++part) {
    const td::Generation result = td::generate(model, sampler, words(), options);
    REQUIRE(result.logprobs.size() == 20);
    for (std::size_t at = 0; at < 20; ++at) {
      Row row = model(plain.history().tokens());
      row.resize(7);
      REQUIRE(result.tokens[at] == plain.sample(row));
      CHECK(result.logprobs[at].chosen ==
            near(td::testing::ReferenceRow{row}.logprobs()[result.tokens[at]]));
      CHECK(result.logprobs[at].alternatives.size() == 2);
    }
  }
}

TEST_CASE("forced tokens save model calls and change no token") {
  const td::Vocabulary letters{{"", "a", "b", "c", "d", "e"}, {0}};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    td::AnySampler slow =
        sampler_of({regex_mask("abc[a-e]{3}dd[ab]e", letters), td::Mirostat2{3}}, seed);
    td::AnySampler fast = slow;
    CHECK(td::forced_tokens(fast) == Tokens{1, 2, 3});
    const support::ToyModel model{6, seed};
    const td::Generation asked = td::generate(model, slow, letters);
    const td::Generation forced = td::generate(model, fast, letters, {.append_forced = true});
    CHECK(forced.tokens == asked.tokens);
    CHECK(asked.model_calls == 10);
    CHECK(forced.model_calls == 4);
    CHECK(position_of(fast) == 10);
    CHECK(td::is_finished(fast));
  }
}

TEST_CASE("forced tokens obey the limit, stop strings and other stages' bans") {
  const td::Vocabulary letters{{"", "a", "b", "ab", "c"}, {0}};
  const support::ToyModel model{5};
  const auto run = [&](Stages stages, td::GenerateOptions options) {
    stages.emplace_back(regex_mask("abccc", letters));
    td::AnySampler sampler = sampler_of(stages);
    options.append_forced = true;
    return td::generate(model, sampler, letters, options).tokens;
  };
  CHECK(run({}, {.max_tokens = 2}) == Tokens{3, 4});
  CHECK(run({}, {.stop_strings = {"cc"}}) == Tokens{3, 4, 4});
  CHECK(run({td::BannedTokens{Tokens{3}}}, {}) == Tokens{1, 2, 4, 4, 4});
}

TEST_CASE("forcing a token uses one uniform number, unless a stage bans it") {
  const td::Vocabulary letters{{"", "a", "b"}, {0}};
  td::AnySampler sampler = sampler_of({regex_mask("ab", letters), td::Mirostat1{3}});
  check_failure(td::try_force(sampler, 2), td::ErrorCode::forbidden_token, "token 2");
  CHECK_THROWS_AS(td::force(sampler, 2), td::Error);
  CHECK(position_of(sampler) == 0);
  td::force(sampler, 1);
  CHECK(position_of(sampler) == 1);
  CHECK(td::forced_tokens(sampler) == Tokens{2});
}

TEST_CASE("a guidance row may be padded as the model's own is") {
  const Row row(9, 0);
  Row unconditional = row;
  unconditional[3] = -5;
  unconditional[8] = std::nanf("");
  const auto model = [&](std::span<const td::Token> /*tokens*/, td::StepInputs& inputs) {
    inputs.guidance = unconditional;
    return td::Logits{row};
  };
  td::AnySampler sampler = sampler_of({td::Guidance{2}, td::Greedy{}});
  CHECK(td::generate(model, sampler, words(), {.max_tokens = 2}).text == "abab");
}

TEST_CASE("a model may set step inputs, or fail") {
  const Row row(7, 0);
  const std::vector<std::uint32_t> only_ab{1U << 3U};
  const auto model = [&](std::span<const td::Token> tokens,
                         td::StepInputs& inputs) -> td::Result<td::Logits> {
    if (tokens.size() == 2) return td::Error{td::ErrorCode::bad_input, "out of memory"};
    inputs.mask = only_ab;
    return td::Logits{row};
  };
  td::AnySampler sampler = sampler_of({td::Bitmask{}});
  check_failure(td::try_generate(model, sampler, words()), td::ErrorCode::bad_input, "memory");
  CHECK(joined({}, sampler.history().output()) == Tokens{3, 3});
}

TEST_CASE("generate refuses bad options before it calls the model") {
  td::AnySampler sampler = sampler_of({});
  const auto attempt = [&](const td::GenerateOptions& options) {
    return td::try_generate(Script{{2, 0}}, sampler, words(), options);
  };
  constexpr auto bad = td::ErrorCode::bad_parameter;
  check_failure(attempt({.max_tokens = -1}), bad, "max_tokens");
  check_failure(attempt({.stop_ids = {7}}), bad, "stop id is 7");
  check_failure(attempt({.stop_strings = {""}}), bad, "empty");
  check_failure(attempt({.append_forced = true, .logprobs = td::Logprobs{}}), bad, "logprobs");
  CHECK(sampler.history().size() == 0);
  sampler.limit({.history = 1});
  sampler.prompt({2, 2});
  check_failure(attempt({}), td::ErrorCode::limit_exceeded, "Limits::history");
}
