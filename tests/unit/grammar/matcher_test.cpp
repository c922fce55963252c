#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <thread>

#include "support/grammars.hpp"
#include "tokendraw/tokendraw.hpp"

namespace grammar_test {
namespace {

const std::vector<std::string> json_words{"{", "}", "[", "]", "\"",    ":",
                                          ",", "a", "1", " ", "\u00e9"};

/// A walk that never stops, as the sizes of its masks and its tokens.
Tokens seeded_walk(unsigned seed, td::Matcher matcher, int steps) {
  Dice dice{seed};
  Tokens record;
  for (int step = 0; step < steps; ++step) {
    Tokens legal = allowed(matcher);
    record.push_back(static_cast<td::Token>(legal.size()));
    std::erase(legal, stop_id);
    if (legal.empty()) {
      matcher.reset();
      continue;
    }
    record.push_back(std::max(dice.pick(legal), dice.pick(legal)));
    matcher.accept(record.back());
  }
  return record;
}

auto sampler_for(const td::Matcher& matcher, td::Limits limits = {}) {
  td::Sampler sampler{td::Pipeline{td::GrammarMask{matcher}}, td::Philox{7}};
  sampler.limit(limits);
  return sampler;
}

}  // namespace

TEST_CASE("bad calls change nothing") {
  td::Matcher matcher{td::Grammar::regex("ab?"), byte_vocabulary()};
  REQUIRE(matcher.accept('a'));
  CHECK((!matcher.accept('a') && !matcher.accept(-1) && !matcher.accept(257)));
  CHECK(fails(matcher.try_rollback(2), td::ErrorCode::bad_rollback, "1 can be undone"));
  CHECK(fails(matcher.try_rollback(-1), td::ErrorCode::bad_rollback));
  CHECK(fails(matcher.try_limit_rollback(-1), td::ErrorCode::bad_parameter));
  std::vector<std::uint32_t> words(8);
  CHECK(fails(matcher.try_fill_mask(words), td::ErrorCode::bad_input, "needs 9"));
  CHECK(allowed(matcher) == Tokens{'b', stop_id});
  matcher.reset();
  CHECK(allowed(matcher) == Tokens{'a'});
}

TEST_CASE("try_advance tests true only for a token that it took") {
  td::Matcher matcher{td::Grammar::regex("ab"), byte_vocabulary()};
  CHECK(fails(matcher.try_advance('b'), td::ErrorCode::forbidden_token, "token 98"));
  CHECK_THROWS_AS(matcher.advance(stop_id), td::Error);
  CHECK(matcher.try_advance('a'));
  matcher.advance('b');
  CHECK(allowed(matcher) == Tokens{stop_id});
}

TEST_CASE("a restored matcher goes on, and rolls back, as the saved one does") {
  const td::Vocabulary vocabulary = byte_vocabulary({"1,1"});
  const td::Phases phases{.reasoning = td::Reasoning{}};
  const std::string text = "<think>hm</think>[" + times("1,", 200);
  for (const td::Grammar& grammar :
       {td::Grammar::regex(R"(\[(1,)*1\])"), td::Grammar::json_schema(R"({"type":"array"})")}) {
    // With a depth of 4, most of the text is forgotten, and the parser's own state is saved.
    for (const td::Count depth : {td::Count{4}, td::unlimited}) {
      const td::Matcher fresh{grammar, vocabulary, phases, td::FinishWithin{std::ssize(text) + 3}};
      td::Matcher saved = fresh;
      saved.limit_rollback(depth);
      REQUIRE(feed(saved, text));
      td::Matcher restored = fresh;
      restored.restore(saved.save());
      CHECK(restored.save() == saved.save());
      CHECK(seeded_walk(1, restored, 3) == seeded_walk(1, saved, 3));
      CHECK(restored.min_tokens() == 2);
      restored.rollback(4);
      saved.rollback(4);
      CHECK(allowed(restored) == allowed(saved));
      CHECK(restored.try_rollback(1).has_value() == (depth == td::unlimited));
    }
  }
}

TEST_CASE("a matcher refuses a state that is not its own, and stays where it was") {
  constexpr td::ErrorCode bad_state = td::ErrorCode::bad_state;
  td::Matcher matcher{td::Grammar::regex("abc"), byte_vocabulary()};
  std::vector<std::byte> saved = matcher.save();
  matcher.advance('a');
  const td::Matcher other{td::Grammar::regex("abd"), byte_vocabulary()};
  CHECK(fails(matcher.try_restore(other.save()), bad_state, "this grammar"));
  CHECK(fails(matcher.try_restore(sampler_for(matcher).save()), bad_state, "from a matcher"));
  CHECK(fails(sampler_for(matcher).try_restore(saved), bad_state, "another pipeline"));
  CHECK(fails(matcher.try_restore({}), bad_state, "not a saved matcher"));
  saved.pop_back();
  CHECK(fails(matcher.try_restore(saved), bad_state, "damaged"));
  CHECK(allowed(matcher) == Tokens{'b'});
}

TEST_CASE("a vocabulary that lacks a byte gives a named error, not an empty mask") {
  const td::Vocabulary vocabulary{{"a", ""}, {1}};
  td::Matcher matcher{td::Grammar::regex("ab"), vocabulary};
  REQUIRE(matcher.accept(0));
  std::vector<std::uint32_t> words(1);
  CHECK(fails(matcher.try_fill_mask(words), td::ErrorCode::no_candidates, "no token"));
  CHECK(fails(matcher.try_min_tokens(), td::ErrorCode::unsatisfiable, "cannot spell"));
}

TEST_CASE("forced tokens leave out a tail that could merge with what follows") {
  const td::Vocabulary vocabulary = byte_vocabulary({"{\"", "name", "\":", "\":\""});
  td::Matcher matcher{td::Grammar::regex(R"(\{"name":("a"|1)\}(xy)?)"), vocabulary};
  CHECK(matcher.forced_bytes() == "{\"name\":");
  CHECK(matcher.forced_tokens() == Tokens{257, 258});
  CHECK(allowed(matcher) == Tokens{'{', 257});
  REQUIRE(feed(matcher, "{\"name\":1"));
  CHECK(matcher.forced_bytes() == "}");
  CHECK(td::Matcher{td::Grammar::choice({"\u00e9", "\u00ea"}), vocabulary}.forced_bytes() ==
        "\xC3");
}

TEST_CASE("counts past the longest token are exact at both ends") {
  const td::Vocabulary vocabulary = byte_vocabulary({"aa", "aaaa", "ab", "aab"});
  for (const td::Grammar& grammar :
       {td::Grammar::regex("a{50,60}b"),
        td::Grammar::gbnf("root ::= [a]{50,60} end\nend ::= \"b\" | \"b\" end \"c\"")}) {
    td::Matcher matcher{grammar, vocabulary};
    for (int count = 0; count <= 60; ++count) {
      CAPTURE(count);
      REQUIRE(allowed(matcher) == acceptable(matcher));
      REQUIRE(allows(matcher, 258) == (count <= 56));
      REQUIRE(allows(matcher, 260) == (count >= 48 && count <= 58));
      REQUIRE(matcher.accept('a') == (count < 60));
    }
  }
}

TEST_CASE("100,000 labels", "[heavy]") {
  std::vector<std::string> labels(100'000);
  for (std::size_t at = 0; at < labels.size(); ++at) labels[at] = "item " + std::to_string(7 * at);
  const td::Grammar grammar = td::Grammar::choice(labels);
  CHECK((matches(grammar, "item 699993") && matches(grammar, "item 0")));
  CHECK((!matches(grammar, "item 699994") && !matches(grammar, "item 700000")));
}

TEST_CASE("rollback reaches states that were dropped with the cache") {
  Dice dice{8};
  const td::Vocabulary vocabulary = random_vocabulary(dice, 60, {"a", "b"});
  td::Matcher matcher{td::Grammar::regex("[ab]*a[ab]{12}", {.cache_bytes = 0}), vocabulary};
  std::string text;
  while (text.size() < 3000) REQUIRE(matcher.accept((text += dice.one_in(2) ? 'a' : 'b').back()));
  for (; text.size() > 100; text.resize(text.size() - 37)) {
    REQUIRE(allows(matcher, stop_id) == (text[text.size() - 13] == 'a'));
    REQUIRE(matcher.accept('b'));
    REQUIRE(matcher.is_complete() == (text[text.size() - 12] == 'a'));
    matcher.rollback(38);
  }
}

TEST_CASE("a bounded rollback depth is kept to the token") {
  td::Matcher matcher{td::Grammar::regex("a{1000}"), byte_vocabulary(), {.triggers = {"!"}}};
  matcher.limit_rollback(5);
  REQUIRE(feed(matcher, times("x", 600) + "!" + times("a", 1000)));
  CHECK(fails(matcher.try_rollback(6), td::ErrorCode::bad_rollback));
  matcher.rollback(5);
  CHECK(fails(matcher.try_rollback(1), td::ErrorCode::bad_rollback));
  CHECK(matcher.forced_bytes() == "aaaaa");
}

TEST_CASE("matchers on many threads share a grammar and a vocabulary", "[threads]") {
  for (const td::Count cache_bytes : {0, 1 << 20}) {
    const auto make_vocabulary = [] {
      Dice dice{9};
      return random_vocabulary(dice, 200, json_words);
    };
    const td::Vocabulary vocabulary = make_vocabulary();
    const td::Grammar grammar = td::Grammar::gbnf(json_gbnf, {.cache_bytes = cache_bytes});
    const auto walk = [](unsigned seed, const td::Grammar& rules, const td::Vocabulary& tokens) {
      const td::Phases phases{.reasoning = td::Reasoning{.max_tokens = 2}};
      return seed % 2 == 0 ? seeded_walk(seed, {rules, tokens}, 150)
                           : seeded_walk(seed, {rules, tokens, phases, td::FinishWithin{20}}, 30);
    };
    std::vector<Tokens> walks(6);
    std::vector<std::thread> threads;
    threads.reserve(walks.size());
    for (unsigned seed = 0; seed < walks.size(); ++seed) {
      threads.emplace_back([&, seed] { walks[seed] = walk(seed, grammar, vocabulary); });
    }
    for (std::thread& thread : threads) thread.join();
    for (unsigned seed = 0; seed < walks.size(); ++seed) {
      CHECK(walks[seed] == walk(seed, td::Grammar::gbnf(json_gbnf), make_vocabulary()));
    }
  }
}

TEST_CASE("matchers on many threads share a composed grammar", "[threads]") {
  const auto make_grammar = [] {
    const td::Grammar item = td::Grammar::one_of({td::Grammar::json(), td::Grammar::regex("a+")});
    return td::Grammar::repeat(td::Grammar::sequence({td::Grammar::text({.max_tokens = 2}), item}),
                               2, 3);
  };
  Dice dice{9};
  const td::Vocabulary vocabulary = random_vocabulary(dice, 100, json_words);
  const auto walk = [&](unsigned seed, const td::Grammar& grammar) {
    const td::MatcherOptions options{.budget = td::FinishWithin{10},
                                     .stop_ids = Tokens{stop_id, 357}};
    return seeded_walk(seed, {grammar, vocabulary, options}, 10);
  };
  const td::Grammar shared = make_grammar();
  std::vector<Tokens> walks(4);
  std::vector<std::thread> threads;
  threads.reserve(walks.size());
  for (unsigned seed = 0; seed < walks.size(); ++seed)
    threads.emplace_back([&, seed] { walks[seed] = walk(seed, shared); });
  for (std::thread& thread : threads) thread.join();
  for (unsigned seed = 0; seed < walks.size(); ++seed)
    CHECK(walks[seed] == walk(seed, make_grammar()));
}

TEST_CASE("GrammarMask conditions the distribution, before any cut") {
  const td::Vocabulary vocabulary{{"x", "a", "b", "ab", ""}, {4}};
  const td::Matcher matcher{td::Grammar::regex("ab?"), vocabulary};
  const std::vector<float> logits{9, 0, 8, std::log(3.0F), 7};
  td::Sampler sampler{td::Pipeline{td::TopK{2}, td::GrammarMask{matcher}}, td::Philox{1}};
  const auto kept = sampler.distribution(logits);
  REQUIRE(kept.size() == 2);
  CHECK((kept[0].id == 1 && std::abs(kept[0].probability - 0.25) < 1e-6 && kept[1].id == 3));

  sampler.prompt({0, 0});
  CHECK(fails(sampler.try_accept(2), td::ErrorCode::forbidden_token));
  sampler.accept(3);
  CHECK(sampler.sample(logits) == 4);
  sampler.rollback(2);
  CHECK(sampler.distribution(logits).size() == 2);
  sampler.accept(3);
  sampler.reset();
  CHECK(sampler.distribution(logits).size() == 2);
}

TEST_CASE("GrammarMask tells a loop what is forced, and when only a stop id is left") {
  td::GrammarMask stage{{td::Grammar::regex("ab+"), byte_vocabulary(), td::FinishWithin{3}}};
  CHECK(stage.forced_tokens() == Tokens{'a', 'b'});
  for (const td::Token token : Tokens{'a', 'b', 'b'}) {
    CHECK_FALSE(stage.is_finished());
    stage.accept(token);
  }
  CHECK(stage.is_finished());
}

TEST_CASE("a saved sampler goes on as the original, with or without forgotten tokens") {
  Dice dice{10};
  const td::Vocabulary vocabulary = random_vocabulary(dice, 60, json_words);
  std::vector<float> logits(static_cast<std::size_t>(vocabulary.size()));
  logits['}'] = logits['e'] = -30;
  const std::string text = "root ::= (\"{\" root \"}\" | [a\u00e9]{1,9} \",\")*";
  const td::Phases phases{.reasoning =
                              td::Reasoning{.end = "e", .already_open = true, .max_tokens = 300}};
  for (const td::Count depth : {td::unlimited, td::Count{3}}) {
    for (const int steps : {0, 290, 600}) {
      CAPTURE(depth, steps);
      const auto make = [&] {
        return sampler_for({td::Grammar::gbnf(text), vocabulary, phases, td::FinishWithin{650}},
                           {.rollback_depth = depth});
      };
      auto original = make();
      for (int step = 0; step < steps; ++step) original.sample(logits);
      auto twin = make();
      twin.restore(original.save());
      original.rollback(std::min(steps, 3));
      twin.rollback(std::min(steps, 3));
      for (int step = 0; step < 60; ++step) REQUIRE(twin.sample(logits) == original.sample(logits));
    }
  }
  const auto saved = sampler_for({td::Grammar::regex("a+"), vocabulary}).save();
  CHECK(fails(sampler_for({td::Grammar::regex("b+"), vocabulary}).try_restore(saved),
              td::ErrorCode::bad_state));
  CHECK(fails(sampler_for({td::Grammar::regex("a+"), byte_vocabulary()}).try_restore(saved),
              td::ErrorCode::bad_state));
}

}  // namespace grammar_test
