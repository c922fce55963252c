#include <string>

#include "schema/helpers.hpp"

using namespace schema_test;
using td::ErrorCode;
using td::detail::concat;

namespace {

/// `make(i)` for each i below `count`, with commas between.
template <std::invocable<int> Make>
std::string listed(int count, const Make& make) {
  std::string text;
  for (int i = 0; i < count; ++i) text += concat(i == 0 ? "" : ",", make(i));
  return text;
}

}  // namespace

TEST_CASE("a refusal names the keyword and its pointer") {
  CHECK(fails(build("{'properties':{'a/b':{'pattern':'(a)\\\\1'}}}"), ErrorCode::unsupported,
              "pattern at #/properties/a~1b/pattern"));
  CHECK(fails(build("{'items':[{'format':'regex'}]}"), ErrorCode::unsupported,
              "format at #/items/0/format"));
  CHECK(fails(build("{'$ref':'https://e.example/s'}"), ErrorCode::unsupported, "never fetched"));
  CHECK(
      fails(build("{'$dynamicRef':'#a'}"), ErrorCode::unsupported, "$dynamicRef at #/$dynamicRef"));
  CHECK(fails(build("{'not':{'uniqueItems':true}}"), ErrorCode::unsupported, "#/not/uniqueItems"));
  CHECK(fails(build("{'anyOf':[{'properties':{'a':{}}},true],'unevaluatedProperties':false}"),
              ErrorCode::unsupported, "#/unevaluatedProperties"));
  CHECK(fails(build("{'$schema':'http://json-schema.org/draft-03/schema#'}"),
              ErrorCode::unsupported, "#/$schema"));
}

TEST_CASE("a malformed schema is an error") {
  for (const char* schema :
       {"", "{", "[]", "1", "{'type':'int'}", "{'required':true}", "{'minimum':'1'}",
        "{'minLength':-1}", "{'maxItems':1.5}", "{'multipleOf':0}", "{'anyOf':[]}",
        "{'properties':{'a':3}}", "{'pattern':'('}", "{'$ref':'#/nowhere'}", "{'$ref':'#'}",
        "{'allOf':[{'$ref':'#'}]}", "{'not':{'$ref':'#'}}", "{'enum':1}",
        "{'type':'null','type':'string'}"}) {
    CAPTURE(schema);
    CHECK(fails(build(schema), ErrorCode::syntax));
  }
}

TEST_CASE("a schema that nothing satisfies is an error") {
  for (const char* schema :
       {"false", "{'enum':[]}", "{'type':'integer','minimum':1.1,'maximum':1.9}",
        "{'type':'string','pattern':'^(aa)+$','minLength':3,'maxLength':3}",
        "{'type':'object','required':['a'],'properties':{'a':{'$ref':'#'}}}",
        "{'type':'object','propertyNames':{'enum':['a']},'minProperties':2}"}) {
    CAPTURE(schema);
    CHECK(fails(build(schema), ErrorCode::unsatisfiable));
  }
  CHECK(next_after("{'properties':{'a':false,'b':{}},'additionalProperties':false}", "{'") ==
        "\\b");
}

TEST_CASE("a keyword that no text can reach does no harm") {
  expect("{'type':'null','format':'regex','$defs':{'a':{'$ref':'http://e.example/'}}}", {"null"},
         {});
}

TEST_CASE("lenient goes on and lists what it ignores") {
  const td::Grammar grammar = *build(
      "{'properties':{'a':{'type':'string','format':'regex','maxLength':1},"
      "'b':{'$ref':'http://e.example/'}}}",
      {.lenient = true});
  expect(grammar, {"{'a':'(','b':1}"}, {"{'a':'(('}"});
  REQUIRE(grammar.notes().size() == 2);
  CHECK(grammar.notes()[0].starts_with("format at #/properties/a/format: ignored"));
  CHECK(grammar.notes()[1].starts_with("$ref at #/properties/b/$ref: ignored"));
}

TEST_CASE("what means nothing in the draft is only a note") {
  CHECK(build("{'format':'color'}")->notes()[0].starts_with("format at #/format"));
  CHECK(build("{'nullable':true}")->notes()[0].starts_with("nullable at"));
  CHECK(
      build("{'const':1}", {.draft = td::SchemaDraft::draft4})->notes()[0].starts_with("const at"));
  CHECK(build("{'title':'x','format':'date'}")->notes().empty());
}

TEST_CASE("the limits on numbers hold at their edges") {
  const std::string most = times("1", 64);
  expect("{}", {most, most + "." + most, "1e999", "1e-999"},
         {most + "1", "0." + most + "1", "1e1000"});
  CHECK(next_after("{'type':'number','exclusiveMinimum':0}", "0." + times("0", 63)) == "123456789");
  CHECK(build("{'const':1e999}"));
  CHECK(fails(build("{'const':1e1000}"), ErrorCode::limit_exceeded));
  CHECK(build("{'multipleOf':0." + times("7", 18) + "}"));
  CHECK(fails(build("{'multipleOf':0." + times("7", 19) + "}"), ErrorCode::limit_exceeded));
  CHECK(build("{'maximum':" + times("7", 400) + "}"));
  CHECK(fails(build("{'maximum':" + times("7", 401) + "}"), ErrorCode::limit_exceeded));
}

TEST_CASE("the limits on options and nesting hold at their edges") {
  CHECK(build("{}", {.max_whitespace = 1000}));
  CHECK(fails(build("{}", {.max_whitespace = 1001}), ErrorCode::bad_parameter));
  CHECK(fails(build("{}", {.max_whitespace = 0}), ErrorCode::bad_parameter));
  CHECK(build(times("{'items':", 255) + "{}" + times("}", 255)));
  CHECK(fails(build(times("{'items':", 256) + "{}" + times("}", 256)), ErrorCode::limit_exceeded));
  const auto nested = [](int depth) {
    return times("{'allOf':[", depth) + "{'type':'null'}" + times("]}", depth);
  };
  CHECK(build(nested(100)));
  CHECK(fails(build(nested(101)), ErrorCode::limit_exceeded, "nests more than 100"));
}

TEST_CASE("the limits on size and work hold at their edges", "[heavy]") {
  const std::size_t most_bytes = std::size_t{16} << 20U;
  CHECK(build("{}" + std::string(most_bytes - 2, ' ')));
  CHECK(fails(build("{}" + std::string(most_bytes - 1, ' ')), ErrorCode::limit_exceeded));
  CHECK(build("{'examples':[0" + times(",0", 499'997) + "]}"));
  CHECK(fails(build("{'examples':[0" + times(",0", 499'998) + "]}"), ErrorCode::limit_exceeded));
  const auto choices = [](int count) {
    return "{'allOf':[" +
           listed(count,
                  [](int i) {
                    return concat("{'anyOf':[{'required':['a", i, "']},{'required':['b", i,
                                  "']}]}");
                  }) +
           "]}";
  };
  CHECK(build(choices(11)));
  CHECK(fails(build(choices(12)), ErrorCode::limit_exceeded, "2048 alternatives"));
  CHECK(build("{'pattern':'^a{29999}$'}"));
  CHECK(fails(build("{'pattern':'^a{30000}$'}"), ErrorCode::limit_exceeded, "too large"));
  const auto distinct = [](int count) {
    return concat("{'uniqueItems':true,'items':{'type':'string'},'minItems':", count, "}");
  };
  CHECK(build(distinct(1000)));
  CHECK(fails(build(distinct(1001)), ErrorCode::unsupported, "above 1000"));
  const auto patterns =
      listed(100, [](int i) { return concat("{'pattern':'^a{", 20'000 + i, "}$'}"); });
  CHECK(fails(build("{'anyOf':[" + patterns + "]}", {.lenient = true}), ErrorCode::limit_exceeded,
              "units of work"));
}

TEST_CASE("large counts, enums and objects are cheap", "[heavy]") {
  expect("{'maxItems':1e30,'maxLength':4294967296,'minProperties':1e9}", {"[1]", "'a'"},
         {"{'a':1}"});
  expect("{'enum':[" + listed(100'000, [](int i) { return concat("'w", i, "'"); }) + "]}",
         {"'w99999'"}, {"'w100000'"});
  expect("{'properties':{" +
             listed(50'000, [](int i) { return concat("'k", i, "':{'type':'null'}"); }) + "}}",
         {"{'k49999':null}"}, {"{'k49999':1}"});
  const auto tagged = [](int i) {
    return concat("{'properties':{'t':{'const':'t", i, "'}},'required':['t']}");
  };
  expect("{'type':'object','oneOf':[" + listed(500, tagged) + "]}", {"{'t':'t499'}"},
         {"{'t':'t500'}"});
}

TEST_CASE("a text may nest deeper than the call stack", "[heavy]") {
  td::Matcher matcher{td::Grammar::json(), bytes()};
  matcher.limit_rollback(1);
  CHECK(feed(matcher, times("[", 200'000)));
}
