#include <string>
#include <vector>

#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;

namespace {

std::vector<td::Tool> two_tools() {
  return {
      {"add", json("{'properties':{'n':{'$ref':'#/$defs/"
                   "n'}},'required':['n'],'$defs':{'n':{'type':'integer'}}}")},
      {"say", json("{'properties':{'n':{'$ref':'#/$defs/n'}},'$defs':{'n':{'type':'string'}}}")}};
}

constexpr std::string_view add_call = "{'name':'add','arguments':{'n':1}}";
constexpr std::string_view say_call = "{'name': 'say', 'arguments': {'n': 'x'}}";

}  // namespace

TEST_CASE("a call's arguments fit the tool that it names") {
  expect(td::Grammar::tool_calls(two_tools()), {add_call, say_call},
         {"{'name':'say','arguments':{'n':1}}", "{'name':'sub','arguments':{}}", "{'name':'say'}",
          "{'name':'say','arguments':1}", "{'arguments':{},'name':'say'}", "hello", ""});
  expect(td::Grammar::tool_calls(two_tools(), {.only = "say"}), {say_call}, {add_call});
  expect(td::Grammar::tool_calls(two_tools(), {.name_key = "tool", .arguments_key = "with"}),
         {"{'tool':'say','with':{}}"}, {say_call});
}

TEST_CASE("tools may come as OpenAI's array") {
  const std::string tools = json(
      "[{'type':'function','function':{'name':'add','parameters':{'required':['n']}}},"
      "{'type':'function','name':'ping'}]");
  expect(td::Grammar::tool_calls(tools), {add_call, "{'name':'ping','arguments':{}}"},
         {"{'name':'ping','arguments':{'n':1}}"});
}

TEST_CASE("several calls stand between their texts") {
  const auto call = [](std::string_view body) { return td::detail::concat("<c>\n", body, "</c>"); };
  const std::string two = call(add_call) + "\n" + call(say_call);
  td::ToolCallOptions options{.max_calls = 2, .before = "<c>\n", .after = "</c>"};
  expect(td::Grammar::tool_calls(two_tools(), options), {call(add_call), two},
         {add_call, two + "\n" + call(add_call), call(add_call) + "\n", "Sure. " + two});
  options.choice = td::ToolChoice::automatic;
  expect(td::Grammar::tool_calls(two_tools(), options), {"", "No need.", "Sure. " + two},
         {"Sure. <c>\nno", "<c>"});
  expect(td::Grammar::tool_calls(two_tools(), {.max_calls = 2, .separator = ""}),
         {td::detail::concat(add_call, say_call)},
         {td::detail::concat(add_call, say_call, add_call)});
  expect(td::Grammar::tool_calls(two_tools(), {.choice = td::ToolChoice::automatic}),
         {"{hi}", add_call}, {"{'name':1}"});
}

TEST_CASE("a tag that is a special token is written as that token") {
  const td::Vocabulary vocabulary = byte_vocabulary({}, {"<c>", "</c>"});
  const td::Grammar grammar =
      td::Grammar::tool_calls(two_tools(), {.before = "<c>", .after = "</c>"});
  td::Matcher matcher{grammar, vocabulary};
  CHECK(allowed(matcher) == Tokens{257});
  CHECK(matcher.min_tokens() == 2 + std::ssize(json("{'name':'say','arguments':{}}")));
  REQUIRE((matcher.accept(257) && feed(matcher, json(add_call))));
  CHECK(allowed(matcher) == Tokens{258});
  REQUIRE(matcher.accept(258));
  CHECK(allowed(matcher) == Tokens{stop_id});
}

TEST_CASE("a bad list of tools is an error that names the tool") {
  using td::ErrorCode;
  const auto with = [](const td::Tool& more, const td::ToolCallOptions& options = {}) {
    std::vector<td::Tool> tools = two_tools();
    tools.push_back(more);
    return td::Grammar::try_tool_calls(tools, options);
  };
  CHECK(fails(with({"add", "{}"}), ErrorCode::bad_parameter, "two tools are named \"add\""));
  CHECK(fails(with({"x", "{"}), ErrorCode::syntax, "tool \"x\""));
  CHECK(fails(with({"x", "false"}), ErrorCode::unsatisfiable, "\"x\""));
  CHECK(fails(with({"x", json("{'required':1}")}), ErrorCode::syntax, "x#/required"));
  CHECK(fails(with({"x", "{}"}, {.only = "y"}), ErrorCode::bad_parameter, "no tool is named"));
  CHECK(fails(with({"x", "{}"}, {.max_calls = 0}), ErrorCode::bad_parameter, "max_calls"));
  CHECK(fails(with({"x", "false"}, {.only = "x"}), ErrorCode::unsatisfiable, "\"x\""));
  CHECK(fails(td::Grammar::try_tool_calls({td::Tool{"x", "false"}}), ErrorCode::unsatisfiable,
              "\"x\""));
  CHECK(fails(td::Grammar::try_tool_calls("[]"), ErrorCode::bad_parameter, "no tool"));
  CHECK(fails(td::Grammar::try_tool_calls(json("[{'type':'web_search'}]")), ErrorCode::unsupported,
              "tools[0]"));
}
