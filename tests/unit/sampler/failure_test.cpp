// Fails each allocation of each call in turn. The judge is a sampler that never met a failure.

#include <catch2/catch_test_macros.hpp>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "support/allocations.hpp"
#include "support/rows.hpp"
#include "tokendraw/grammar.hpp"
#include "tokendraw/tokendraw.hpp"

namespace sampler_failure {

namespace td = tokendraw;
using support::fails_at_allocation;
using Tokens = std::vector<td::Token>;

constexpr td::Token stop_id = 26;

td::Vocabulary letters() {
  std::vector<std::string> tokens;
  for (char letter = 'a'; letter <= 'z'; ++letter) tokens.emplace_back(1, letter);
  tokens.insert(tokens.end(), {"", "ab", "ba", "\""});
  return {tokens, {stop_id}};
}

const std::vector<float>& logits() {
  static const std::vector<float> row = support::zipf_row(30, support::flat, 7);
  return row;
}

/// A user's stage that allocates in each member that may. It bans the token before the last.
struct Diary {
  void mask(td::Candidates& candidates) const {
    if (output.size() > 1) candidates.avoid({&output.end()[-2], 1});
  }
  void accept(td::Token token) {
    Tokens longer = output;
    longer.push_back(token);
    output.swap(longer);
  }
  void rollback(td::Count count) { output.resize(output.size() - static_cast<std::size_t>(count)); }
  void reset() { output.clear(); }
  void rebuild(const td::History& history) {
    const Tokens scratch(static_cast<std::size_t>(history.size()) + 1);
    seen = std::ssize(scratch);
  }
  void save(td::StateWriter& out) const { out.write_tokens(output); }
  void restore(td::StateReader& in) { output = in.read_tokens(); }

  Tokens output;
  td::Count seen = 0;
};

auto stages_with_state() {
  return td::Pipeline{td::RepetitionPenalty{1.3, 5},
                      td::FrequencyPenalty{0.2},
                      td::PresencePenalty{0.1, 3, td::Prompt::included},
                      td::Dry{{.allowed_length = 1, .window = 9, .breakers = {{4}, {5, 6}}}},
                      td::NoRepeatNgram{3, 9},
                      td::Xtc{0.3, 0.2, 5},
                      td::Mirostat1{6},
                      td::Mirostat2{6},
                      td::AdaptiveP{0.3}};
}

td::GrammarMask mask_of(const td::Grammar& grammar) {
  return td::GrammarMask{td::Matcher{grammar, letters()}};
}

/// What a call gives besides its effect on the sampler.
struct Outcome {
  td::Token token = -1;
  td::Logprobs logprobs{.top = 3};
};

template <class Sampler>
std::vector<std::function<void(Sampler&, Outcome&)>> life_of_a_sampler(const Sampler& older) {
  const auto sample = [](Sampler& s, Outcome& out) { out.token = s.sample(logits()); };
  const auto draw = [](Sampler& s, Outcome& out) { out.token = s.draw(logits(), out.logprobs); };
  const auto accept = [](Sampler& s, Outcome& out) { s.accept(out.token); };
  const auto score = [](Sampler& s, Outcome& out) { out.token = s.sample(logits(), out.logprobs); };
  return {
      [](Sampler& s, Outcome&) {
        s.prompt({1, 2, 1});
      },
      draw,
      [](Sampler& s, Outcome&) {
        s.prompt({3, 4, 5, 6, 7, 8, 9, 1, 2});
      },
      sample,
      score,
      draw,
      accept,
      sample,
      sample,
      [](Sampler& s, Outcome&) { s.rollback(2); },
      sample,
      [bytes = older.save()](Sampler& s, Outcome&) { s.restore(bytes); },
      [](Sampler& s, Outcome&) { s.rollback(1); },
      score,
      [](Sampler& s, Outcome&) { s.reserve(30, 8); },
      [](Sampler& s, Outcome&) { s.reset(); },
      sample,
      [](Sampler& s, Outcome& out) { out.token = s.explain(logits()).stages.back().kept[0].id; },
      [](Sampler& s, Outcome&) { s.restore(s.save()); },
      [&older](Sampler& s, Outcome&) { s = older; },
      sample};
}

/// The state without the generator, for one that keeps a number aside where it cannot step back.
template <class Sampler>
std::vector<std::byte> state_of(const Sampler& sampler, bool with_generator) {
  if (with_generator) return sampler.save();
  td::StateWriter out;
  parts_of(sampler).chain.save(out).value();
  return out.bytes();
}

/// Each failure meets a sampler built anew, as one that has been tried keeps the memory it got.
template <class Make>
void check_every_failure(const Make& make, bool with_generator = true) {
  auto older = make();
  for (int step = 0; step < 3; ++step) older.sample(logits());
  const auto calls = life_of_a_sampler(older);
  auto judge = make();
  Outcome wanted;
  std::size_t failures = 0;
  for (std::size_t at = 0; at < calls.size(); ++at) {
    const std::vector<std::byte> before = state_of(judge, with_generator);
    const Outcome outcome_before = wanted;
    calls[at](judge, wanted);
    const std::vector<std::byte> after = judge.save();
    const td::Token next = decltype(judge){judge}.sample(logits());
    for (std::size_t index = 0;; ++index, ++failures) {
      CAPTURE(at, index);
      auto sampler = make();
      Outcome out;
      for (std::size_t earlier = 0; earlier < at; ++earlier) calls[earlier](sampler, out);
      if (!fails_at_allocation(index, [&] { calls[at](sampler, out); })) break;
      REQUIRE(state_of(sampler, with_generator) == before);
      REQUIRE(out.logprobs.chosen == outcome_before.logprobs.chosen);
      calls[at](sampler, out);
      REQUIRE(out.token == wanted.token);
      REQUIRE(out.logprobs.chosen == wanted.logprobs.chosen);
      REQUIRE(sampler.save() == after);
      REQUIRE(sampler.sample(logits()) == next);
    }
  }
  CHECK(failures > calls.size());
}

TEST_CASE("A failed allocation leaves a sampler with every stateful stage as it was") {
  check_every_failure([] { return td::Sampler{stages_with_state(), td::Philox{1}}; });
}

TEST_CASE("A failed allocation leaves a sampler with limits and users' stages as it was") {
  check_every_failure([] {
    const std::vector<td::AnyStage> stages{Diary{}, td::RepetitionPenalty{1.3, 2}, td::Mirostat2{6},
                                           Diary{}};
    td::AnySampler sampler{stages, td::Philox{2}};
    sampler.limit({.rollback_depth = 2, .history = 2});
    return sampler;
  });
}

TEST_CASE("A failed allocation loses no number of a generator that cannot step back") {
  check_every_failure([] { return td::Sampler{td::AdaptiveP{0.3}, std::minstd_rand{3}}; }, false);
}

TEST_CASE("Building, copying and forking a sampler can be tried again after a failed allocation") {
  const td::Vocabulary vocabulary = letters();
  const td::Matcher matcher{td::Grammar::regex("[a-z]{30}"), vocabulary};
  const auto build = [&] {
    td::AnySampler sampler{
        td::Pipeline{td::GrammarMask{matcher}, td::LogitBias{{{3, 1.0}, {1, 0.5}}},
                     td::BannedSequences{{{1, 2}, {7}}}, td::SequenceBias{{{{3, 4}, 2.0}}},
                     td::AllowedTokens{{0, 1, 2, 3, 4, 7, 9}}, td::MinLength{3, vocabulary},
                     td::Dry{{.breakers = td::dry_breakers(vocabulary, {"ab", "\""})}},
                     td::Mirostat2{6}},
        td::Philox{6}};
    sampler.prompt({1, 2, 3});
    return td::fork_samples(sampler, 2).back();
  };
  const td::Token wanted = build().sample(logits());
  std::size_t index = 0;
  for (; fails_at_allocation(index, build); ++index) REQUIRE(build().sample(logits()) == wanted);
  CHECK(index > 0);
}

TEST_CASE("After a failed allocation in a batch, each sampler has its token or is as it was") {
  const td::Sampler first{stages_with_state(), td::Philox{7}};
  std::vector<float> rows = logits();
  rows.insert(rows.end(), logits().begin(), logits().end());
  const auto in_order = [](td::Count count, const td::RowTask& task) {
    for (td::Count row = 0; row < count; ++row) task(row);
  };
  std::size_t index = 0;
  for (bool has_failed = true; has_failed; ++index) {
    auto samplers = td::fork_samples(first, 2);
    auto judges = samplers;
    std::vector<td::Result<td::Token>> tokens;
    has_failed = fails_at_allocation(index, [&] {
      td::sample_batch(samplers, {rows, 30}, tokens, in_order);
    });
    for (std::size_t row = 0; row < 2; ++row) {
      if (row < tokens.size() && tokens[row]) REQUIRE(*tokens[row] == judges[row].sample(logits()));
      REQUIRE(samplers[row].save() == judges[row].save());
    }
  }
  CHECK(index > 2);
}

TEST_CASE("A rollback allocates nothing, in a restored sampler too") {
  td::Sampler sampler{td::RepetitionPenalty{1.1, 8}, td::Philox{8}};
  for (td::Token token = 0; token < 40; ++token) sampler.accept(token < 20 ? token : 0);
  sampler.restore(sampler.save());
  sampler.draw(logits());
  CHECK(support::bytes_allocated_by([&] { sampler.rollback(25); }) == 0);
}

TEST_CASE("A restored or assigned sampler keeps the room that it reserved") {
  td::Sampler sampler{stages_with_state(), td::Philox{9}};
  const auto start = sampler;
  sampler.reserve(30, 50);
  const auto steps = [&] {
    for (int step = 0; step < 40; ++step) sampler.sample(logits());
  };
  sampler.restore(start.save());
  CHECK(support::bytes_allocated_by(steps) == 0);
  sampler = start;
  CHECK(support::bytes_allocated_by(steps) == 0);
}

TEST_CASE("try_accept returns a grammar's work limit as itself") {
  const td::Vocabulary vocabulary{{"a", std::string(60, 'a'), "b", ""}, {3}};
  for (const td::Count cache_bytes : {0, 1 << 10, 64 << 20}) {
    const td::Grammar grammar = td::Grammar::gbnf("root ::= s\ns ::= s s s | s s | \"a\"",
                                                  {.work = 2000, .cache_bytes = cache_bytes});
    td::Sampler sampler{td::GrammarMask{td::Matcher{grammar, vocabulary}}, td::Philox{1}};
    const std::vector<std::byte> before = sampler.save();
    const td::Status costly = sampler.try_accept(1);
    REQUIRE_FALSE(costly);
    CHECK(costly.error().code() == td::ErrorCode::limit_exceeded);
    CHECK(sampler.save() == before);
    CHECK(sampler.try_accept(2).error().code() == td::ErrorCode::forbidden_token);
    CHECK(sampler.try_accept(0));
  }
}

TEST_CASE("A token that a later stage forbids is taken back from a grammar") {
  td::Sampler sampler{
      td::Pipeline{mask_of(td::Grammar::regex("ab|cd")), mask_of(td::Grammar::regex("c."))},
      td::Philox{1}};
  sampler.limit({.rollback_depth = 0});
  CHECK(sampler.try_accept(0).error().code() == td::ErrorCode::forbidden_token);
  CHECK(sampler.try_accept(2));
  CHECK(sampler.try_accept(3));
}

TEST_CASE("Copies of a stage share its tables") {
  Tokens ids;
  std::vector<td::TokenBias> biases;
  std::vector<Tokens> sequences;
  std::vector<td::BiasedSequence> biased;
  for (td::Token id = 0; id < 10'000; ++id) {
    ids.push_back(id * 10);
    biases.push_back({id, 1});
    sequences.push_back({id, id});
    biased.push_back({{id, id}, 1});
  }
  for (const td::AnyStage& stage : std::vector<td::AnyStage>{
           td::LogitBias{biases}, td::BannedSequences{sequences}, td::SequenceBias{biased},
           td::Dry{{.breakers = sequences}}, td::AllowedTokens{ids}, td::BannedTokens{ids},
           td::BannedFirstTokens{ids}, td::ForcedTokens{1, ids}, td::MinLength{1, ids},
           td::StopBoost{1, 1.1, ids}}) {
    const td::AnySampler sampler{stage, td::Philox{1}};
    CHECK(support::bytes_allocated_by([&] { static_cast<void>(sampler.fork(1)); }) < 1000);
  }
}

}  // namespace sampler_failure
