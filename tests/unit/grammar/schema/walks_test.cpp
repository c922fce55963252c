#include <string>
#include <thread>
#include <vector>

#include "support/group_checker.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/tokendraw.hpp"
#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;

namespace {

/// Each takes another path through the masks.
constexpr std::string_view awkward_schemas[] = {
    "{}",
    // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): long schemas span two lines.
    "{'type':'object','properties':{'a':{'type':'integer'},'ab':{'enum':['a','é\\n',1.5]},'':{}},'"
    "required':['ab']}",
    "{'type':'object','patternProperties':{'^[ab]{1,2}$':{'type':'boolean'}},'additionalProperties'"
    ":false,'minProperties':3}",
    "{'type':'object','propertyNames':{'maxLength':1},'properties':{'é':false},'minProperties':2,'"
    "maxProperties':4}",
    "{'type':'object','patternProperties':{'^(a|b.*)$':{'const':1}},'additionalProperties':false}",
    "{'type':'object','not':{'additionalProperties':{'type':'string'},'properties':{'a':{}}}}",
    "{'type':'array','uniqueItems':true,'minItems':3,'items':{'type':'string','pattern':'^[aé\\n]{"
    "0,2}$'}}",
    "{'type':'array','uniqueItems':true,'minItems':4}",
    "{'type':'array','items':{'type':'object','required':['a','ab','b'],'maxProperties':5}}",
    "{'type':'array','uniqueItems':true,'items':{'type':'object'},'minItems':3}",
    "{'type':'array','uniqueItems':true,'items':{'type':'integer','minimum':-1,'maximum':11}}",
    "{'type':'array','uniqueItems':true,'minItems':3,'items':{'type':'object','properties':{'a':{'"
    "enum':['a','ab']},'b':{'const':[1]}},'additionalProperties':false}}",
    "{'type':'array','uniqueItems':true,'items':{'type':'array','maxItems':1,'items':{'type':'"
    "string','pattern':'^a?b?$'}}}",
    "{'type':'array','contains':{'type':'string','minLength':2},'maxContains':2,'maxItems':4}",
    "{'type':'array','items':{'type':'string','minLength':2,'maxLength':35}}",
    "{'type':'array','items':{'type':'string','pattern':'^[a-z]{2}-[a-zé0-9 "
    "]+(\\\\.[^a])*$','maxLength':12}}",
    "{'type':'array','items':{'anyOf':[{'const':'ab'},{'type':'string','pattern':'b\\\\d','"
    "minLength':4}]}}",
    "{'type':'array','items':{'type':'string','format':'uri'}}",
    "{'type':'array','items':{'type':'number','exclusiveMinimum':-1.5,'maximum':210,'not':{'"
    "multipleOf':0.5}}}",
    "{'type':'array','items':{'type':'integer','minimum':12,'maximum':1900}}",
    "{'type':'object','oneOf':[{'properties':{'a':{'$ref':'#'}},'required':['a']},{'properties':{'"
    "b':{'type':'null'}}}]}",
};

/// Its tokens cross every border: several keys, escapes and characters cut in two.
td::Vocabulary awkward_vocabulary(Dice& dice) {
  std::vector<std::string> words{"a",    "b",    "ab",  "é",       "🦀",    "-",           ".",
                                 "0",    "1",    "12",  "9",       "e",       " ",           "\n",
                                 "true", "null", "[",   "]",       "{",       "}",           ",",
                                 ":",    "\\",   "\\n", "\\u00e9", "\\ud83e", times("a", 17)};
  for (const char* word : {"'", "'", "','", "':", "':1,'", "'a'", "{'a':"})
    words.push_back(json(word));
  return random_vocabulary(dice, 700, words);
}

td::JsonOptions random_options(Dice& dice) {
  return {.key_order = static_cast<td::KeyOrder>(dice.below(2)),
          .whitespace = static_cast<td::JsonWhitespace>(dice.below(3)),
          .max_whitespace = 2};
}

/// Long tokens and punctuation more often than chance would have them.
td::Token pick_token(Dice& dice, const Tokens& legal) {
  const td::Token wanted = dice.pick(Tokens{'"', ',', ']', '}', 'a'});
  const bool is_legal = std::binary_search(legal.begin(), legal.end(), wanted);
  return is_legal && dice.one_in(2) ? wanted : dice.pick(legal);
}

}  // namespace

TEST_CASE("a schema's mask is what accept would take, and never empty") {
  for (unsigned seed = 0; seed < rounds(6); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = awkward_vocabulary(dice);
    for (const std::string_view schema : awkward_schemas) {
      td::Matcher matcher{*build(schema, random_options(dice)), vocabulary};
      Tokens taken;
      for (int step = 0; step < 30 && !matcher.has_stopped(); ++step) {
        CAPTURE(seed, schema, text_of(vocabulary, taken));
        const Tokens legal = allowed(matcher);
        REQUIRE(legal == acceptable(matcher));
        REQUIRE(matcher.try_min_tokens());
        taken.push_back(pick_token(dice, legal));
        REQUIRE(matcher.accept(taken.back()));
        if (!dice.one_in(8)) continue;
        td::Matcher twin = matcher;
        twin.rollback(1);
        REQUIRE(allowed(twin) == legal);
        matcher = twin;
        taken.pop_back();
      }
    }
  }
}

TEST_CASE("with a budget, every walk through a schema ends in time") {
  for (unsigned seed = 0; seed < rounds(3); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = awkward_vocabulary(dice);
    for (const std::string_view schema : awkward_schemas) {
      const td::Grammar grammar = *build(schema, random_options(dice));
      td::Matcher plain{grammar, vocabulary};
      const td::Count budget = plain.min_tokens() + dice.below(12);
      td::Matcher timely{grammar, vocabulary, td::FinishWithin{budget}};
      Tokens taken;
      while (!timely.has_stopped()) {
        CAPTURE(seed, schema, text_of(vocabulary, taken));
        taken.push_back(dice.pick(allowed(timely)));
        REQUIRE((timely.accept(taken.back()) && plain.accept(taken.back())));
      }
      CHECK(std::ssize(taken) <= budget + 1);
      CHECK(td::detail::parse_json(text_of(vocabulary, taken)));
    }
  }
}

TEST_CASE("a group's completion ends the text after each of its tokens") {
  for (unsigned seed = 0; seed < rounds(2); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = awkward_vocabulary(dice);
    for (const std::string_view schema : awkward_schemas) {
      const td::Grammar grammar = *build(schema, random_options(dice));
      td::Matcher matcher{grammar, vocabulary};
      const auto parser = support::parser_for(grammar, vocabulary);
      Tokens taken;
      while (taken.size() < 16 && !matcher.is_complete()) {
        CAPTURE(seed, schema, text_of(vocabulary, taken));
        const support::GroupChecker checker{*parser, vocabulary};
        REQUIRE(checker.illegal_tokens == 0);
        CAPTURE(checker.wrong_endings);
        REQUIRE(checker.wrong_endings.empty());
        const td::Token token = taken.emplace_back(pick_token(dice, allowed(matcher)));
        REQUIRE((matcher.accept(token) && *parser->push(token, vocabulary.bytes(token))));
      }
    }
  }
}

TEST_CASE("the many ways to close a string cost a budget few completions") {
  std::vector<std::string> tokens{""};
  for (int head = 0; head < 50; ++head) {
    for (const char* tail : {"'", "',", "','", "','b"})
      tokens.push_back(std::to_string(head) + json(tail));
  }
  const td::Vocabulary vocabulary{tokens, {0}};
  const td::Grammar grammar = *build("{'required':['a','b']}");
  const auto parser = support::parser_for(grammar, vocabulary);
  REQUIRE(*parser->push(td::detail::no_token, json("{'a':'")));
  const support::GroupChecker checker{*parser, vocabulary};
  REQUIRE(checker.illegal_tokens == 0);
  CAPTURE(checker.wrong_endings);
  REQUIRE(checker.wrong_endings.empty());
  CHECK(checker.tokens.size() == 200);
  CHECK(checker.groups == 4);
}

TEST_CASE("far from its limit, a budget leaves a schema's mask as it is") {
  for (unsigned seed = 0; seed < rounds(1); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = awkward_vocabulary(dice);
    for (const std::string_view schema : awkward_schemas) {
      td::Matcher plain{*build(schema), vocabulary};
      td::Matcher timely{*build(schema), vocabulary, td::FinishWithin{2000}};
      for (int step = 0; step < 10 && !plain.has_stopped(); ++step) {
        CAPTURE(seed, schema, step);
        const Tokens legal = allowed(plain);
        REQUIRE(allowed(timely) == legal);
        const td::Token token = pick_token(dice, legal);
        REQUIRE((plain.accept(token) && timely.accept(token)));
      }
    }
  }
}

TEST_CASE("a schema's state survives saving, also when old steps are forgotten") {
  const auto sampler_for = [](const td::Grammar& grammar) {
    td::Sampler sampler{td::Pipeline{td::GrammarMask{td::Matcher{grammar, bytes()}}},
                        td::Philox{1}};
    sampler.limit({.rollback_depth = 2, .history = 2});
    return sampler;
  };
  const td::Grammar grammar =
      *build("{'properties':{'list':{'items':{'pattern':'^(abc)*$'},'minItems':3}}}");
  const auto saved_after = [&](td::Count repeats) {
    auto sampler = sampler_for(grammar);
    const std::string text =
        "{'x':1,'list':[" + times("[1],'abc',", repeats) + "'" + times("abc", repeats) + "a";
    for (const char byte : json(text)) sampler.accept(static_cast<unsigned char>(byte));
    return sampler.save();
  };
  const std::vector<std::byte> saved = saved_after(4000);
  CHECK(saved.size() < 10'000);
  auto restored = sampler_for(grammar);
  restored.restore(saved);
  td::Matcher matcher = restored.find<td::GrammarMask>()->matcher();
  CHECK(allowed(matcher) == Tokens{'\\', 'b'});
  REQUIRE(feed(matcher, json("bc'],'x")));
  CHECK_FALSE(allows(matcher, '"'));
}

TEST_CASE("threads share a schema, a vocabulary and a forked matcher", "[threads]") {
  Dice dice{1};
  const td::Vocabulary vocabulary = awkward_vocabulary(dice);
  td::Matcher origin{
      *build(
          "{'additionalProperties':{'items':{'anyOf':[{'format':'uri'},{'pattern':'^[a-z]+$'}]}}}"),
      vocabulary};
  REQUIRE(feed(origin, json("{'k':['")));
  std::vector<Tokens> walks(4);
  std::vector<std::thread> threads;
  threads.reserve(walks.size());
  for (Tokens& walk : walks) {
    threads.emplace_back([&walk, &origin] {
      Dice same{7};
      for (td::Matcher matcher = origin; walk.size() < 60;) {
        walk.push_back(pick_token(same, allowed(matcher)));
        matcher.accept(walk.back());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Tokens& walk : walks) CHECK(walk == walks[0]);
}
