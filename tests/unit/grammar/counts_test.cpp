#include <catch2/catch_test_macros.hpp>
#include <string>
#include <thread>
#include <vector>

#include "support/grammars.hpp"

using namespace grammar_test;

namespace {

/// Many of its tokens are longer than the counts below.
td::Vocabulary long_vocabulary(Dice& dice) {
  return random_vocabulary(dice, 600,
                           {"a", "b", " ", ",", "é", "\n", times("a", 9), times("é", 7),
                            times(" ab", 4), times("b", 21)});
}

}  // namespace

TEST_CASE("a counted repeat's mask is what accept would take") {
  const std::vector<td::Grammar> grammars{
      td::Grammar::regex(R"(\w+( \w+){0,14})"),
      td::Grammar::regex(".* .{0,30}"),
      td::Grammar::regex(R"(([^\n]{1,28}\n){1,12})"),
      td::Grammar::regex("[abé]{40,60},"),
      td::Grammar::gbnf(R"(root ::= [abé]{0,26} "," root "b" | [abé]{22} root "a" | " ")"),
      td::Grammar::gbnf(R"(root ::= ([^,]{1,24} | "a" root "b" | "," root ",")+)")};
  for (unsigned seed = 0; seed < rounds(3); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = long_vocabulary(dice);
    for (std::size_t number = 0; number < grammars.size(); ++number) {
      td::Matcher matcher{grammars[number], vocabulary};
      for (Tokens taken; taken.size() < 12 && !matcher.has_stopped();) {
        CAPTURE(seed, number, text_of(vocabulary, taken));
        const Tokens legal = allowed(matcher);
        REQUIRE(legal == acceptable(matcher));
        const bool is_short = dice.one_in(2) && allows(matcher, 'a');
        REQUIRE(matcher.accept(taken.emplace_back(is_short ? 'a' : dice.pick(legal))));
      }
    }
  }
}

TEST_CASE("threads that move apart on one cold grammar keep their masks and their past",
          "[threads]") {
  Dice dice{1};
  const td::Vocabulary vocabulary = long_vocabulary(dice);
  const auto walk = [&](const td::Grammar& grammar) {
    Dice own{2};
    td::Matcher matcher{grammar, vocabulary};
    std::vector<Tokens> masks;
    for (int step = 1; step <= 150; ++step) {
      matcher.accept(own.pick(masks.emplace_back(allowed(matcher))));
      if (step % 50 == 0) matcher.rollback(30);
    }
    return masks;
  };
  const char* pattern = R"(([^\n]{1,28}\n){200})";
  const std::vector<Tokens> expected = walk(td::Grammar::regex(pattern));
  const td::Grammar shared = td::Grammar::regex(pattern);
  std::vector<std::vector<Tokens>> found(3);
  std::vector<std::thread> threads;
  threads.reserve(found.size());
  for (std::vector<Tokens>& masks : found) threads.emplace_back([&] { masks = walk(shared); });
  for (std::thread& thread : threads) thread.join();
  for (const std::vector<Tokens>& masks : found) CHECK((masks == expected));
}
