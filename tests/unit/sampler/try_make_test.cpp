#include "tokendraw/core/try_make.hpp"

#include <catch2/catch_test_macros.hpp>
#include <string>
#include <vector>

#include "tokendraw/decode/loop_detector.hpp"
#include "tokendraw/grammar.hpp"
#include "tokendraw/tokendraw.hpp"

namespace try_make_test {

namespace td = tokendraw;
using Texts = std::vector<std::string>;
using Tokens = std::vector<td::Token>;

/// `try_make` gives the very error that the constructor throws.
template <class T, class... Arguments>
void check_refused(const Arguments&... arguments) {
  const td::Result<T> made = td::try_make<T>(arguments...);
  REQUIRE_FALSE(made);
  try {
    const T thrown(arguments...);
    FAIL("the constructor did not throw");
  } catch (const td::Error& error) {
    CHECK(made.error().code() == error.code());
    CHECK(std::string{made.error().what()} == error.what());
  }
}

TEST_CASE("try_make gives the constructor's error, through check or through try_make") {
  const td::Vocabulary vocabulary = td::try_make<td::Vocabulary>(Texts{"a", ""}, Tokens{1}).value();
  const td::Grammar grammar = td::Grammar::regex("aaa");
  check_refused<td::Vocabulary>(Texts{"a"}, Tokens{1});
  check_refused<td::Vocabulary>(Texts{"a"}, Tokens{},
                                std::vector<td::SpecialToken>{{0, "<s>"}, {0, "<t>"}});
  check_refused<td::Matcher>(grammar, vocabulary, td::FinishWithin{2});
  check_refused<td::Matcher>(td::Grammar::gbnf("root ::= <[9]>"), vocabulary);
  check_refused<td::MinLength>(-1, vocabulary);
  check_refused<td::LoopDetector>(td::LoopOptions{.repeats = 1});
  CHECK(td::try_make<td::Matcher>(grammar, vocabulary, td::FinishWithin{3})->min_tokens() == 3);
}

TEST_CASE("try_make also builds what cannot fail, and copies") {
  const td::Matcher matcher{td::Grammar::regex("a"), td::Vocabulary{{"a", ""}, {1}}};
  CHECK(td::try_make<td::GrammarMask>(matcher));
  CHECK(td::try_make<td::Greedy>());
  CHECK(td::try_make<td::TopK>(td::TopK{3}));
  CHECK(td::try_make<td::AnySampler>(td::TopK{3}, td::Philox{1}));
}

}  // namespace try_make_test
