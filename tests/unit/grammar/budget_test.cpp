#include <catch2/catch_test_macros.hpp>

#include "support/grammars.hpp"
#include "unit/grammar/oracle.hpp"

namespace grammar_test {
namespace {

/// Stops only when nothing else is legal. If `stubborn`, it takes, of a few legal tokens, the one
/// that leaves the text furthest from its end.
Tokens walk_to_the_end(Dice& dice, td::Matcher matcher, bool stubborn) {
  Tokens taken;
  for (Tokens legal = allowed(matcher); legal != Tokens{stop_id}; legal = allowed(matcher)) {
    std::erase(legal, stop_id);
    td::Token best = dice.pick(legal);
    td::Count furthest = -1;
    for (int rival = 0; stubborn && rival < 3; ++rival) {
      const td::Token token = dice.pick(legal);
      REQUIRE(matcher.accept(token));
      if (matcher.min_tokens() > furthest) best = token;
      furthest = std::max(furthest, matcher.min_tokens());
      matcher.rollback(1);
    }
    REQUIRE(matcher.accept(best));
    taken.push_back(best);
  }
  REQUIRE(matcher.is_complete());
  return taken;
}

}  // namespace

TEST_CASE("10,000 walks that never choose to stop all end within their budgets", "[heavy]") {
  Dice vocabulary_dice{4};
  const td::Vocabulary vocabulary = random_vocabulary(vocabulary_dice, 40);
  unsigned walks = 0;
  for (unsigned seed = 0; walks < rounds(10'000); ++seed) {
    Dice dice{seed};
    const bool is_regex = dice.one_in(3);
    const std::vector<Tree> rules =
        is_regex ? std::vector{random_tree(dice, 4, 0, 0)} : random_rules(dice, dice.one_in(2));
    const std::string text = is_regex ? print(rules[0], false) : print_gbnf(rules);
    CAPTURE(seed, text);
    Oracle oracle{rules};
    if (!oracle.is_prefix("")) continue;
    const td::Grammar grammar = is_regex ? td::Grammar::regex(text) : td::Grammar::gbnf(text);
    const td::Count least = td::Matcher{grammar, vocabulary}.min_tokens();
    for (int walk = 0; walk < 50 && least < 20; ++walk, ++walks) {
      const td::Count budget = least + dice.below(4);
      const Tokens taken =
          walk_to_the_end(dice, {grammar, vocabulary, td::FinishWithin{budget}}, walk % 2 == 0);
      REQUIRE(std::ssize(taken) <= budget);
      REQUIRE(oracle.is_member(text_of(vocabulary, taken)));
    }
  }
}

TEST_CASE("a budget's mask is within the plain one, is what accept takes, and is plain from afar") {
  Dice vocabulary_dice{5};
  const td::Vocabulary vocabulary = random_vocabulary(vocabulary_dice, 60);
  for (unsigned seed = 0; seed < rounds(20); ++seed) {
    Dice dice{seed};
    const std::string text = print_gbnf(random_rules(dice, seed % 4 == 0));
    CAPTURE(seed, text);
    const auto grammar = td::Grammar::try_gbnf(text);
    if (!grammar) continue;
    td::Matcher plain{*grammar, vocabulary};
    td::Matcher tight{*grammar, vocabulary, td::FinishWithin{plain.min_tokens() + 2}};
    td::Matcher loose{*grammar, vocabulary, td::FinishWithin{100'000}};
    for (int step = 0; step < 5 && !plain.has_stopped(); ++step) {
      const Tokens all = allowed(plain);
      const Tokens fitting = allowed(tight);
      REQUIRE(std::includes(all.begin(), all.end(), fitting.begin(), fitting.end()));
      REQUIRE(acceptable(tight) == fitting);
      REQUIRE(allowed(loose) == all);
      const td::Token token = dice.pick(fitting);
      REQUIRE((plain.accept(token) && tight.accept(token) && loose.accept(token)));
    }
  }
}

TEST_CASE("a budget counts tokens, not bytes") {
  const td::Vocabulary vocabulary =
      byte_vocabulary({"answer", "ans", "wer: y", ": ", "es", "{\"", "\":"});
  const td::Grammar grammar = td::Grammar::regex("answer: (yes|maybe so)");
  // The longest match takes four: "answer", ": ", "y", "es".
  CHECK(td::Matcher{grammar, vocabulary}.min_tokens() == 3);
  CHECK(fails(td::Matcher::try_make(grammar, vocabulary, td::FinishWithin{2}),
              td::ErrorCode::unsatisfiable, "takes 3"));
  CHECK(fails(td::Matcher::try_make(grammar, vocabulary, td::FinishWithin{-1}),
              td::ErrorCode::bad_parameter));
  CHECK(allowed({grammar, vocabulary, td::FinishWithin{3}}) == longest_match(vocabulary, "ans"));
  CHECK(allowed({td::Grammar::regex("a*"), vocabulary, td::FinishWithin{0}}) == Tokens{stop_id});
}

TEST_CASE("a budget keeps out of a branch that is too long, however far the limit") {
  const td::Vocabulary vocabulary = byte_vocabulary();
  const td::Grammar grammar = td::Grammar::regex("a|b{1000}|c{1000000000}");
  CHECK(allowed({grammar, vocabulary, td::FinishWithin{999}}) == Tokens{'a'});
  CHECK(allowed({grammar, vocabulary, td::FinishWithin{1000}}) == Tokens{'a', 'b'});
}

TEST_CASE("a budget closes JSON, labels and regexes with look-aheads") {
  Dice dice{6};
  const td::Vocabulary vocabulary =
      random_vocabulary(dice, 100, {"{", "}", "[", "]", "\"", ":", ",", "a", "1", " "});
  for (const td::Grammar& grammar :
       {td::Grammar::gbnf(json_gbnf),
        td::Grammar::choice({"a", "a:a,a", "[[[1]]]", "\u00e9\u20ac"}),
        td::Grammar::regex(R"((?=.*\d)(?=.*\u20ac)(?!.*aa).{4,}\b)")}) {
    for (int walk = 0; walk < 30; ++walk) {
      const td::Count budget = td::Matcher{grammar, vocabulary}.min_tokens() + walk;
      const Tokens taken =
          walk_to_the_end(dice, {grammar, vocabulary, td::FinishWithin{budget}}, true);
      REQUIRE(std::ssize(taken) <= budget);
      REQUIRE(matches(grammar, text_of(vocabulary, taken)));
    }
  }
}

}  // namespace grammar_test
