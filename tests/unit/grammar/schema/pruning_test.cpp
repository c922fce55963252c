#include <string>
#include <vector>

#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;
using td::detail::concat;

// None of these schemas can be built without pruning.

namespace {

/// Keeps the try without pruning short.
constexpr td::JsonOptions modest{.limits = {.build_work = 200'000}};

/// `{'k0':...}`, `{'k1':...}` and so on, of which exactly one must hold.
std::string one_key_of(int count) {
  const auto branch = [](int i) {
    return concat("{'required':['k", i, "'],'properties':{'k", i, "':{'type':'null'}}}");
  };
  return combined("oneOf", count, branch);
}

}  // namespace

TEST_CASE("each branch of a oneOf may require a key of its own") {
  for (const bool lenient : {false, true}) {
    td::JsonOptions options = modest;
    options.lenient = lenient;
    expect(one_key_of(20), {"{'k3':null}", "{'k0':1,'k19':null}"},
           {"{}", "{'k3':1}", "{'k0':null,'k19':null}"}, options);
  }
}

TEST_CASE("a tag may be required outside the oneOf") {
  const std::string kinds = combined("oneOf", 12, [](int i) {
    return concat("{'properties':{'t':{'const':", i, "},'a", i, "':{'type':'null'},'b", i,
                  "':{'type':'null'}}}");
  });
  for (const std::string& schema : {"{'required':['t'],'allOf':[" + kinds + "]}",
                                    "{'allOf':[" + kinds + ",{'required':['t']}]}"})
    expect(schema, {"{'t':3,'a3':null,'a4':1}"}, {"{'t':3,'b3':1}", "{'t':12}", "{}"}, modest);
}

TEST_CASE("a branch without a tag may stand beside many with one") {
  const std::string tagged = listed(14, [](int i) {
    return concat("{'required':['t','a", i, "','b", i, "'],'properties':{'t':{'const':'", i,
                  "'}}}");
  });
  expect("{'oneOf':[{'required':['t','x']}," + tagged + "]}",
         {"{'t':'2','x':0,'a2':0}", "{'t':'2','a2':0,'b2':0}", "{'t':'3','x':0,'a2':0,'b2':0}"},
         {"{'t':'2','x':0,'a2':0,'b2':0}", "{'t':'2','a2':0}"}, modest);
}

TEST_CASE("many keys may depend on the value of one") {
  const std::string consequences = listed(
      16, [](int i) { return concat("'k", i, "':{'properties':{'t':{'const':", i % 3, "}}}"); });
  expect("{'dependentSchemas':{" + consequences + "}}",
         {"{'t':1,'k1':0,'k13':0}", "{'k0':0,'k1':0}", "{'t':7}"},
         {"{'t':1,'k1':0,'k15':0}", "{'t':7,'k2':0}"}, modest);
}

TEST_CASE("a contains that all items or none must meet is no obstacle") {
  expect("{'uniqueItems':true,'items':{'type':'integer'},'contains':{'type':'number'}}", {"[1,2]"},
         {"[]", "[1,1]"});
  expect("{'maxItems':2,'contains':{'const':1},'not':{'contains':{'const':2}}}", {"[3,1]"},
         {"[1,2]", "[3]", "[1,1,1]"});
}

TEST_CASE("the last key of an object may be one that negations ask for") {
  expect(
      "{'maxProperties':2,'required':['r'],'allOf':[{'not':{'propertyNames':{'pattern':'^[^a]*$'}}}"
      ","
      "{'not':{'patternProperties':{'b':{'type':'null'}}}}]}",
      {"{'r':0,'ab':1}"}, {"{'r':0}", "{'r':0,'a':1}", "{'r':0,'ab':null}", "{'r':0,'a':1,'b':1}"});
}

TEST_CASE("tool calls and the schemas in a grammar are pruned too") {
  const std::string schema = json(one_key_of(20));
  const std::vector<td::Tool> tools{{"f", schema}};
  expect(*td::Grammar::try_tool_calls(tools, {.json = modest}),
         {"{'name':'f','arguments':{'k3':null}}"}, {"{'name':'f','arguments':{'k3':1}}"});
  expect(*td::Grammar::try_lark("start: %json " + schema, {}, modest), {"{'k3':null}"}, {"{}"});
  // Both tries count against the work that the schemas of one grammar share.
  CHECK(fails(td::Grammar::try_lark("start: %json " + schema + " | %json {}", {}, modest),
              td::ErrorCode::limit_exceeded, "all schemas together"));
}
