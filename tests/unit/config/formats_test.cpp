// What a request's response format, grammar and triggers let the model write.

#include <string>
#include <string_view>
#include <vector>

#include "constraint_checks.hpp"

namespace constraint_checks {

std::string with_format(const std::string& strict, const std::string& schema) {
  return R"({"response_format":{"type":"json_schema","json_schema":{)" + strict + R"("schema":)" +
         schema + "}}}";
}

void check_closed(const std::string& schema, std::string_view good, std::string_view bad) {
  check_constraint(Dialect::native, R"({"close_objects":true,"json_schema":)" + schema + "}", good,
                   bad);
}

TEST_CASE("objects are closed under strict, in llama.cpp, and where vLLM is told to") {
  const std::string schema = R"({"properties":{"a":{}}})";
  check_constraint(Dialect::openai, with_format(R"("strict":true,)", schema), R"({"a":1})",
                   R"({"b":1})");
  check_constraint(Dialect::openai, with_format("", schema), R"({"b":1})", "{,");
  check_constraint(Dialect::llama_cpp, with_format("", schema), R"({"a":1})", R"({"b":1})");
  check_constraint(
      Dialect::vllm,
      R"({"structured_outputs":{"disable_additional_properties":true,"json":)" + schema + "}}",
      R"({"a":{"b":1}})", R"({"b":1})");
}

TEST_CASE("an object is closed only when its parts have been merged") {
  const std::string_view both = R"({"a":1,"b":2})";
  const std::string_view more = R"({"a":1,"b":2,"c":3})";
  check_closed(
      R"({"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}},"required":["b"]}]})",
      both, more);
  check_closed(
      R"({"$ref":"#/$defs/x","properties":{"b":{}},"$defs":{"x":{"properties":{"a":{}}}}})", both,
      more);
  check_closed(R"({"anyOf":[{"properties":{"a":{}}},{"properties":{"a":{},"b":{}}}]})", both, more);
  check_closed(
      R"({"properties":{"a":{}},"oneOf":[{"properties":{"b":{"const":2}},"required":["b"]},{"required":["d"]}]})",
      both, more);
  check_closed(R"({"properties":{"a":{}},"required":["b"]})", both, more);
  check_closed(
      R"({"allOf":[{"items":{"properties":{"a":{}}}},{"contains":{"properties":{"b":{}},"required":["b"]}}]})",
      R"([{"a":1},{"a":1,"b":2}])", R"([{"b":2,"c":3}])");
  check_closed(R"({"properties":{"a":{"$ref":"#"}}})", R"({"a":{"a":{}}})", R"({"a":{"b":{}}})");
  check_closed(R"({"properties":{}})", "{}", both);
  // These speak of other keys, or need them.
  check_closed(R"({"properties":{"a":{}},"allOf":[{"additionalProperties":true}]})", more, "{,");
  check_closed(R"({"anyOf":[{"properties":{"a":{}}},{"type":"object"}]})", more, "{,");
  check_closed(R"({"properties":{"a":{}},"minProperties":2})", more, R"({"a":1})");
}

TEST_CASE("with strict false, what a response format cannot enforce is noted") {
  const std::string schema = R"({"properties":{"r":{"type":"string","format":"idn-email"},
      "d":{"$ref":"#/nowhere"},"i":{"type":"int"},"n":{"type":"null"}}})";
  const std::string lenient = with_format(R"("strict":false,)", schema);
  check_constraint(Dialect::openai, lenient, R"({"r":"(","d":1,"i":2,"n":null})", R"({"n":1})");
  CHECK(td::make_grammar(Config::parse(lenient, Dialect::openai)).value().notes().size() == 3);
  for (const char* strict : {"", R"("strict":true,)"})
    CHECK_THAT(masked_refusal(with_format(strict, schema), Dialect::openai),
               ContainsSubstring("at #/properties/"));
}

TEST_CASE("a missing or empty schema is any object") {
  check_constraint(Dialect::openai,
                   R"({"response_format":{"type":"json_schema","json_schema":{"name":"x"}}})",
                   R"({"a":1})", "[]");
  check_constraint(Dialect::llama_cpp, R"({"json_schema":{}})", R"({"a":1})", "[]");
}

TEST_CASE("SGLang's and Ollama's constraints hold in any dialect") {
  for (const Dialect dialect : {Dialect::sglang, Dialect::ollama, Dialect::openai}) {
    check_constraint(dialect, R"({"ebnf":"root ::= \"a\"+"})", "aa", "b");
    check_constraint(dialect, R"({"sampling_params":{"json_schema":"{\"const\":1}"}})", "1", "2");
    check_constraint(dialect, R"({"format":"json"})", "{}", "[]");
    check_constraint(dialect, R"({"format":{"type":"array"}})", "[]", "{}");
    CHECK_FALSE(td::make_grammar(Config::parse(R"({"format":""})", dialect)));
  }
}

TEST_CASE("Gemini's formats are read in each of their shapes") {
  for (
      const char* json :
      {R"({"generationConfig":{"responseFormat":{"text":{"mimeType":"APPLICATION_JSON","schema":{"type":"array"}}}}})",
       R"({"generationConfig":{"responseFormat":[{"text":{"mimeType":"application/json","schema":{"type":"array"}}}]}})",
       R"({"input":"?","response_format":{"type":"text","mime_type":"application/json","schema":{"type":"array"}}})",
       R"({"input":"?","response_format":{"type":"array"},"response_mime_type":"application/json"})"})
    check_constraint(Dialect::gemini, json, "[]", "{}");
  CHECK(Config::parse(R"({"response_format":{"type":"image"}})", Dialect::gemini).notes.size() ==
        1);
  check_constraint(
      Dialect::gemini,
      R"({"responseJsonSchema":{"items":{"properties":{"a":{},"b":{}},"propertyOrdering":["b","a"]}}})",
      R"([{"b":1,"a":2}])", R"([{"a":2,"b":1}])");
  check_constraint(Dialect::gemini,
                   R"({"responseJsonSchema":{"oneOf":[{"type":"number"},{"type":"integer"}]}})",
                   "1", "[]");
  check_constraint(Dialect::gemini, R"({"responseSchema":{"type":"NUMBER","enum":["0.5"]}})", "0.5",
                   "1");
  check_constraint(Dialect::gemini, R"({"responseSchema":{"type":"TYPE_UNSPECIFIED"}})", "[]", "x");
}

TEST_CASE("a constraint goes on from the text so far") {
  const std::string begun =
      R"({"continue_final_message":true,"messages":[{"role":"assistant","content":"ab"}],)";
  check_constraint(Dialect::vllm, begun + R"("guided_regex":"abc"})", "c", "abc");
  CHECK_THAT(masked_refusal(begun + R"("guided_regex":"x"})", Dialect::vllm),
             ContainsSubstring("text_so_far"));
}

std::string lazily(const std::string& triggers) {
  return R"({"grammar":"root ::= \"<t>\" [0-9]+","grammar_lazy":true,"grammar_triggers":[)" +
         triggers + "]}";
}

TEST_CASE("a lazy grammar holds from its trigger on") {
  for (const char* triggers :
       {R"({"type":1,"value":"<t>"})", R"({"type":1,"value":"<t>1"},{"type":1,"value":"<t>"})",
        R"({"type":2,"value":"<[t]>$"})", R"({"type":3,"value":"[\\s\\S]*?(<t>)[\\s\\S]*"})",
        R"({"type":2,"value":"zzz"},{"type":1,"value":"<t>"})"}) {
    check_constraint(Dialect::llama_cpp, lazily(triggers), "a <b>\n<t>12", "a <t>x");
    check_constraint(Dialect::llama_cpp, lazily(triggers), "a <t", "a <t>1 b");
  }
  check_constraint(Dialect::llama_cpp, lazily(R"({"type":3,"value":"^\\s*(<t>)$"})"), "a <t>x",
                   " <t>x");
  check_constraint(Dialect::llama_cpp, lazily(R"({"type":0,"token":60,"value":"<"})"), "a<t>1",
                   "a<b");
  check_constraint(Dialect::llama_cpp, lazily(R"({"type":2,"value":".*"})"), "<t>1", "a");
  CHECK_THAT(masked_refusal(lazily(""), Dialect::llama_cpp),
             ContainsSubstring("at least one trigger"));
  CHECK_THAT(masked_refusal(lazily(R"({"type":4})"), Dialect::llama_cpp),
             ContainsSubstring("type is 4"));
  CHECK_THAT(masked_refusal(lazily(R"({"type":2,"value":"(a"})"), Dialect::llama_cpp),
             ContainsSubstring("grammar_triggers: regex"));
  CHECK(Config::parse(R"({"grammar_triggers":[{}]})", Dialect::llama_cpp).notes.size() == 1);
}

TEST_CASE("a special token sets off a lazy grammar that is a part of a larger one") {
  const td::Vocabulary vocabulary{{"", "", "<t>", "a", "1", "!"}, {0}, {{1, "<t>"}}};
  for (const std::string other : {"", R"(,{"type":2,"value":"zzz"})"}) {
    const Config config =
        Config::parse(lazily(R"({"type":0,"token":1})" + other), Dialect::llama_cpp);
    const td::Grammar whole =
        td::Grammar::sequence({td::Grammar::literal("!"), td::make_grammar(config).value()});
    td::AnySampler sampler = td::make_sampler(Config{}, td::Matcher{whole, vocabulary});
    const auto after = [&sampler](td::Token token) {
      sampler.accept(token);
      return kept_by(sampler, std::vector<float>(6));
    };
    CHECK(after(5) == Tokens{0, 1, 2, 3, 4, 5});
    CHECK(after(2) == Tokens{0, 1, 2, 3, 4, 5});
    CHECK(after(1) == Tokens{4});
    CHECK(after(4) == Tokens{0, 4});
  }
}

}  // namespace constraint_checks
