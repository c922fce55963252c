#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;
using td::ErrorCode;

TEST_CASE("a refusal names the keyword and its pointer") {
  CHECK(fails(build("{'properties':{'a/b':{'pattern':'(a)\\\\1'}}}"), ErrorCode::unsupported,
              "pattern at #/properties/a~1b/pattern"));
  CHECK(fails(build("{'items':[{'format':'idn-email'}]}"), ErrorCode::unsupported,
              "format at #/items/0/format"));
  CHECK(fails(build("{'$ref':'https://e.example/s'}"), ErrorCode::unsupported, "never fetched"));
  CHECK(
      fails(build("{'$dynamicRef':'#a'}"), ErrorCode::unsupported, "$dynamicRef at #/$dynamicRef"));
  CHECK(fails(build("{'not':{'uniqueItems':true}}"), ErrorCode::unsupported, "#/not/uniqueItems"));
  CHECK(fails(build("{'$schema':'http://json-schema.org/draft-03/schema#'}"),
              ErrorCode::unsupported, "#/$schema"));
}

TEST_CASE("a refusal says what the sender can change") {
  CHECK(fails(build("{'uniqueItems':true,'items':{'maxProperties':1}}"), ErrorCode::unsupported,
              "have any number of them"));
  CHECK(fails(build("{'uniqueItems':true,'minItems':3,'items':{'enum':[[1],[2]]}}"),
              ErrorCode::unsupported, "lower minItems"));
  CHECK(fails(build("{'maxItems':3,'contains':{'const':1},'allOf':[{'contains':{'const':2}}]}"),
              ErrorCode::unsupported, "with no maxItems"));
  CHECK(fails(build("{'maxProperties':2,'not':{'additionalProperties':{'type':'null'}}}"),
              ErrorCode::unsupported, "with no maxProperties"));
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
  expect("{'type':'null','format':'idn-email','$defs':{'a':{'$ref':'http://e.example/'}}}",
         {"null"}, {});
}

TEST_CASE("lenient goes on and lists what it ignores") {
  const td::Grammar grammar = *build(
      "{'properties':{'a':{'type':'string','format':'idn-email','maxLength':1},"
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

TEST_CASE("a keyword that is null is absent, with a note") {
  const td::Grammar grammar = *build("{'type':'object','required':null,'enum':null}");
  expect(grammar, {"{}"}, {"null"});
  REQUIRE(grammar.notes().size() == 2);
  CHECK(grammar.notes()[0] == "required at #/required: it is null, and read as absent");
  expect("{'const':null}", {"null"}, {"1"});
}

TEST_CASE("a POSIX class gets a note") {
  const td::Grammar grammar = *build("{'pattern':'^[[:alpha:]]$'}");
  expect(grammar, {"'a]'"}, {"'b'"});
  REQUIRE(grammar.notes().size() == 1);
  CHECK(grammar.notes()[0].starts_with("pattern at #/pattern: ECMAScript has no POSIX"));
  CHECK(build("{'pattern':'[:a:]'}")->notes().empty());
}

TEST_CASE("options enforce nullable and the versions of a UUID") {
  for (const char* schema : {"{'type':'string','nullable':true}", "{'enum':['a'],'nullable':true}",
                             "{'oneOf':[{'const':'a'},{'const':'b','nullable':true}]}"}) {
    expect(schema, {"'a'", "null"}, {"1"}, {.nullable = true});
    expect(schema, {"'a'"}, {"null"});
  }
  const std::string_view fourth = "'f47ac10b-58cc-4372-a567-0e02b2c3d479'";
  expect("{'format':'uuid4'}", {fourth}, {"'f47ac10b-58cc-4372-c567-0e02b2c3d479'", "'a'"},
         {.uuid_versions = true});
  expect("{'format':'uuid5'}", {}, {fourth}, {.uuid_versions = true});
  expect("{'format':'uuid4'}", {"'a'"}, {});
}

TEST_CASE("every skipped keyword gets its note, also beside a reference") {
  CHECK(build("{'const':1,'contains':{}}", {.draft = td::SchemaDraft::draft4})->notes().size() ==
        2);
  for (const char* schema : {"{'$ref':'#/$defs/a','nullable':true,'$defs':{'a':{'type':'string'}}}",
                             "{'not':{'type':'null'},'nullable':true}"}) {
    const td::Grammar grammar = *build(schema);
    REQUIRE(grammar.notes().size() == 1);
    CHECK(grammar.notes()[0].starts_with("nullable at #/nullable"));
    expect(grammar, {"'a'"}, {"null"});
  }
}
