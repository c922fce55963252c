#include <catch2/catch_test_macros.hpp>

#include "support/grammars.hpp"

namespace grammar_test {
namespace {

struct SyntaxCase {
  std::string_view source;
  std::string_view member;
  std::string_view stranger;
};

}  // namespace

TEST_CASE("regex syntax") {
  for (const SyntaxCase& test : std::initializer_list<SyntaxCase>{
           {R"(\p{Lu}\p{Ll}+)", "\u00c9t\u00e9", "\u00e9t\u00e9"},
           {R"(\p{Script=Greek}\p{Han}\P{L}\pN)", "\u03b1\u4e2d-\u0663", "a\u4e2d-3"},
           {R"([\p{Emoji_Presentation}\p{White_Space}]+)", "\U0001F980\u2003", "a"},
           {R"(\d\w)", "1_", "\u0663\u00e9"},
           {R"(\u{1F980}\uD83E\uDD80\U0001F980\xe9)", "\U0001F980\U0001F980\U0001F980\u00e9", ""},
           {R"(\cJ\011\t\/[\b])", "\n\t\t/\b", ""},
           {"(?i)stra[s-t]e\u00e9", "STRAsE\u00e9", "strase\u00c9"},
           {"(?iu)\u00e9\u03c3k", "\u00c9\u03c2\u212a", "e\u03c3k"},
           {R"((?iu)\W)", "\u212a", "k"},
           {R"((?iu)[^\W\d]+)", "ksKS", "\u017f"},
           {R"((?iu)[\p{Lu}\d]\p{Ll})", "\u00e9\u00c9", "\u00e91"},
           {R"([\p{Zl}-\u2030])", "-", "\u2029"},
           {"(?i:[^a])b", "cb", "Ab"},
           {"(?s).(?-s:.)", "\na", "\n\n"},
           {"(?x) a + # comment\n [ ]b", "aa b", "a + b"},
           {"(?m)a$\n^b", "a\nb", "ab"},
           {"(?<first>a)(?P<second>b)+?(?#note)", "abb", "a"},
           {"^a$|^b$", "b", "b\n"},
           {R"(a\b.\Bb)", "", "a b"},
           {R"((?!admin$)(?=.*\d?)\w+)", "admins", "admin"},
           {"a{,2}b{2,}x{y}]", "abbx{y}]", "aaabbx{y}]"},
           {R"([]a][\w-.][a-][^])", "]--\n", "b--a"},
       }) {
    CAPTURE(test.source);
    const auto grammar = td::Grammar::try_regex(test.source);
    if (test.member.empty()) {
      CHECK(fails(grammar, td::ErrorCode::unsatisfiable));
      continue;
    }
    CHECK(matches(*grammar, test.member));
    CHECK_FALSE(matches(*grammar, test.stranger));
  }
}

TEST_CASE("a look-behind sees all the text before it") {
  struct Case {
    const char* pattern;
    const char* member;
    const char* stranger;
  };
  for (const Case& test : std::initializer_list<Case>{{R"([a-z ]{1,30}(?<! )\.)", "a b.", "a ."},
                                                      {R"(([a-z-]+(?<!-)\.)+)", "a-b.c.", "a.b-."},
                                                      {".*(?<=^a+b*)c", "aabbc", "abac"},
                                                      {".*(?<=a(?=bc))..", "xabc", "xabd"},
                                                      {R"(.*(?<!\bé)(?<=(?<!x).))", "yy", "xy"},
                                                      {"(?=.*(?<=a)b).*", "cabc", "cbac"}}) {
    CAPTURE(test.pattern);
    const td::Grammar grammar = td::Grammar::regex(test.pattern);
    CHECK(matches(grammar, test.member));
    CHECK_FALSE(matches(grammar, test.stranger));
  }
  CHECK(fails(td::Grammar::try_regex("a(?<!a)b"), td::ErrorCode::unsatisfiable));
}

TEST_CASE("a state inside a look-behind can be saved") {
  const td::Grammar grammar = td::Grammar::regex("[ab]*(?<=aba)c");
  const td::Vocabulary vocabulary = byte_vocabulary();
  td::Matcher matcher{grammar, vocabulary};
  matcher.limit_rollback(0);
  REQUIRE(feed(matcher, times("ab", 300)));
  td::Matcher restored{grammar, vocabulary};
  restored.restore(matcher.save());
  CHECK(allowed(restored) == Tokens{'a', 'b'});
  CHECK(feed(restored, "ac"));
}

TEST_CASE("regex forms that cannot be enforced are refused by name") {
  for (const auto& [pattern, name] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"((a)\1)", "column 4: a back-reference"},
           {R"((?<x>a)\k<x>)", "back-reference"},
           {"(?P<x>a)(?P=x)", "back-reference"},
           {"(?>a*)a", "atomic"},
           {"a*+a", "possessive"},
           {"(a)(?(1)b)", "conditional"},
           {"a(?R)?", "recursion"},
           {"[[:alpha:]]", "POSIX"},
           {R"(\p{Klingon})", "Klingon"},
           {R"(\N{DIGIT ONE})", "name"}}) {
    CAPTURE(pattern);
    CHECK(fails(td::Grammar::try_regex(pattern), td::ErrorCode::unsupported, name));
  }
}

TEST_CASE("a syntax error gives line, column and what was expected") {
  using Faults = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [pattern, message] :
       Faults{{"\u00e9(a", "line 1, column 4: expected ')', found the end"},
              {"a\nb)", "line 2, column 2: expected the end"},
              {"[a", "column 3: expected ']'"},
              {"a**", "column 3: expected something to repeat"},
              {"[z-a]", "column 2: expected a range in ascending order"},
              {"a{3,2}", "column 2: expected a minimum"},
              {R"(\q)", "column 1: expected a known escape"},
              {R"(\x4)", "column 4: expected a hexadecimal digit"},
              {R"(\u{110000})", "at most U+10FFFF"},
              {"a(?i)b", "column 2: expected flags at the start"},
              {"a\\", "column 3: expected a character"},
              {"a\xFF", "column 2: expected UTF-8"}}) {
    CAPTURE(pattern);
    CHECK(fails(td::Grammar::try_regex(pattern), td::ErrorCode::syntax, message));
  }
  for (const auto& [text, message] : Faults{
           {"root = \"a\"", "line 1, column 6: expected '::=', found '='"},
           {"root ::= a\r\n\r\na ::= b", "line 3, column 7: expected a definition of the rule b"},
           {"a ::= \"a\"", "expected a rule named root"},
           {"root ::= \"a\nb ::= c", "line 1, column 10: expected '\"' to close"},
           {"root ::= (\"a\"", "column 14: expected ')'"},
           {"root ::= * \"a\"", "column 10: expected an item"},
           {"root ::= \"a\"{x}", "column 14: expected a number"},
           {R"(root ::= "\d")", "column 12: expected one of"},
           {R"(root ::= "\ud83e")", "surrogate"},
           {"root ::= <[x]>", "expected a digit"}}) {
    CAPTURE(text);
    CHECK(fails(td::Grammar::try_gbnf(text), td::ErrorCode::syntax, message));
  }
}

TEST_CASE("GBNF syntax") {
  for (const SyntaxCase& test : std::initializer_list<SyntaxCase>{
           {"# a\nroot ::= # b\n  a-1 ( # c\n \"#\"\n | [#] )? # d\r\na-1 ::= \"x\"", "x#", "x##"},
           {"\xEF\xBB\xBFroot ::= \"a\" |\n \"b\"\n  | snake_case\rsnake_case ::= \"c\"", "c",
            "ab"},
           {R"(root ::= "\x41\u00e9\U0001F980\t\"\\\[\]")", "A\u00e9\U0001F980\t\"\\[]", ""},
           {R"(root ::= [-a] [a-] [^\]^] [\x00-\x1F] .)", "--b\n\n", "--^\n\n"},
           {R"(root ::= "ab"{2} "c"{ 1 , } "d"{0,1}+)", "ababccdd", "abbc"},
           {"root ::= | \"a\" root \"b\"", "aabb", "aab"},
           {"root ::= a\na ::= b | \"x\"\nb ::= a | a a | ()", "xxx", "y"},
           {"root ::= e root \"x\" | \"y\"\ne ::= e e |", "yxx", "xy"},
           {"root ::= \"a\" | \"b\" stuck\nstuck ::= \"c\" stuck", "a", "bc"},
       }) {
    CAPTURE(test.source);
    const td::Grammar grammar = td::Grammar::gbnf(test.source);
    CHECK(matches(grammar, test.member));
    CHECK_FALSE(matches(grammar, test.stranger));
  }
  const td::Grammar twice = td::Grammar::gbnf("root ::= \"a\"\nroot ::= \"b\"");
  CHECK((matches(twice, "b") && !matches(twice, "a") && twice.notes().size() == 1));
  CHECK(fails(td::Grammar::try_gbnf("root ::= root \"a\""), td::ErrorCode::unsatisfiable));
}

TEST_CASE("GBNF names tokens") {
  const td::Vocabulary vocabulary = byte_vocabulary({"<b>"}, {"<think>", "</think>", "<pad>"});
  const td::Grammar grammar =
      td::Grammar::gbnf(R"(root ::= <think> !<[120]>* <[259]> (<b> "1" | "<b>2"))");
  td::Matcher matcher{grammar, vocabulary};
  CHECK(allowed(matcher) == Tokens{258});
  CHECK(matcher.forced_bytes().empty());
  CHECK(matcher.min_tokens() == 4);
  REQUIRE(matcher.accept_draft(Tokens{258, 'a', 257}) == 3);
  CHECK(allowed(matcher) == acceptable(matcher));
  CHECK((!allows(matcher, 'x') && !allows(matcher, 260)));
  REQUIRE(matcher.accept_draft(Tokens{259, 257}) == 2);
  CHECK(allowed(matcher) == Tokens{'1', '2'});

  td::Matcher timely{grammar, vocabulary, td::FinishWithin{5}};
  REQUIRE(timely.accept_draft(Tokens{258, 'a', 'b'}) == 2);
  CHECK(allowed(timely) == Tokens{259});
  for (const char* text : {"root ::= <nope>", "root ::= <[261]>"}) {
    CHECK(fails(td::Matcher::try_make(td::Grammar::gbnf(text), vocabulary),
                td::ErrorCode::bad_vocabulary, "no token"));
  }
  CHECK(fails(td::Matcher::try_make(td::Grammar::gbnf("root ::= !<[0]>"), {{"a", ""}, {1}},
                                    td::FinishWithin{1}),
              td::ErrorCode::bad_vocabulary, "no text token but those"));
  CHECK(fails(td::Matcher::try_make(td::Grammar::gbnf("root ::= <[256]>"), vocabulary),
              td::ErrorCode::unsupported, "stop id"));
}

TEST_CASE("any text in GBNF does not swallow a special token beside it") {
  const td::Vocabulary vocabulary = byte_vocabulary({}, {"<think>", "<pad>"});
  for (const char* text :
       {"root ::= [a] (<think> | .*)", "root ::= [a] <think>? .*", "root ::= [a] <think> | [a] .*",
        "root ::= [a] (open | .*)\nopen ::= <think>", "root ::= [a] open? .*\nopen ::= <think>",
        "root ::= [a] (<think> | any)\nany ::= .*"}) {
    CAPTURE(text);
    td::Matcher matcher{td::Grammar::gbnf(text), vocabulary};
    REQUIRE(feed(matcher, "a"));
    CHECK(allows(matcher, 'b'));
    CHECK(allows(matcher, 257));
    CHECK(!allows(matcher, 258));
    CHECK(allowed(matcher) == acceptable(matcher));
  }
}

TEST_CASE("labels must be UTF-8, and there must be one") {
  CHECK(fails(td::Grammar::try_choice({}), td::ErrorCode::unsatisfiable));
  CHECK(fails(td::Grammar::try_choice({"a", "b\xC3"}), td::ErrorCode::syntax, "label 1"));
}

}  // namespace grammar_test
