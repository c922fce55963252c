#include <catch2/catch_test_macros.hpp>

#include "support/grammars.hpp"

namespace grammar_test {
namespace {

bool passes(const td::Phases& phases, std::string_view pattern, std::string_view text) {
  td::Matcher matcher{td::Grammar::regex(pattern), byte_vocabulary(), phases};
  return feed(matcher, text) && matcher.is_complete();
}

td::Phases random_phases(Dice& dice) {
  td::Phases phases{.grammar_reads_trigger = dice.one_in(2),
                    .may_stop_before_trigger = dice.one_in(2)};
  if (!dice.one_in(3)) {
    phases.reasoning = {.begin = "<t>",
                        .end = dice.one_in(2) ? "</t>" : "a\u20aca",
                        .already_open = dice.one_in(2)};
    if (dice.one_in(2)) phases.reasoning->max_tokens = dice.below(4);
  }
  if (!dice.one_in(3)) phases.triggers.emplace_back("<c>");
  if (dice.one_in(2)) phases.triggers.emplace_back("bab");
  return phases;
}

}  // namespace

TEST_CASE("reasoning is optional, free, and blind to triggers") {
  const td::Phases optional{.reasoning = td::Reasoning{}};
  CHECK(passes(optional, "[0-9]+", "42"));
  CHECK(passes(optional, "[0-9]+", "<think>six \u00d7 seven </thin</think>42"));
  CHECK(passes(optional, "<th>", "<th>"));
  CHECK(passes(optional, "<th", "<th"));
  CHECK_FALSE(passes(optional, "[0-9]+", "<think>42"));
  CHECK_FALSE(passes(optional, "[0-9]+", "<think></think>x"));
  CHECK_FALSE(passes(optional, "[0-9]+", "<think>\xFF</think>1"));

  const td::Phases open{.reasoning = td::Reasoning{.already_open = true}, .triggers = {"<call>"}};
  CHECK(passes(open, "[0-9]+", "use <call>x?</think>Sure: <call>42"));
  CHECK_FALSE(passes(open, "[0-9]+", "<call>42"));
}

TEST_CASE("the caller says whether the model may stop before a trigger, and who reads it") {
  CHECK_FALSE(passes({.triggers = {"<call>"}}, "[0-9]+", "hello"));
  CHECK(passes({.triggers = {"<call>"}}, "[0-9]+", "hello <<call>7"));
  const td::Phases lax{.triggers = {"<call>"}, .may_stop_before_trigger = true};
  CHECK(passes(lax, "[0-9]+", "hello <cal"));
  CHECK_FALSE(passes(lax, "[0-9]+", "hello <call>"));
  CHECK_FALSE(passes(lax, "[0-9]+", "hello \xC3"));
  const td::Phases reading{.triggers = {"<a>", "<b>"}, .grammar_reads_trigger = true};
  CHECK(passes(reading, "<a>1|<b>2", "so <b>2"));
  CHECK_FALSE(passes(reading, "<a>1|<b>2", "so <b>1"));
}

TEST_CASE("a limit on reasoning forces its end") {
  const td::Phases phases{.reasoning = td::Reasoning{.already_open = true, .max_tokens = 3}};
  td::Matcher spelled{td::Grammar::regex("ok"), byte_vocabulary(), phases};
  REQUIRE(feed(spelled, "a</"));
  CHECK(allowed(spelled) == Tokens{'t'});
  CHECK(spelled.forced_bytes() == "think>ok");

  const td::Vocabulary vocabulary = byte_vocabulary({}, {"</think>"});
  td::Matcher named{td::Grammar::regex("ok"), vocabulary, phases};
  REQUIRE(feed(named, "ab\xC3"));
  CHECK(allowed(named).size() == 64);
  REQUIRE(feed(named, "\xA9"));
  CHECK(allowed(named) == Tokens{*vocabulary.find_special("</think>")});
  named.rollback(2);
  CHECK(allows(named, 'c'));
}

TEST_CASE("markers may be special tokens, by name or by id") {
  const td::Vocabulary vocabulary = byte_vocabulary({}, {"<think>", "</think>", "<call>", "<pad>"});
  const td::Phases phases{.reasoning = td::Reasoning{}, .triggers = {td::Token{259}}};
  td::Matcher matcher{td::Grammar::regex("1"), vocabulary, phases};
  CHECK_FALSE(allows(matcher, 260));
  CHECK(matcher.accept_draft(Tokens{257, 'x', 259, 'y', 258, 'z', 259}) == 7);
  CHECK(allowed(matcher) == Tokens{'1'});
}

TEST_CASE("bad phases are refused") {
  const auto make = [](const td::Phases& phases) {
    return td::Matcher::try_make(td::Grammar::regex("a"), byte_vocabulary(), phases);
  };
  CHECK(fails(make({.triggers = {""}}), td::ErrorCode::bad_parameter, "empty"));
  CHECK(fails(make({.triggers = {"\xFF"}}), td::ErrorCode::bad_parameter, "UTF-8"));
  CHECK(fails(make({.triggers = {td::Token{999}}}), td::ErrorCode::bad_parameter, "999"));
  CHECK(fails(make({.triggers = {stop_id}}), td::ErrorCode::bad_parameter, "stop id"));
  CHECK(fails(make({.triggers = {"abc", "b"}}), td::ErrorCode::bad_parameter, "holds"));
  CHECK(fails(make({.triggers = {"b"}, .grammar_reads_trigger = true}),
              td::ErrorCode::unsatisfiable, "trigger b"));
  CHECK(fails(make({.reasoning = td::Reasoning{.max_tokens = -1}}), td::ErrorCode::bad_parameter,
              "max_tokens"));
}

TEST_CASE("through the phases, masks are what accept takes, and budgets hold") {
  const td::Grammar grammar = td::Grammar::regex("(<c>|bab)?<?(a|\u20ac){2,4}>");
  const std::vector<std::string> words{"<t>", "</t>", "<c>", "<", ">", "t", "a", "b", "\u20ac"};
  for (unsigned seed = 0; seed < rounds(60); ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    std::vector<std::string> special{"<pad>"};
    if (dice.one_in(3)) special = {"<t>", "</t>", "<c>"};
    const td::Vocabulary vocabulary = random_vocabulary(dice, 60, words, special);
    const td::Phases phases = random_phases(dice);
    td::Matcher plain{grammar, vocabulary, phases};
    const td::Count budget = plain.min_tokens() + dice.below(seed % 4 == 0 ? 40 : 6);
    td::Matcher tight{grammar, vocabulary, phases, td::FinishWithin{budget}};
    td::Matcher loose{grammar, vocabulary, phases, td::FinishWithin{1000}};
    Tokens taken;
    for (Tokens fitting = allowed(tight); fitting != Tokens{stop_id}; fitting = allowed(tight)) {
      CAPTURE(taken, text_of(vocabulary, taken));
      const Tokens all = allowed(plain);
      REQUIRE(acceptable(plain) == all);
      REQUIRE(allowed(loose) == all);
      REQUIRE(std::includes(all.begin(), all.end(), fitting.begin(), fitting.end()));
      if (seed % 8 == 1) REQUIRE(acceptable(tight) == fitting);
      std::erase(fitting, stop_id);
      taken.push_back(std::max(dice.pick(fitting), dice.pick(fitting)));
      REQUIRE(
          (plain.accept(taken.back()) && tight.accept(taken.back()) && loose.accept(taken.back())));
    }
    REQUIRE(std::ssize(taken) <= budget);
    REQUIRE(plain.is_complete());
    plain.rollback(std::ssize(taken));
    REQUIRE(allowed(plain) == allowed({grammar, vocabulary, phases}));
  }
}

}  // namespace grammar_test
