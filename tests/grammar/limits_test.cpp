#include <catch2/catch_test_macros.hpp>

#include "grammar/helpers.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace grammar_test {
namespace {

using Edge = td::GrammarLimits;
constexpr td::ErrorCode past_limit = td::ErrorCode::limit_exceeded;

}  // namespace

TEST_CASE("nesting is taken up to its limit") {
  const auto nested = [](td::Count depth, std::string_view open, std::string_view core) {
    return times(open, depth) + std::string{core} + times(")*", depth);
  };
  CHECK(matches(td::Grammar::regex(nested(Edge::max_nesting, "(b|a", "c")), "aab"));
  CHECK(fails(td::Grammar::try_regex(nested(Edge::max_nesting + 1, "(", "c")), past_limit,
              "nesting"));
  CHECK(fails(td::Grammar::try_regex(times("(?=", 1'000'000)), past_limit, "nesting"));
  CHECK(matches(td::Grammar::gbnf("root ::= " + nested(Edge::max_nesting, "([b]|[a]", "[c]")),
                "aab"));
  CHECK(fails(td::Grammar::try_gbnf("root ::= " + nested(Edge::max_nesting + 1, "(", "[c]")),
              past_limit, "nesting"));
  CHECK(
      fails(td::Grammar::try_gbnf("root ::= [a]" + times("{2}", 100'000)), past_limit, "nesting"));
}

TEST_CASE("repeat counts are taken up to their limit") {
  CHECK(matches(td::Grammar::regex("(a{0,1000000000}){1000000000}"), "aaa"));
  CHECK(fails(td::Grammar::try_regex("a{1000000001}"), past_limit, "repeat count"));
  CHECK(fails(td::Grammar::try_regex("a{1,99999999999999999999999}"), past_limit, "repeat count"));
  CHECK(td::Grammar::try_gbnf("root ::= [a]{1000000000}"));
  CHECK(fails(td::Grammar::try_gbnf("root ::= [a]{1000000001}"), past_limit, "repeat count"));
}

TEST_CASE("sources, labels and vocabularies are taken up to their sizes", "[heavy]") {
  std::string source = "root ::= [a] #";
  source.resize(Edge::max_source_bytes, 'x');
  CHECK(td::Grammar::try_gbnf(source));
  CHECK(fails(td::Grammar::try_gbnf(source + "x"), past_limit, "4194305 bytes"));
  CHECK(fails(td::Grammar::try_regex(source + "x"), past_limit, "4194305 bytes"));

  std::vector<std::string> tokens{std::string(td::Vocabulary::max_token_bytes, 'a')};
  CHECK(allowed({td::Grammar::regex("a*"), td::Vocabulary{tokens, {}}}) == Tokens{0});
  CHECK(fails(td::Vocabulary::try_make({tokens[0] + "a"}, {}), past_limit, "bytes in token 0"));
  tokens.resize(td::Vocabulary::max_total_bytes / td::Vocabulary::max_token_bytes, tokens[0]);
  tokens.emplace_back("a");
  CHECK(fails(td::Vocabulary::try_make(tokens, {}), past_limit, "268435457 bytes in all"));
  CHECK(fails(td::Grammar::try_choice(tokens), past_limit, "268435457 bytes"));
  CHECK(fails(td::Vocabulary::try_make(std::vector<std::string>(td::Vocabulary::max_size + 1), {}),
              past_limit, "16777217 tokens"));
}

TEST_CASE("a completion is known up to its size", "[heavy]") {
  CHECK(td::Matcher{td::Grammar::regex("a{262144}"), byte_vocabulary({"aa"})}.min_tokens() ==
        131'072);
  CHECK(fails(td::Matcher{td::Grammar::regex("a{262145}"), byte_vocabulary()}.try_min_tokens(),
              td::ErrorCode::unsatisfiable));
}

TEST_CASE("long chains of rules, and deep texts, need no deep stack", "[heavy]") {
  std::string chain = "root ::= r0\n";
  std::string doubling = chain;
  for (int rule = 0; rule < 20'000; ++rule) {
    chain += td::detail::concat("r", rule, " ::= r", rule + 1, " [a]?\n");
    doubling += td::detail::concat("r", rule, " ::= r", rule + 1, " r", rule + 1, "\n");
  }
  CHECK(matches(td::Grammar::gbnf(chain + "r20000 ::= [b]"), "b"));
  td::Matcher endless{td::Grammar::gbnf(doubling + "r20000 ::= [b]"), byte_vocabulary()};
  CHECK((feed(endless, "bbb") && !endless.try_min_tokens()));

  td::Matcher deep{td::Grammar::gbnf(json_gbnf, {.cache_bytes = 1 << 20}), byte_vocabulary()};
  REQUIRE(feed(deep, "{\"\":" + times("[", 50'000)));
  CHECK(deep.min_tokens() == 50'001);
  CHECK((feed(deep, times("]", 50'000) + "}") && deep.is_complete()));
}

TEST_CASE("recursion and ambiguity take no more work as the text grows") {
  for (const auto& [text, round] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"g(root ::= root "+" root | "(" root ")" | "1")g", "+(1+1)"},
           {"root ::= item (\",\" rest)?\nrest ::= root\nitem ::= \"1\" | \"[\" root \"]\"",
            ",[1]"},
           {R"g(root ::= root root | "(" root ")" | "1" |)g", "(1)1"},
           {R"g(root ::= "1" root " "? | "(" root ")" |)g", "1"}}) {
    CAPTURE(text);
    td::Matcher matcher{td::Grammar::gbnf(text, {.work = 1}), byte_vocabulary()};
    CHECK(feed(matcher, "1" + times(round, 2000)));
    CHECK(allows(matcher, stop_id));
  }
}

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
TEST_CASE("with a bounded rollback depth, memory is flat although every state is new", "[heavy]") {
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  td::Matcher matcher{td::Grammar::regex("a{0,1000000000}", {.cache_bytes = 1 << 17}),
                      byte_vocabulary()};
  matcher.limit_rollback(16);
  std::vector<std::uint32_t> words(9);
  const std::size_t before = in_use();
  for (unsigned round = 0; round < rounds(100); ++round) {
    for (int step = 0; step < 2000; ++step) {
      matcher.fill_mask(words);
      matcher.accept('a');
    }
    REQUIRE(in_use() < before + (1 << 19));
  }
  CHECK(allowed(matcher) == Tokens{'a', stop_id});
}
#endif

TEST_CASE("past the work limit comes an error, and the matcher goes on as it was") {
  const std::string_view hard = "(?=[ab]*a[ab]{30}$)[ab]*b[ab]{30}";
  CHECK(fails(td::Grammar::try_regex(hard, {.work = 100'000}), past_limit, "work limit"));
  const std::string pattern = td::detail::concat("x(w|yz|y", hard, ")");
  td::Matcher matcher{td::Grammar::regex(pattern, {.work = 100'000}), byte_vocabulary({"ya"})};
  REQUIRE(matcher.accept('x'));
  std::vector<std::uint32_t> words(9);
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(fails(matcher.try_fill_mask(words), past_limit, "work limit"));
    CHECK(fails(matcher.try_accept('y'), past_limit, "work limit"));
  }
  CHECK((matcher.accept('w') && matcher.is_complete()));
  matcher.rollback(2);
  CHECK(allowed(matcher) == Tokens{'x'});
  CHECK(fails(td::Grammar::try_regex("a", {.work = 0}), td::ErrorCode::bad_parameter, "work"));
  CHECK(fails(td::Grammar::try_choice({"a"}, {.cache_bytes = -1}), td::ErrorCode::bad_parameter,
              "cache_bytes"));
}

}  // namespace grammar_test
