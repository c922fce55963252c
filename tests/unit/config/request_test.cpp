#include <string>
#include <string_view>
#include <vector>

#include "constraint_checks.hpp"

namespace config_test {

using namespace constraint_checks;

const std::string pair_schema =
    R"({"type":"object","properties":{"b":{"type":"integer"},"a":{"type":"boolean"}},"required":["a","b"]})";
constexpr std::string_view in_order = R"({"b":1,"a":true})";
constexpr std::string_view reversed = R"({"a":true,"b":1})";

TEST_CASE("a ready matcher stands in for the config's own constraint") {
  const Config config = Config::parse(R"({"regex":"a+","min_tokens":2,"seed":1})");
  const td::Grammar grammar = *td::make_grammar(config);
  const td::Matcher plain{grammar, bytes()};
  CHECK(td::make_sampler(config, plain).describe() == td::make_sampler(config, bytes()).describe());

  const td::Matcher budgeted{grammar, bytes(), td::FinishWithin{3}};
  const td::AnySampler sampler = td::make_sampler(config, budgeted);
  CHECK(can_write(sampler, "aaa"));
  CHECK_FALSE(can_write(sampler, "aaaa"));
  CHECK_FALSE(can_write(sampler, "a"));

  td::Matcher begun{td::Grammar::regex("xyz"), bytes()};
  begun.advance('x');
  CHECK(can_write(td::make_sampler(config, begun), "yz"));
  CHECK(can_write(td::AnySampler{td::make_stages(Config{}, begun), td::Philox{1}}, "yz"));
  CHECK(td::try_make_sampler(Config{.top_p = 2}, begun).error().code() ==
        td::ErrorCode::bad_config);
}

TEST_CASE("each dialect's structured output becomes a mask") {
  const std::string format =
      R"({"response_format":{"type":"json_schema","json_schema":{"name":"x","strict":true,"schema":)" +
      pair_schema + "}}}";
  check_constraint(Dialect::openai, format, in_order, reversed);
  check_constraint(Dialect::vllm, format, reversed, "{}");
  check_constraint(Dialect::openai, R"({"response_format":{"type":"json_object"}})", "{}", "[]");
  check_constraint(Dialect::openai,
                   R"({"text":{"format":{"type":"json_schema","schema":)" + pair_schema + "}}}",
                   in_order, "{}");
  check_constraint(Dialect::llama_cpp, R"({"json_schema":)" + pair_schema + "}", reversed, "{}");
  check_constraint(Dialect::vllm, R"({"grammar":"start: \"a\"+ # not ::="})", "aa", "b");
  check_constraint(Dialect::vllm, R"({"structured_outputs":{"grammar":"root ::= [^]"}})", "a",
                   "aa");
  check_constraint(Dialect::vllm,
                   R"({"structured_outputs":{"structural_tag":"{\"format\":{\"value\":\"a\"}}"}})",
                   "a", "b");
  check_constraint(Dialect::openai,
                   R"({"response_format":{"type":"structural_tag","format":{"value":"a"}}})", "a",
                   "b");
  check_constraint(Dialect::llama_cpp, R"({"grammar":"root ::= \"a\"+"})", "aa", "b");
  check_constraint(Dialect::vllm, R"({"structured_outputs":{"regex":"[0-9]{2}","json":null}})",
                   "42", "4");
  check_constraint(Dialect::vllm, R"({"guided_choice":["yes","no"]})", "no", "maybe");
  check_constraint(
      Dialect::vllm,
      R"({"structured_outputs":{"json":"{\"type\":\"array\"}","disable_any_whitespace":true}})",
      "[1, 2]", "[1,  2]");
  check_constraint(
      Dialect::anthropic,
      R"({"output_config":{"format":{"type":"json_schema","schema":)" + pair_schema + "}}}",
      in_order, "{}");
  check_constraint(Dialect::native, R"({"json_schema":{"const":0.10000000000000000001}})",
                   "0.10000000000000000001", "0.1");
}

TEST_CASE("Gemini's own schemas are translated") {
  const std::string request = R"({"generationConfig":{"responseMimeType":"application/json",
      "responseSchema":{"type":"OBJECT","propertyOrdering":["type","list"],"required":["type","list"],
        "properties":{"list":{"type":"ARRAY","min_items":"1","items":{"type":"INTEGER","enum":["7"]}},
                      "type":{"type":"STRING","nullable":true}}}}})";
  check_constraint(Dialect::gemini, request, R"({"type":null,"list":[7]})",
                   R"({"type":"","list":[]})");
  check_constraint(Dialect::gemini, request, R"({"type":"x","list":[7]})",
                   R"({"list":[7],"type":""})");
  check_constraint(Dialect::gemini, R"({"responseMimeType":"application/json"})", "[1]", "hi");
  check_constraint(
      Dialect::gemini,
      R"({"responseMimeType":"text/x.enum","responseSchema":{"type":"STRING","enum":["A"]}})", "A",
      "\"A\"");
}

TEST_CASE("each dialect's tools become a mask") {
  const std::string call_f = R"({"name":"f","arguments":{"b":1,"a":true}})";
  const std::string call_g = R"({"name":"g","arguments":{}})";
  const std::string openai =
      R"({"tools":[{"type":"function","function":{"name":"f","parameters":)" + pair_schema +
      R"(}},{"type":"function","function":{"name":"g"}}],)";
  check_constraint(Dialect::openai, openai + R"("tool_choice":"required"})", call_f + "\n" + call_g,
                   "hi");
  check_constraint(Dialect::openai,
                   openai + R"("tool_choice":"required","parallel_tool_calls":false})", call_g,
                   call_g + "\n" + call_g);
  check_constraint(Dialect::openai,
                   openai + R"("tool_choice":{"type":"function","function":{"name":"g"}}})", call_g,
                   call_f);
  check_constraint(
      Dialect::anthropic,
      R"({"tools":[{"name":"f","input_schema":)" + pair_schema +
          R"(},{"type":"web_search_20250305","name":"g"}],"tool_choice":{"type":"any"}})",
      call_f, call_g);
  check_constraint(Dialect::gemini,
                   R"({"tools":[{"functionDeclarations":[{"name":"f"},{"name":"g"}]}],"toolConfig":
                      {"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["g"]}}})",
                   call_g, R"({"name":"f","arguments":{}})");
  CHECK_FALSE(
      td::make_grammar(Config::parse(openai + R"("tool_choice":"none"})", Dialect::openai)));

  CHECK_THROWS_WITH(
      td::Grammar::tool_calls(std::vector<td::Tool>{{"f", "{}"}}, {.choice = td::ToolChoice::none}),
      ContainsSubstring("choice is none"));

  const std::string optional = openai + R"("tool_choice":"auto"})";
  CHECK(refusal(optional, Dialect::openai) == "accepted");
  CHECK(Config::parse(optional, Dialect::openai).notes.size() == 1);
  const Config tagged = Config::parse(optional, Dialect::openai,
                                      Config{.tool_call_before = "<c>", .tool_call_after = "</c>"});
  const td::AnySampler sampler = td::make_sampler(tagged, bytes());
  CHECK(can_write(sampler, "hi"));
  CHECK(can_write(sampler, "hi <c>" + call_g + "</c>"));
  CHECK_FALSE(can_write(sampler, "hi <c>no</c>"));
  CHECK_FALSE(td::try_make_sampler(tagged));
}

TEST_CASE("a vocabulary gives the end tokens and DRY's breakers") {
  const Config config = Config::parse(R"({"ignore_eos":true,"dry_multiplier":9,"samplers":"dm"})",
                                      Dialect::llama_cpp);
  const auto keeps_c = [&](td::Token before) {
    td::AnySampler sampler = td::make_sampler(config, bytes());
    sampler.prompt({'a', before, 'c', 'a', before});
    const Tokens kept = kept_by(sampler, std::vector<float>(end_of_text + 1));
    CHECK(kept.back() == 255);
    return kept.at('c') == 'c';
  };
  CHECK_FALSE(keeps_c('b'));
  CHECK(keeps_c(':'));
}

TEST_CASE("a constraint that does not compile names its setting") {
  const auto sampler = td::try_make_sampler(Config::parse(R"({"regex":"(a"})"), bytes());
  CHECK(sampler.error().code() == td::ErrorCode::syntax);
  CHECK(std::string{sampler.error().what()}.starts_with("regex: "));
  CHECK(td::try_make_grammar(Config{.grammar = "root ::= ("}).error().code() ==
        td::ErrorCode::syntax);
  CHECK_THAT(td::try_make_stages(Config{.json_schema = "{"}, bytes()).error().what(),
             ContainsSubstring("json_schema: "));
}

}  // namespace config_test
