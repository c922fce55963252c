#include <cfenv>
#include <string>

#include "tokendraw/core/on_exit.hpp"
#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;

TEST_CASE("any JSON is strict JSON") {
  expect(td::Grammar::json(),
         {"null", "-0", "1.5e-3", "'\\u00e9\\ud83e\\udd80/\\/'", "[ 1 ,\n{'a' : []}\t]"},
         {"", " 1", "1 ", "01", "1.", "+1", "12e1", "0e1", "[1,]", "{'a':1,}",
          "{'a':1,'\\u0061':2}", "'\\ud83e'", "'\\udd80'", "'\\ud83e\\u0041'", "'\xC0\x80'",
          "'\xED\xA0\x80'", "'\n'", "nul"});
}

TEST_CASE("numbers compare as exact decimals") {
  expect("{'maximum':0.3}", {"0.3", "0.30", "3e-1"}, {"0.30000000000000000001", "3.1e-1"});
  expect("{'multipleOf':0.01}", {"19.99", "0.07", "1e300", "1.230"}, {"0.075", "1e-3"});
  expect("{'const':9007199254740993}", {"9007199254740993.0"}, {"9007199254740992"});
  expect("{'exclusiveMaximum':1e400}", {"9.9e399"}, {"1e400"});
  expect("{'allOf':[{'multipleOf':4},{'multipleOf':0.6}]}", {"12", "-2.4e1"}, {"4", "6"});
  expect("{'enum':[1,2,3,7,-1]}", {"2", "2.0", "7", "-1"}, {"1.5", "4", "0", "-2"});
  expect("{'type':'integer'}", {"1.0", "1.5e1"}, {"1.5", "1e-1"});
  expect("{'type':'integer'}", {"1"}, {"1.0", "1e1"}, {.draft = td::SchemaDraft::draft4});
  expect("{'not':{'type':'integer'}}", {"1.0"}, {"1"}, {.draft = td::SchemaDraft::draft4});
  expect("{'minimum':1,'exclusiveMinimum':true}", {"1.1"}, {"1"});
}

TEST_CASE("a digit is allowed only if the number can still fit") {
  const td::JsonOptions draft4{.draft = td::SchemaDraft::draft4};
  CHECK(next_after("{'type':'integer','minimum':250,'maximum':420}", "", draft4) == "234");
  CHECK(next_after("{'type':'integer','minimum':250,'maximum':420}", "4", draft4) == "012");
  CHECK(next_after("{'multipleOf':25,'maximum':999,'minimum':100}", "12") == "5");
  CHECK(next_after("{'type':'integer','maximum':99,'minimum':0}", "1.5e") == "+01");
}

TEST_CASE("patterns search decoded characters as ECMAScript does") {
  expect("{'pattern':'^é.$'}", {"'\\u00e9\\ud83e\\udd80'", "'é\\t'"},
         {"'é\\n'", "'é\\r'", "'éa\\n'"});
  expect("{'pattern':'^\\\\d\\\\s$'}", {"'1\\u00a0'"}, {"'\\u0661 '"});
  expect("{'pattern':'^(?!ab)[a-c]+$'}", {"'a'", "'acb'"}, {"'abc'"});
  CHECK(next_after("{'pattern':'^(aaa|bb)+$','minLength':4,'maxLength':4}", "'") == "\\b");
}

TEST_CASE("formats follow their RFCs") {
  const auto format = [](std::string_view name, Texts valid, Texts invalid) {
    const td::Grammar grammar = *build(td::detail::concat("{'format':'", name, "'}"));
    for (const std::string_view text : valid)
      expect(grammar, {td::detail::concat('"', text, '"')}, {});
    for (const std::string_view text : invalid)
      expect(grammar, {}, {td::detail::concat('"', text, '"')});
  };
  format("date", {"2024-02-29", "2000-02-29"},
         {"2023-02-29", "1900-02-29", "2024-04-31", "2024-1-01"});
  format("time", {"08:30:06.2+01:00", "23:59:60Z"},
         {"08:30:06", "24:00:00Z", "22:59:60Z", "23:59:60+01:00"});
  format("date-time", {"1963-06-19t08:30:06z"}, {"1963-06-19 08:30:06Z", "1963-06-19"});
  format("duration", {"P4DT12H30M5S", "P2W", "PT0S"}, {"P", "PT", "P1Y2W", "P1D2H", "P1Y2D"});
  format("email", {"a.b+c@d.example", "\\\"a b\\\"@c", "a@[127.0.0.1]", "a@[IPv6:::1]"},
         {"a", ".a@b", "a..b@c", "a@b=c", "a@-b"});
  format("hostname", {"a-1.example", times("a", 63), times("a.", 126) + "a"},
         {"", "-a", "a_b", "a.", times("a", 64), times("a.", 126) + "ab"});
  format("ipv4", {"192.168.0.255"}, {"256.0.0.1", "01.2.3.4", "1.2.3"});
  format("ipv6", {"::", "1::8", "::ffff:1.2.3.4", "1:2:3:4:5:6:7::"},
         {"1::2::3", "12345::", "1:2:3:4:5:6:7", "1:2:3:4::5:6:7:8"});
  format("uri", {"urn:a:b", "http://u@[::1]:80/%20?q#f"}, {"/a", "a b:c", "a:%zz", "a:é"});
  format("uri-reference", {"", "../a#b", "//h"}, {"\\\\a", "1:b", "#a#"});
  format("iri", {"a:é"}, {"é"});
  format("uuid", {"2EB8AA08-aa98-11ea-b4aa-73b441d16380"}, {"2eb8aa08aa9811eab4aa73b441d16380"});
  format("uri-template", {"/a/{b:1}{?c,d*}"}, {"{a", "{a:0}"});
  format("json-pointer", {"", "/a~1b/"}, {"a", "/~2"});
  format("relative-json-pointer", {"0#", "12/a"}, {"/a", "01/a"});
  expect("{'format':'date'}", {"'soon'"}, {}, {.formats = false});
  expect("{'format':'regex'}", {"'('"}, {}, {.formats = false});
}

TEST_CASE("keys come in any order, and never twice") {
  const char* schema = "{'properties':{'a':{'type':'integer'},'b':{}},'required':['b']}";
  expect(schema, {"{'b':1,'a':2}", "{'x':1,'\\u0062':2}"},
         {"{'a':1}", "{'b':1,'b':1}", "{'x':1,'b':1,'x':1}", "{'b':1,'\\u0061':'x'}"});
  const char* two_keys = "{'patternProperties':{'^[ab]$':{}},'additionalProperties':false}";
  CHECK(next_after(two_keys, "{'a':null,'") == "\\b");
  CHECK(next_after(two_keys, "{'a':null,'b':null") == "}");
  CHECK(next_after("{'required':['z'],'maxProperties':2}", "{'a':1,'") == "\\z");
}

TEST_CASE("an option holds keys to the schema's order") {
  const td::JsonOptions ordered{.key_order = td::KeyOrder::schema};
  expect("{'properties':{'why':{},'note':{},'answer':{}},'required':['answer']}",
         {"{'why':1,'answer':2}", "{'answer':2,'y':1,'x':1}"},
         {"{'answer':2,'why':1}", "{'x':1,'answer':2}"}, ordered);
  expect("{'allOf':[{'properties':{'z':{}}}],'properties':{'a':{}}}", {"{'z':1,'a':1}"},
         {"{'a':1,'z':1}"}, ordered);
  CHECK(next_after(
            "{'properties':{'a':{},'b':{},'c':{}},'minProperties':2,'additionalProperties':false}",
            "{'", ordered) == "\\ab");
}

TEST_CASE("unique items are compared as values") {
  expect("{'uniqueItems':true}", {"[1,'1',true,[1],{'a':1}]", "[[1,2],[2,1]]"},
         {"[1,1.0]", "[0,-0]", "['a','\\u0061']", "[null,null]",
          "[{'a':1,'b':[2]},{'b':[2.0],'a':1}]"});
  CHECK(next_after("{'uniqueItems':true,'items':{'type':'boolean'}}", "[true,") == "f");
  CHECK(next_after("{'uniqueItems':true,'items':{'enum':['a',2]}}", "[2,'a'") == "]");
  CHECK(fails(build("{'type':'array','uniqueItems':true,'minItems':3,'items':{'type':'boolean'}}"),
              td::ErrorCode::unsatisfiable));
}

TEST_CASE("contains leaves room for its matches") {
  CHECK(next_after("{'contains':{'type':'null'},'maxItems':2}", "[1,") == "n");
  expect("{'contains':{'const':1},'minContains':2,'maxContains':2}", {"[1,0,1]"},
         {"[1]", "[1,1,1]"});
  expect("{'allOf':[{'contains':{'minimum':5}},{'contains':{'multipleOf':2}}]}", {"[6]", "[2,5]"},
         {"[2,3]"});
}

TEST_CASE("combinators are exact") {
  expect("{'oneOf':[{'required':['a']},{'required':['b']}],'type':'object'}", {"{'a':1}"},
         {"{'a':1,'b':1}", "{}"});
  expect("{'oneOf':[{'items':{'type':'string'}},{'items':{'type':'null'}}]}", {"['a']", "[null]"},
         {"[]", "['a',null]"});
  expect("{'not':{'additionalProperties':{'type':'null'}}}", {"{'a':null,'b':1}"},
         {"{'a':null}", "1"});
  expect(
      "{'if':{'properties':{'k':{'const':1}}},'then':{'required':['a']},'else':{'maxProperties':1}"
      "}",
      {"{'a':0,'k':1}", "{'k':2}"}, {"{'k':1}", "{'a':0,'k':2}"});
  expect("{'dependencies':{'a':['b'],'c':{'maxProperties':1}}}", {"{'b':1,'a':1}", "{'c':1}"},
         {"{'a':1}", "{'c':1,'b':1}"});
  expect("{'allOf':[{'properties':{'a':{}}}],'unevaluatedProperties':false}", {"{'a':1}"},
         {"{'b':1}"});
}

TEST_CASE("references resolve within the document") {
  expect(
      "{'$id':'http://e.example/a/r','$defs':{'x':{'$id':'../"
      "x','$anchor':'n','type':'null'}},'items':{'$ref':'/x#n'}}",
      {"[null]"}, {"[1]"});
  expect(
      "{'definitions':{'a/b "
      "c':{'id':'#it','type':'null'}},'items':[{'$ref':'#/definitions/a~1b%20c'},{'$ref':'#it'}]}",
      {"[null,null]"}, {"[1]", "[null,1]"});
  const char* beside = "{'$defs':{'n':{'type':'integer'}},'$ref':'#/$defs/n','minimum':5}";
  expect(beside, {"5"}, {"4"});
  expect(beside, {"4"}, {"4.5"}, {.draft = td::SchemaDraft::draft7});
}

TEST_CASE("whitespace is compact, fixed or flexible, and bounded") {
  expect("{}", {"{'a':[1,2]}"}, {"[1, 2]"}, {.whitespace = td::JsonWhitespace::compact});
  expect("{}", {"{'a': [1, 2], 'b': {}}"}, {"[1,2]", "[ 1]", "[1,  2]", "[1,\n2]", "{'a' : 1}"},
         {.whitespace = td::JsonWhitespace::fixed});
  expect("{}", {"[" + times("\n", 40) + "'" + times(" ", 99) + "']"}, {"[" + times(" ", 41) + "]"});
  expect("{}", {"[1  ]"}, {"[1   ]"}, {.max_whitespace = 2});
}

TEST_CASE("what the schema fixes is forced") {
  const char* schema =
      "{'type':'object','properties':{'name':{'type':'string'},'unit':{'const':'kg'}},"
      "'required':['name','unit'],'additionalProperties':false}";
  td::Matcher matcher{
      *build(schema, {.key_order = td::KeyOrder::schema, .whitespace = td::JsonWhitespace::fixed}),
      bytes()};
  CHECK(matcher.forced_bytes() == json("{'name': '"));
  REQUIRE(feed(matcher, json("{'name': 'x'")));
  CHECK(matcher.forced_bytes() == json(", 'unit': 'kg'}"));
}

TEST_CASE("the fewest tokens are those of a shortest text") {
  const auto fewest = [](std::string_view schema) {
    return td::Matcher{*build(schema), bytes()}.min_tokens();
  };
  CHECK(fewest("{'type':'integer','minimum':1000000}") == 3);
  CHECK(fewest("{'type':'array','minItems':2,'items':{'enum':['long',true]}}") == 11);
  CHECK(fewest("{'type':'object','anyOf':[{'required':['a','bbbbbb']},{'required':['cc']}]}") == 8);
  CHECK(fewest("{'type':'string','format':'date'}") == 12);
}

TEST_CASE("the rounding mode moves no bound of a schema") {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    CAPTURE(mode);
    const td::detail::OnExit restore{[] { std::fesetround(FE_TONEAREST); }};
    REQUIRE(std::fesetround(mode) == 0);
    expect("{'minimum':0.1,'maximum':0.3}", {"0.1", "0.3"},
           {"0.09999999999999999999", "0.30000000000000000001"});
    expect("{'multipleOf':1e-320,'exclusiveMinimum':0}", {"3e-320"}, {"0", "1.5e-320"});
  }
}
