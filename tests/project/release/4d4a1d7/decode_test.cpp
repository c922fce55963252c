// Generation, beams, speculation and stops.

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <tokendraw/decode.hpp>
#include <tokendraw/decode/loop_detector.hpp>
#include <tokendraw/grammar.hpp>
#include <tokendraw/text/stop_scanner.hpp>

#include "checks.hpp"

namespace pinned::decoding {

using Context = std::span<const td::Token>;

/// A model that writes the text, then the end of the text for ever.
inline auto reciting(std::string_view text) {
  return [tokens = encode(text)](Context context) {
    return certain(context.size() < tokens.size() ? tokens[context.size()] : end_of_text);
  };
}

inline td::Generation recite(std::string_view text, const td::GenerateOptions& options) {
  td::AnySampler sampler = sampler_with(td::Greedy{});
  return td::generate(reciting(text), sampler, vocabulary(), options);
}

TEST_CASE("4d4a1d7: why a generation stops") {
  td::AnySampler sampler = sampler_with(td::Greedy{});
  const td::Generation whole = td::generate(reciting("xy"), sampler, vocabulary());
  CHECK(whole.tokens == encode("xy<eos>"));
  CHECK(whole.text == "xy");
  CHECK(whole.reason == td::StopReason::stop_id);
  CHECK(whole.model_calls == 3);
  CHECK(td::to_string(whole.reason) == "stop_id");

  CHECK(recite("xy", {.max_tokens = 5, .ignore_eos = true}).reason == td::StopReason::length);
  CHECK(recite("xyz", {.stop_ids = encode("y")}).tokens == encode("xy"));
  CHECK(recite("xyz!", {.stop_strings = {"yz"}, .stop_text = td::StopText::kept}).text == "xyz");
  const td::Generation stopped = recite("xyz!", {.stop_strings = {"q", "yz"}});
  CHECK(stopped.text == "x");
  CHECK(stopped.reason == td::StopReason::stop_string);
  CHECK(stopped.stop_string == 1);
  const td::LoopOptions loop{.max_period = 2, .repeats = 3, .min_tokens = 4};
  CHECK(recite("xyxyxyxy", {.stop_on_loop = loop}).reason == td::StopReason::loop);
  CHECK(recite("x", {.logprobs = td::Logprobs{.top = 3}}).logprobs.at(1).alternatives.size() == 3);
}

TEST_CASE("4d4a1d7: models and receivers of each form") {
  std::string streamed;
  const auto collect = [&](std::string_view text) { streamed += text; };
  const auto cancel = [](std::string_view /*text*/) { return false; };
  const Row flat(spellings().size());
  const auto guided = [&](Context context, td::StepInputs& inputs) {
    inputs.guidance = flat;
    return td::Result<Row>{reciting("hi")(context)};
  };
  static_assert(td::Model<decltype(guided)> && td::TextReceiver<decltype(cancel)>);

  td::AnySampler sampler = sampler_with(td::Guidance{2});
  CHECK(code_of(td::try_generate(reciting("x"), sampler, vocabulary())) ==
        td::ErrorCode::bad_input);
  CHECK(td::generate(guided, sampler, vocabulary(), {}, collect).text == "hi");
  CHECK(streamed == "hi");
  sampler.reset();
  CHECK(td::try_generate(guided, sampler, vocabulary(), {}, cancel).value().reason ==
        td::StopReason::cancelled);
}

TEST_CASE("4d4a1d7: forced text") {
  const td::GrammarMask mask{td::Matcher{td::Grammar::regex("wxy[01]"), vocabulary()}};
  td::AnySampler sampler = sampler_with(mask);
  CHECK(td::forced_tokens(sampler) == encode("wxy"));
  const td::Generation made =
      td::generate(reciting("wxy1"), sampler, vocabulary(), {.append_forced = true});
  CHECK(made.text == "wxy1");
  CHECK(made.reason == td::StopReason::grammar);
  CHECK(made.model_calls == 1);
  CHECK(td::is_finished(sampler));

  sampler = sampler_with(mask);
  CHECK_FALSE(td::try_force(sampler, token_of("x")).has_value());
  td::force(sampler, token_of("w"));
  CHECK(sampler.generator().philox()->position() == 1);
}

TEST_CASE("4d4a1d7: beams") {
  using Search = td::BeamSearch<td::Bitmask>;
  static_assert(td::LogitRows<std::vector<Row>>);
  const td::BeamOptions options{.width = 2,
                                .max_tokens = 2,
                                .length_penalty = 0,
                                .stop_ids = {3},
                                .early_stopping = td::EarlyStopping::never,
                                .n_best = 2};
  CHECK(Search::check({}, options, td::default_kernels()).has_value());
  CHECK(code_of(Search::check({}, {.width = 0})) == td::ErrorCode::bad_parameter);

  td::BeamSearch search{td::Bitmask{}, options};
  search.prompt({0});
  search.prompt(Tokens{0});
  CHECK(search.try_prompt(Tokens{0}).has_value());
  CHECK(search.step({tenths}) == std::vector<td::BeamLink>{{.parent = 0, .token = 1}, {0, 2}});
  CHECK(search.live() == 2);
  CHECK(code_of(search.try_step({tenths})) == td::ErrorCode::bad_input);
  const std::array<td::StepInputs, 2> inputs{};
  CHECK(search.try_step(std::vector{tenths, tenths}, inputs).value().empty());
  CHECK(search.done());
  const std::vector<td::BeamResult> results = search.results();
  REQUIRE(results.size() == 2);
  CHECK(results[0].tokens == Tokens{3});
  CHECK(results[0].reason == td::StopReason::stop_id);
  CHECK(is_close(results[0].score, std::log(0.3)));
  CHECK(results[1].tokens == Tokens{1, 1});
  CHECK(is_close(results[1].logprob, std::log(0.16)));

  const td::BeamOptions hasty{
      .width = 1, .stop_ids = {1}, .early_stopping = td::EarlyStopping::when_full};
  Search narrow_search{{}, hasty, td::default_kernels()};
  CHECK(narrow_search.step(std::vector(1, tenths), std::span{inputs}.first(1)).empty());
}

TEST_CASE("4d4a1d7: speculation") {
  using Sparse = std::vector<td::TokenProbability>;
  static_assert(td::DraftDistribution<Sparse> && td::DraftDistributions<std::vector<Row>>);
  const Tokens draft{1, 0};
  const std::vector rows{tenths, tenths, tenths};
  const std::vector<Row> dense{{0, 1, 0, 0}, {1, 0, 0, 0}};
  const std::vector<Sparse> sparse{{{.id = 1, .probability = 1}}, {{0, 1}}};
  td::AnySampler sampler = sampler_with(td::Greedy{});
  const td::Verdict verdict = td::verify(sampler, draft, rows);
  CHECK(verdict.tokens == Tokens{1, 1});
  CHECK(verdict.accepted == 1);
  CHECK(td::try_verify(sampler, draft, rows).value().accepted == 1);
  CHECK(td::verify(sampler, draft, dense, rows).tokens == Tokens{1, 1});
  CHECK(td::try_verify(sampler, draft, sparse, rows).value().tokens == Tokens{1, 1});

  const std::array<td::StepInputs, 3> inputs{};
  td::VerifyOptions options{.acceptance = td::Acceptance::matching,
                            .stop_ids = {1},
                            .logprobs = td::Logprobs{},
                            .inputs = inputs};
  CHECK(is_close(td::verify(sampler, draft, rows, options).logprobs.at(0).chosen, std::log(0.4)));
  CHECK(td::try_verify(sampler, draft, rows, options).value().tokens == Tokens{1});
  options.acceptance = td::Acceptance::rejection;
  CHECK(td::verify(sampler, draft, sparse, rows, options).tokens == Tokens{1});
  CHECK(td::try_verify(sampler, draft, dense, rows, options).value().tokens == Tokens{1});
}

TEST_CASE("4d4a1d7: stop strings and loops, without a sampler") {
  CHECK(td::StopScanner::check({"yz"}, td::StopText::dropped).has_value());
  CHECK_FALSE(td::StopScanner::check({""}).has_value());
  CHECK(td::StopScanner{}.push("x\xC3") == "x");
  CHECK(td::StopScanner{{"yz"}, td::StopText::kept}.push("xyz!") == "xyz");
  td::StopScanner scanner{std::vector<std::string>{"yz"}};
  CHECK(scanner.push("xy") == "x");
  CHECK(scanner.push("z").empty());
  CHECK(scanner.stopped());
  CHECK(scanner.match() == 0);
  scanner.reset();
  CHECK(scanner.push("y").empty());
  CHECK(scanner.flush() == "y");

  CHECK_FALSE(td::LoopDetector::check({.repeats = 1}).has_value());
  CHECK_FALSE(td::LoopDetector{}.push(1));
  td::LoopDetector detector{{.repeats = 2, .min_tokens = 4}};
  for (const td::Token token : {1, 2, 1}) CHECK_FALSE(detector.push(token));
  CHECK(detector.push(2));
  CHECK(detector.period() == 2);
  detector.reset();
  CHECK(detector.period() == 0);
}

}  // namespace pinned::decoding
