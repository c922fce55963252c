// What a request's tools let the model write, without a chat format.

#include <string>
#include <string_view>
#include <vector>

#include "constraint_checks.hpp"

namespace constraint_checks {

constexpr std::string_view tagged = R"({"tool_call_before":"<c>","tool_call_after":"</c>"})";

std::string call(const std::string& name, const std::string& arguments = "{}") {
  return R"({"name":")" + name + R"(","arguments":)" + arguments + "}";
}

std::string requiring(const std::string& tools) {
  return R"({"tool_choice":"required","tools":[)" + tools + "]}";
}

TEST_CASE("optional calls that nothing opens are noted, and not masked") {
  const std::string_view json = R"({"tools":[{"name":"f"}]})";
  const Config config = Config::parse(json, Dialect::openai);
  CHECK_FALSE(td::make_grammar(config));
  CHECK(config.notes == Texts{"tools has no effect without a chat_format or tool_call_before: an "
                              "optional call is not checked"});
  CHECK(Config::parse(json, Dialect::openai, Config{.chat_format = "qwen3"}).notes.empty());
  check_constraint(Dialect::native, R"({"version":1,"tools":[{"name":"f","schema":{}}]})", "hi",
                   R"({"name":"Ada"})");
  CHECK(Config::parse(R"({"tools":[{"name":"f"}],"tool_choice":"none"})", Dialect::openai)
            .tools.size() == 1);
}

TEST_CASE("optional tools beside a response format give a call or an instance") {
  const std::string json = R"({"tools":[{"name":"f"}],"guided_json":{"type":"array"}})";
  CHECK(Config::parse(json, Dialect::openai).notes.empty());
  check_constraint(Dialect::openai, json, call("f"), call("g"));
  check_constraint(Dialect::openai, json, "[1]", "hi", tagged);
  check_constraint(Dialect::openai, json, "<c>" + call("f") + "</c>", "[1]<c>" + call("f") + "</c>",
                   tagged);
}

TEST_CASE("the model may stop after a newline that follows its last call") {
  const std::string one = "<c>" + call("f") + "</c>";
  check_constraint(Dialect::openai, R"({"tools":[{"name":"f"}]})", one + "\n", one + "\n\n",
                   tagged);
  check_constraint(Dialect::native,
                   R"({"version":1,"parallel_tool_calls":true,"tools":[{"name":"f","schema":{}}]})",
                   one, one + "\n", tagged);
}

TEST_CASE("an optional call may open with a special token and then some bytes") {
  const std::string_view mistral = R"({"tool_call_before":"[TOOL_CALLS][","tool_call_after":"]"})";
  const std::string json = R"({"tools":[{"name":"f"}]})";
  check_constraint(Dialect::openai, json, "a [TOOL_CALLS][" + call("f") + "]", "a [TOOL_CALLS][x",
                   mistral);
  const td::Vocabulary vocabulary{{"", "", "a", "[", call("f"), "]"}, {0}, {{1, "[TOOL_CALLS]"}}};
  Config config = Config::parse(json, Dialect::openai, Config::parse(mistral));
  td::AnySampler sampler = td::make_sampler(config, vocabulary);
  const auto after = [&sampler](td::Token token) {
    sampler.accept(token);
    return kept_by(sampler, std::vector<float>(6));
  };
  CHECK(after(2) == Tokens{0, 1, 2, 3, 4, 5});
  CHECK(after(1) == Tokens{3});
  CHECK(after(3) == Tokens{4});
  CHECK(after(4) == Tokens{5});
  CHECK(after(5) == Tokens{0});
}

TEST_CASE("a tool's keys come in any order unless it is strict, and no others come") {
  const std::string keys =
      R"("parameters":{"properties":{"owner":{},"path":{},"repo":{"properties":{"a":{},"b":{}}}}}})";
  const std::string json = requiring(R"({"name":"s","strict":true,)" + keys + R"(,{"name":"l",)" +
                                     keys + R"(,{"name":"t","strict":true,)" + keys);
  const std::string mixed = R"({"owner":1,"repo":{"b":1,"a":2},"path":3})";
  check_constraint(Dialect::openai, json, call("l", mixed), call("l", R"({"paths":1})"));
  for (const char* strict : {"s", "t"})
    check_constraint(Dialect::openai, json, call(strict, R"({"owner":1,"path":3})"),
                     call(strict, mixed));
  check_constraint(Dialect::openai, json, call("s"), call("s", R"({"paths":1})"));
  check_constraint(Dialect::openai, json, call("l"), R"({"arguments":{},"name":"l"})");
}

TEST_CASE("what a tool's schema cannot enforce is noted, unless the tool is strict") {
  for (const std::string fault :
       {R"({"format":"idn-email"})", R"({"$ref":"#/nowhere"})", R"({"type":"int"})"}) {
    const std::string schema =
        R"("parameters":{"properties":{"n":{"type":"null"},"x":)" + fault + "}}}";
    const std::string json =
        requiring(R"({"name":"f",)" + schema + R"(,{"name":"g","strict":true})");
    check_constraint(Dialect::openai, json, call("f", R"({"x":"a"})"), call("f", R"({"n":1})"));
    const td::Grammar grammar = td::make_grammar(Config::parse(json, Dialect::openai)).value();
    REQUIRE(grammar.notes().size() == 1);
    CHECK_THAT(grammar.notes()[0], ContainsSubstring("f#/properties/x"));
    CHECK_THAT(masked_refusal(requiring(R"({"name":"g"},{"name":"f","strict":true,)" + schema),
                              Dialect::openai),
               ContainsSubstring("f#/properties/x"));
  }
}

TEST_CASE("custom tools, namespaces and Anthropic's client tools can be called") {
  const std::string json = requiring(R"({"type":"custom","name":"free"},
      {"type":"custom","custom":{"name":"id","format":{"type":"grammar","grammar":{"syntax":"regex","definition":"(?i)a|b+"}}}},
      {"type":"namespace","name":"crm","tools":[{"type":"function","name":"find"},{"type":"function","name":"free"}]},
      {"type":"bash_20250124","name":"bash"},{"type":"text_editor_20250728","name":"edit"},
      {"type":"memory_20250818","name":"memory"},{"type":"computer_20251124","name":"computer"})");
  CHECK(Config::parse(json, Dialect::openai).notes.empty());
  const auto check = [&json](const std::string& name, const std::string& good,
                             const std::string& bad) {
    check_constraint(Dialect::openai, json, call(name, good), call(name, bad));
  };
  check("free", R"({"input":"x"})", "{}");
  check("id", R"({"input":"bB"})", R"({"input":"ab"})");
  check("find", "{}", R"({"a":1})");
  check("crm.free", "{}", R"({"input":"x"})");
  check("bash", R"({"command":"ls"})", R"({"command":1})");
  check("edit", R"({"command":"view","path":"a"})", R"({"command":"view"})");

  const std::string lark = requiring(
      R"({"type":"custom","name":"sum","format":{"type":"grammar","syntax":"lark","definition":"start: \"1\""}})");
  CHECK(Config::parse(lark, Dialect::openai).tools.at(0).input_grammar == "start: \"1\"");
  CHECK_THAT(masked_refusal(lark, Dialect::openai),
             ContainsSubstring("\"sum\" has an input_grammar"));
}

TEST_CASE("a choice may name a custom tool, and a subset a hosted one") {
  const std::string tools =
      R"({"tools":[{"name":"f"},{"type":"custom","name":"c"},{"type":"web_search"}],"tool_choice":)";
  const std::string custom = call("c", R"({"input":""})");
  check_constraint(Dialect::openai, tools + R"({"type":"custom","custom":{"name":"c"}}})", custom,
                   call("f"));
  check_constraint(
      Dialect::openai,
      tools +
          R"({"type":"allowed_tools","mode":"required","tools":[{"type":"web_search"},{"type":"function","name":"f"}]}})",
      call("f"), custom);
}

TEST_CASE("Gemini's tools keep an order that they ask for, and come in Interactions too") {
  check_constraint(
      Dialect::gemini,
      R"({"toolConfig":{"functionCallingConfig":{"mode":"ANY"}},"tools":{"functionDeclarations":
      [{"name":"f","parameters":{"properties":{"a":{},"b":{}},"propertyOrdering":["b","a"]}}]}})",
      call("f", R"({"b":1,"a":2})"), call("f", R"({"a":2,"b":1})"));
  check_constraint(
      Dialect::gemini,
      R"({"generation_config":{"tool_choice":{"allowed_tools":{"mode":"any","tools":["g"]}}},
      "tools":[{"type":"function","name":"f"},{"type":"function","name":"g"}]})",
      call("g"), call("f"));
}

}  // namespace constraint_checks
