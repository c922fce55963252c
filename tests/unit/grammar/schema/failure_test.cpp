#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/allocations.hpp"
#include "support/matcher_walk.hpp"
#include "tokendraw/grammar/matcher/setup.hpp"
#include "unit/grammar/schema/helpers.hpp"

namespace schema_failure {

using grammar_test::longest_match;
using grammar_test::Tokens;
using schema_test::json;

/// Few enough tokens for a mask of one word. Each call gives one with no tables or caches yet.
td::Vocabulary tiny_vocabulary() {
  std::vector<std::string> tokens{"", "ab", "\",", "\":", "{\"", "\"}", "12", "]}"};
  for (const char byte : json("{}[]',:abcnul012.<>")) tokens.emplace_back(1, byte);
  return {tokens, {0}};
}

struct Case {
  std::function<td::Grammar()> build;
  std::string_view text;
  std::optional<td::FinishWithin> budget{};
};

std::function<td::Grammar()> schema(std::string_view text) {
  return [source = json(text)] { return td::Grammar::json_schema(source); };
}

td::Grammar tool_calls() {
  return td::Grammar::tool_calls({td::Tool{"a", "{}"}}, {.choice = td::ToolChoice::automatic,
                                                         .before = "<a>",
                                                         .name_key = "n",
                                                         .arguments_key = "a"});
}

failure_test::MatcherWalk walk_of(const Case& given, const td::Grammar& grammar,
                                  const td::Vocabulary& vocabulary) {
  return {[&] {
            return td::Matcher{grammar, vocabulary, given.budget};
          },
          longest_match(vocabulary, json(given.text))};
}

std::vector<td::Count> answers_of(const Case& given, const td::Grammar& grammar,
                                  const td::Vocabulary& vocabulary) {
  return walk_of(given, grammar, vocabulary).go_on();
}

/// A grammar never changes, so all rounds share one. A vocabulary's caches start cold in each, and
/// without `warm_tables` its tables too.
void fail_each_allocation(const Case& given, bool warm_tables = true) {
  CAPTURE(given.text);
  const td::Grammar twin = given.build();
  const std::vector<td::Count> expected = answers_of(given, twin, tiny_vocabulary());
  REQUIRE(expected.back() == 1);

  std::optional<td::Grammar> grammar;
  std::size_t index = 0;
  while (support::fails_at_allocation(index, [&] { grammar = given.build(); })) ++index;
  CHECK(index > 10);

  for (index = 0;; ++index) {
    CAPTURE(index);
    const td::Vocabulary vocabulary = tiny_vocabulary();
    if (warm_tables) static_cast<void>(td::Matcher{twin, vocabulary});
    auto walk = walk_of(given, *grammar, vocabulary);
    if (!support::fails_at_allocation(index, [&] { walk.go_on(); })) break;
    // Every other time, another matcher is the first to meet what the failure left.
    if (index % 2 == 0) REQUIRE(answers_of(given, *grammar, vocabulary) == expected);
    REQUIRE(walk.go_on() == expected);
  }
  CHECK(index > 10);
}

TEST_CASE("a failed allocation in a vocabulary's tables for JSON changes nothing") {
  fail_each_allocation({[] { return td::Grammar::json(); }, "{'a':[1]}"}, false);
}

TEST_CASE("a failed allocation under a schema changes nothing") {
  const std::vector<Case> cases{
      {schema("{'type':'string','pattern':'^[a-n]+1$','minLength':3}"), "'abc1'"},
      {schema("{'type':'number','minimum':1,'multipleOf':0.5}"), "12.0"},
      {schema("{'type':'array','uniqueItems':true,'items':{'enum':['a','b',1]}}"), "['a',1]"},
      {schema("{'anyOf':[{'required':['a']},{'const':{'b':1}}]}"), "{'b':1}"},
  };
  for (const Case& given : cases) fail_each_allocation(given);
}

TEST_CASE("a failed allocation in a tool call changes nothing") {
  fail_each_allocation({tool_calls, "b<a>{'n':'a','a':{}}"});
}

TEST_CASE("a failed allocation under a schema's budget changes nothing") {
  fail_each_allocation(
      {schema("{'type':'string','pattern':'^[a-n]+1$'}"), "'c1'", td::FinishWithin{5}});
  fail_each_allocation({schema("{'type':'array','uniqueItems':true,'items':{'enum':[1,'a']}}"),
                        "[1]", td::FinishWithin{4}});
}

TEST_CASE("a failed allocation leaves the masks that a matcher shares with its copies right") {
  const td::Vocabulary vocabulary = tiny_vocabulary();
  const td::Grammar grammar = schema("{'type':'string','pattern':'^[a-c]+1$'}")();
  Tokens expected;
  for (const char* text : {"ab", "a", "b", "c"})
    expected.push_back(longest_match(vocabulary, text)[0]);
  std::size_t index = 0;
  for (;; ++index) {
    td::Matcher matcher{grammar, vocabulary};
    REQUIRE(matcher.accept(longest_match(vocabulary, json("'"))[0]));
    const td::Matcher copy = matcher;
    if (!support::fails_at_allocation(index, [&] { grammar_test::allowed(matcher); })) break;
    REQUIRE(grammar_test::allowed(copy) == expected);
    REQUIRE(grammar_test::allowed(matcher) == expected);
  }
  CHECK(index > 3);
}

TEST_CASE("a format's automaton is made again after a failed allocation") {
  // Only the first grammar of a program that names this format makes its automaton.
  const std::function<td::Grammar()> build = schema("{'format':'json-pointer'}");
  for (std::size_t index = 0; support::fails_at_allocation(index, build);) ++index;
  schema_test::expect(build(), {"'/a~1'"}, {"'/a~2'", "'a'"});
}

TEST_CASE("a schema's parser pops and forgets without allocating, and catches up later") {
  const td::Vocabulary vocabulary = tiny_vocabulary();
  const td::Grammar grammar = td::Grammar::json();
  const Tokens text = longest_match(vocabulary, json("{'a':[['cccc',1,1,1,1],'cc"));
  const auto push = [&](td::detail::Parser& parser, td::Token token) {
    return parser.push(token, vocabulary.bytes(token)).value();
  };
  for (const bool has_budget : {false, true}) {
    CAPTURE(has_budget);
    td::MatcherOptions options;
    if (has_budget) options.budget = td::FinishWithin{500};
    const auto setup = td::detail::MatcherSetup::make(grammar, vocabulary, options).value();
    auto parser = setup->start().value();
    for (const td::Token token : text) REQUIRE(push(*parser, token));
    CHECK(support::bytes_allocated_by([&] {
            parser->pop(1);
            parser->forget(3);
            parser->forget(std::ssize(text) - 5);
          }) == 0);

    const std::string place = parser->clone()->oldest_place().value();
    CHECK(place.ends_with(json("{'a':[['',1],'")));
    std::size_t index = 0;
    for (;; ++index) {
      const auto copy = parser->clone();
      if (!support::fails_at_allocation(index, [&] { push(*copy, text.back()); })) break;
      REQUIRE(copy->oldest_place().value() == place);
      for (const td::Token token : longest_match(vocabulary, json("c']}")))
        REQUIRE(push(*copy, token));
      REQUIRE(copy->is_complete());
    }
    CHECK(index > 10);
  }
}

}  // namespace schema_failure
