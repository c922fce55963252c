#include <catch2/catch_test_macros.hpp>
#include <string>
#include <string_view>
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
      td::Grammar::regex("[^,]* .{0,30}"),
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

TEST_CASE("threads that miss the same masks at once get what accept would take", "[threads]") {
  Dice dice{3};
  const std::vector<std::string> words{"a", "b", " ", "(", ")", "*", "é", times("a", 21)};
  const td::Vocabulary vocabulary = random_vocabulary(dice, 2000, words);
  const td::Matcher start{
      td::Grammar::gbnf(R"g(root ::= ([^()]{1,24} | "*" root "*" | "(" root ")")+)g"), vocabulary};
  constexpr std::string_view text = "a*(b";
  const auto walk = [&](auto tokens_of) {
    td::Matcher matcher = start;
    std::vector<Tokens> masks;
    for (const char byte : text) {
      masks.push_back(tokens_of(matcher));
      matcher.accept(byte);
    }
    return masks;
  };
  std::vector<std::vector<Tokens>> found(3);
  std::vector<std::thread> threads;
  threads.reserve(found.size());
  for (std::vector<Tokens>& masks : found) threads.emplace_back([&] { masks = walk(allowed); });
  for (std::thread& thread : threads) thread.join();
  const std::vector<Tokens> expected = walk(acceptable);
  for (const std::vector<Tokens>& masks : found) CHECK((masks == expected));
}

TEST_CASE("a budget's mask holds the tokens whose shortest ending fits") {
  Dice dice{4};
  // All begin with a space, as most words of a real vocabulary do.
  std::vector<std::string> pieces;
  for (int piece = 0; piece < 3000; ++piece) {
    std::string& text = pieces.emplace_back(" ");
    for (int left = dice.below(30); left >= 0; --left)
      text += dice.one_in(12) ? "(" : dice.one_in(9) ? "é" : "b";
    if (dice.one_in(9)) text += "\xC3";
  }
  const td::Vocabulary vocabulary = byte_vocabulary(pieces);
  const td::Grammar counted = td::Grammar::regex(R"([(a]+[ bé]{1,22}(\([bé]*\))?\)\)\))");
  const td::Grammar nested =
      td::Grammar::gbnf(R"g(root ::= [a]+ " " root | [bé]* ("(" root ")")?)g");
  for (const td::Grammar& grammar : {counted, nested}) {
    for (const std::string_view text : {"a", "(a", "((a"}) {
      CAPTURE(text);
      td::Matcher plain{grammar, vocabulary};
      td::Matcher timely{grammar, vocabulary, td::FinishWithin{std::ssize(text) + 4}};
      REQUIRE((feed(plain, text) && feed(timely, text)));
      Tokens fitting;
      for (const td::Token token : allowed(plain)) {
        REQUIRE(plain.accept(token));
        if (plain.min_tokens() <= 3) fitting.push_back(token);
        plain.rollback(1);
      }
      CHECK((allowed(timely) == fitting));
    }
  }
}
