#include "unit/grammar/oracle.hpp"

#include <catch2/catch_test_macros.hpp>

#include "support/grammars.hpp"

namespace grammar_test {
namespace {

template <class Judge>
Tokens judged_mask(Judge& judge, const td::Vocabulary& vocabulary, const std::string& text) {
  Tokens tokens;
  for (td::Token token = 0; token < vocabulary.size(); ++token) {
    const std::string bytes{vocabulary.bytes(token)};
    const bool legal =
        token == stop_id ? judge.is_member(text) : !bytes.empty() && judge.is_prefix(text + bytes);
    if (legal) tokens.push_back(token);
  }
  return tokens;
}

/// Prefers the longer tokens, of which there are fewer than bytes.
td::Token pick_token(Dice& dice, const Tokens& legal) {
  const td::Token first = dice.pick(legal);
  return first > stop_id ? first : dice.pick(legal);
}

/// A walk with rollbacks and forks, on which every mask is the judge's.
template <class Judge>
void compare_walk(Dice& dice, td::Matcher matcher, Judge& judge, int steps) {
  const td::Vocabulary vocabulary = matcher.vocabulary();
  Tokens taken;
  for (int step = 0; step < steps; ++step) {
    const std::string text = text_of(vocabulary, taken);
    CAPTURE(text);
    Tokens legal = judged_mask(judge, vocabulary, text);
    REQUIRE(allowed(matcher) == legal);
    REQUIRE(acceptable(matcher) == legal);
    REQUIRE(judge.is_prefix(text + matcher.forced_bytes()));
    std::erase(legal, stop_id);
    if (legal.empty() || dice.one_in(6)) {
      const int count = dice.below(taken.size() + 1);
      matcher.rollback(count);
      taken.resize(taken.size() - static_cast<std::size_t>(count));
      continue;
    }
    td::Matcher fork = matcher;
    REQUIRE(matcher.accept(pick_token(dice, legal)));
    taken.push_back(pick_token(dice, legal));
    REQUIRE(fork.accept(taken.back()));
    matcher = fork;
  }
}

/// One time in three, caches so small that they are dropped at nearly every step.
td::GrammarLimits random_limits(Dice& dice) {
  return dice.one_in(3) ? td::GrammarLimits{.cache_bytes = 0} : td::GrammarLimits{};
}

struct LabelJudge {
  bool is_member(const std::string& text) const {
    return std::count(labels.begin(), labels.end(), text) > 0;
  }
  bool is_prefix(const std::string& text) const {
    return std::any_of(labels.begin(), labels.end(),
                       [&](const std::string& label) { return label.starts_with(text); });
  }

  std::vector<std::string> labels;
};

}  // namespace

TEST_CASE("regex masks equal the oracle's") {
  for (unsigned seed = 0; seed < rounds(80); ++seed) {
    Dice dice{seed};
    const Tree tree = random_tree(dice, 4, 0, 0);
    const std::string pattern = print(tree, false);
    CAPTURE(seed, pattern);
    Oracle oracle{{tree}};
    const td::Grammar grammar = td::Grammar::regex(pattern, random_limits(dice));
    compare_walk(dice, {grammar, random_vocabulary(dice, 80)}, oracle, 8);
  }
}

TEST_CASE("GBNF masks equal the oracle's", "[heavy]") {
  // One vocabulary for all, so that grammars meet each other's cached lexemes.
  Dice vocabulary_dice{1};
  const td::Vocabulary shared = random_vocabulary(vocabulary_dice, 80);
  for (unsigned seed = 0; seed < rounds(80); ++seed) {
    Dice dice{seed};
    const std::vector<Tree> rules = random_rules(dice);
    const std::string text = print_gbnf(rules);
    CAPTURE(seed, text);
    Oracle oracle{rules};
    const auto grammar = td::Grammar::try_gbnf(text, random_limits(dice));
    REQUIRE(fails(grammar, td::ErrorCode::unsatisfiable) == !oracle.is_prefix(""));
    if (grammar) compare_walk(dice, {*grammar, shared}, oracle, 6);
  }
}

TEST_CASE("masks over a vocabulary with large subtrees equal the oracle's", "[heavy]") {
  Dice vocabulary_dice{2};
  const td::Vocabulary large = random_vocabulary(vocabulary_dice, 3000);
  for (unsigned seed = 1000; seed < 1000 + rounds(10); ++seed) {
    Dice dice{seed};
    const std::vector<Tree> rules = random_rules(dice);
    const std::string text = print_gbnf(rules);
    CAPTURE(seed, text);
    Oracle oracle{rules};
    if (oracle.is_prefix("")) compare_walk(dice, {td::Grammar::gbnf(text), large}, oracle, 3);
  }
}

TEST_CASE("choice masks equal the oracle's") {
  for (unsigned seed = 0; seed < rounds(40); ++seed) {
    Dice dice{seed};
    LabelJudge judge;
    judge.labels.resize(1 + static_cast<std::size_t>(dice.below(30)));
    for (std::string& label : judge.labels) {
      for (int size = dice.below(6); size > 0; --size) label += encode(dice.pick(letters));
    }
    CAPTURE(seed);
    const td::Grammar grammar = td::Grammar::choice(judge.labels, random_limits(dice));
    compare_walk(dice, {grammar, random_vocabulary(dice, 80)}, judge, 10);
  }
}

TEST_CASE("random walks meet no dead end, and end in the language", "[heavy]") {
  Dice vocabulary_dice{3};
  const td::Vocabulary vocabulary = random_vocabulary(vocabulary_dice, 80);
  unsigned finished = 0;
  for (unsigned seed = 2000; seed < 2000 + rounds(150); ++seed) {
    Dice dice{seed};
    const std::vector<Tree> rules = random_rules(dice);
    CAPTURE(seed, print_gbnf(rules));
    Oracle oracle{rules};
    if (!oracle.is_prefix("")) continue;
    td::Matcher matcher{td::Grammar::gbnf(print_gbnf(rules)), vocabulary};
    Tokens taken;
    while (taken.size() < 20 && !matcher.has_stopped()) {
      const Tokens legal = allowed(matcher);
      taken.push_back(matcher.is_complete() && dice.one_in(3) ? stop_id : pick_token(dice, legal));
      REQUIRE(matcher.accept(taken.back()));
    }
    const std::string text = text_of(vocabulary, taken);
    REQUIRE((matcher.has_stopped() ? oracle.is_member(text) : oracle.is_prefix(text)));
    finished += matcher.has_stopped() ? 1U : 0U;
  }
  CHECK(finished > 75);
}

}  // namespace grammar_test
