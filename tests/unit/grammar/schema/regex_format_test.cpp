#include <string>
#include <string_view>

#include "tokendraw/json/write.hpp"
#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;
using td::ErrorCode;

namespace {

void expect_verdicts(Texts texts, bool as_regex, bool as_none) {
  const td::Grammar regexes = *build("{'format':'regex'}");
  const td::Grammar others = *build("{'not':{'format':'regex'}}");
  for (const std::string_view text : texts) {
    CAPTURE(text);
    std::string written;
    td::detail::write_json_string(written, text);
    CHECK(matches(regexes, written) == as_regex);
    CHECK(matches(others, written) == as_none);
  }
}

std::string nested(int depth) { return times("(", depth) + times(")", depth); }

}  // namespace

// tests/peers/schema/check.py has Node.js judge many more.
TEST_CASE("the format regex and its negation take only what they are sure of", "[heavy]") {
  expect_verdicts({"", "^/api/(.*)$", R"(^v(?<version>\d+(\.\d+){0,2})$)", "(?<![a-z])x+?(?=y)",
                   R"([\w-.][]][^][+--][\x00-\x08\u4e00-\u9fa5])", "[а-яÀ-ÿ]{12,15}b{32,64}",
                   R"(^\${\p{L}+}a{,2}(a)\1)", nested(8)},
                  true, false);
  expect_verdicts({"(", "a)", "[a", "a\\", "*", "a**", "a|+", "^?", "(?<=a)*", "(?a)"}, false,
                  true);
  // Some of these are regexes, and some are none.
  expect_verdicts({nested(9), "(?<a>)(?<b>)", "(?<a>)(?<a>)", R"((?<a>)\k<a>)", "(?<=(a))", "[z-a]",
                   "a{15,12}", "a{5,01}", "a{21,22}", R"([\x7f-\x20])", "[😀-🙏]", "{1}"},
                  false, false);
}

TEST_CASE("a text past the limits of the format regex gets in by no combinator", "[heavy]") {
  const std::string deep = "'" + nested(9) + "'";
  expect("{'oneOf':[{'format':'regex'},{'type':'string'}]}", {"'('"}, {"'a'", deep});
  expect("{'not':{'allOf':[{'not':{'format':'regex'}}]}}", {"'a'"}, {"'('", "'[z-a]'"});
  expect("{'anyOf':[{'format':'regex'},{'type':'string'}]}", {"'('", deep}, {});
  expect("{'if':{'format':'regex'},'then':{'maxLength':1}}", {"'a'", "'(('"}, {"'ab'", deep});
  expect("{'format':'regex','enum':['a*','*']}", {"'a*'"}, {"'*'"});
  expect("{'format':'regex','pattern':'^/.+/$','maxLength':4}", {"'/a+/'"}, {"'/(/'", "'/abc/'"});
  CHECK(fails(build("{'oneOf':[{'format':'regex'},{'const':" + deep + "}]}"),
              ErrorCode::limit_exceeded, "past the limits of the format"));
}

TEST_CASE("keys may have the format regex", "[heavy]") {
  expect("{'propertyNames':{'format':'regex'},'properties':{'(':{},'a':{}}}",
         {"{'a':1,'^b+':2}", "{}"}, {"{'(':1}", "{'[':1}"});
  CHECK(fails(build("{'not':{'propertyNames':{'format':'regex'}}}"), ErrorCode::unsupported,
              "on keys"));
  CHECK(fails(build("{'propertyNames':{'not':{'format':'regex'}}}"), ErrorCode::unsupported,
              "for all keys"));
}
