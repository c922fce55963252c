#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <optional>
#include <string>
#include <vector>

#include "support/replies.hpp"

namespace chat_formats_test {

namespace td = tokendraw;
using Catch::Matchers::ContainsSubstring;

const std::vector<td::Tool> tools{
    {"add", R"({"properties":{"n":{"type":"integer"}},"required":["n"]})", td::ToolRules::loose}};

td::Config with_tools(const std::string& format,
                      td::ToolChoice choice = td::ToolChoice::automatic) {
  return {.tools = tools,
          .tool_choice = choice,
          .parallel_tool_calls = true,
          .seed = 1,
          .chat_format = format};
}

/// What the text reads as, with its ids or not, or "refused".
std::string read(const td::Responder& responder, const td::Config& config, const std::string& text,
                 const std::string& prompt = "", bool with_ids = false) {
  const td::Vocabulary vocabulary = responder.start({}).vocabulary();
  td::Reply reply = responder.start(config, support::tokens_of(vocabulary, prompt));
  for (const td::Token token : support::tokens_of(vocabulary, text)) {
    if (!reply.try_accept(token)) return "refused";
  }
  return reply.finish_reason() ? support::shown(reply.message(), with_ids) : "unfinished";
}

const td::Responder& qwen() {
  static const td::Responder responder{support::chat_vocabulary(
      {"<think>", "</think>", "<tool_call>", "</tool_call>", "<|im_start|>", "<|im_end|>"})};
  return responder;
}

const td::Responder& bytes() {
  static const td::Responder responder{support::chat_vocabulary()};
  return responder;
}

const std::string call =
    "<tool_call>\n{\"name\": \"add\", \"arguments\": {\"n\": 1}}\n</tool_call>";

TEST_CASE("padding may be left out, and nothing else is trimmed") {
  const td::Config config = with_tools("qwen3");
  for (const td::Responder* responder : {&qwen(), &bytes()}) {
    CHECK(read(*responder, config, "<think>a</think>b<eos>") == "a|b");
    CHECK(read(*responder, config, "<think>\n\n a \n\n</think>\n\n\n b\n<eos>") ==
          "\n a \n|\n b\n");
    CHECK(read(*responder, config, "b\n\n" + call + "\n<eos>") == "|b\n|add {\"n\": 1}");
    CHECK(read(*responder, config,
               R"(<tool_call>{"name":"add","arguments":{"n":1}}</tool_call><eos>)") ==
          R"(||add {"n":1})");
    CHECK(read(*responder, config, "1 <tool_c<eos>") == "|1 <tool_c");
  }
}

TEST_CASE("a schema holds after the reasoning, or else a call comes") {
  td::Config config = with_tools("qwen3");
  config.json_schema = R"({"type":"string"})";
  CHECK(read(qwen(), config, "<think>\nhm\n</think>\n\n\"a\"") == "hm|\"a\"");
  CHECK(read(qwen(), config, "<think>\nhm\n</think>\n\n" + call + "<eos>") == "hm||add {\"n\": 1}");
  CHECK(read(qwen(), config, "<think>\nhm\n</think>\n\nprose") == "refused");
  CHECK(read(bytes(), config, R"("<tool_call>{")") == R"(|"<tool_call>{")");

  const td::Config newlines{.regex = "\n*x", .chat_format = "qwen3"};
  CHECK(read(qwen(), newlines, "<think></think>\n\n\nx") == "|\nx");
  CHECK(read(qwen(), newlines, "<think></think>\nx") == "refused");

  const td::Config harmony{.regex = "[0-9]", .chat_format = "harmony"};
  CHECK(
      read(
          bytes(), harmony,
          "<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>7") ==
      "a|7");
}

TEST_CASE("no call opens when the choice is none") {
  for (const td::Responder* responder : {&qwen(), &bytes()})
    CHECK(read(*responder, with_tools("qwen3", td::ToolChoice::none), call) == "refused");
  const td::Config llama = with_tools("llama3", td::ToolChoice::none);
  CHECK(read(bytes(), llama, R"({"name": "add", "parameters": {"n": 1}}<eos>)") == "refused");
  CHECK(read(bytes(), llama, R"({"name": "Ada"}<eos>)") == R"(|{"name": "Ada"})");
  // A request without tools may ask what a call looks like.
  CHECK(read(bytes(), {.chat_format = "qwen3"}, call + "<eos>") == "|" + call);
}

TEST_CASE("the prompt tells whether the reasoning is open") {
  const td::Config config{.chat_format = "qwen3"};
  const std::string turn = "<|im_start|>user\n<think><|im_end|>\n<|im_start|>assistant\n";
  CHECK(read(qwen(), config, "a</think>b<eos>", turn + "<think>\n") == "a|b");
  CHECK(read(qwen(), config, "a</think>b<eos>", turn + "<think>\nWell, ") == "a|b");
  CHECK(read(qwen(), config, "a<eos>", turn) == "|a");
  CHECK(read(qwen(), config, "\n\na<eos>", turn + "<think></think>") == "|a");
  CHECK(read(qwen(), config, "<think>", turn + "<think>\n\n</think>\n\n") == "refused");
  CHECK(read(qwen(), {.chat_format = "qwen3", .reasoning_open = true}, "a</think>b<eos>") == "a|b");
  CHECK(read(qwen(), {.chat_format = "qwen3", .reasoning_open = false}, "a<eos>", "<think>") ==
        "|a");
}

TEST_CASE("a reasoning budget holds with a grammar and without, and with no format") {
  td::Config config{.chat_format = "qwen3", .reasoning_budget = 2};
  CHECK(read(qwen(), config, "<think>\nab\n</think>\n\nlong<eos>") == "ab|long");
  CHECK(read(qwen(), config, "<think>\nabc") == "refused");
  config.regex = "x";
  CHECK(read(qwen(), config, "<think>ab</think>x") == "ab|x");
  CHECK(read(qwen(), config, "<think>abc") == "refused");
  config.chat_format = "";
  CHECK(read(qwen(), config, "<think>ab</think>x") == "|<think>ab</think>x");
  CHECK(read(qwen(), config, "<think>abc") == "refused");
}

TEST_CASE("a call keeps the model's id, or gets one from the seed") {
  CHECK(read(bytes(), with_tools("mistral"),
             R"([TOOL_CALLS]add[CALL_ID]abc123XYZ[ARGS]{"n":1}<eos>)", "",
             true) == R"(||abc123XYZ add {"n":1})");
  CHECK(read(bytes(), with_tools("mistral_nemo"),
             R"([TOOL_CALLS][{"name": "add", "arguments": {"n":1}, "id": "abc123XYZ"}])", "",
             true) == R"(||abc123XYZ add {"n":1})");
  CHECK(read(bytes(), with_tools("kimi_k2"),
             "<|tool_calls_section_begin|><|tool_call_begin|>functions.add:12"
             R"(<|tool_call_argument_begin|>{"n":1}<|tool_call_end|><|tool_calls_section_end|>)",
             "", true) == R"(||functions.add:12 add {"n":1})");
  CHECK(read(bytes(), with_tools("mistral"), R"([TOOL_CALLS]add[ARGS]{"n":1}<eos>)", "", true)
            .size() == std::string{R"(||123456789 add {"n":1})"}.size());

  td::Config config = with_tools("qwen3");
  const std::string both = read(qwen(), config, call + call + "<eos>", "", true);
  CHECK(both.starts_with("||call_"));
  CHECK(both.find(both.substr(2, 29)) == both.rfind(both.substr(2, 29)));
  CHECK(read(qwen(), config, call + call + "<eos>", "", true) == both);
  config.seed = 2;
  CHECK(read(qwen(), config, call + call + "<eos>", "", true) != both);
}

TEST_CASE("a text that is cut off gives no marker") {
  const auto cut = [](const std::string& format, const std::string& text) {
    td::Config config = with_tools(format);
    config.max_tokens = std::ssize(text);
    config.finish_in_time = false;
    return read(bytes(), config, text);
  };
  CHECK(cut("qwen3", "a\n<tool_call>\n{\"name\": \"ad") == "|a");
  CHECK(cut("qwen3", call + "\n<tool_") == "||add {\"n\": 1}");
  CHECK(cut("qwen3", call.substr(0, 46)) == "||add {\"n\":");
  CHECK(cut("qwen3", "<think>\na") == "a|");
  CHECK(cut("harmony", "<|channel|>fin") == "|");
  CHECK(cut("llama3", "{\"name\": \"a") == "|{\"name\": \"a");
  CHECK(cut("mistral_nemo", R"([TOOL_CALLS][{"name": "add", "arguments": {"n")") == "||add {\"n\"");
}

TEST_CASE("Llama's indented call and Gemma's text after a call are read") {
  CHECK(read(bytes(), with_tools("llama3"),
             "{\n    \"type\": \"function\",\n    \"name\": \"add\",\n    \"parameters\": {\"n\": "
             "1}\n}") == "||add {\"n\": 1}");
  CHECK(read(bytes(), with_tools("gemma4"), "a<|tool_call>call:add{n:1}<tool_call|>b<<eos>")
            .starts_with("|ab<|add {"));
}

TEST_CASE("a custom tool's input follows its Lark grammar in each syntax") {
  const auto input_of = [](const std::string& format, const std::string& text) {
    td::Config config = with_tools(format, td::ToolChoice::required);
    config.tools = {{"say", R"({"properties":{"input":{"type":"string"}},"required":["input"]})",
                     td::ToolRules::strict, R"(start: "\"" /[a-z]+/ "\"\n" start?)"}};
    config.max_tokens = 200;
    return read(bytes(), config, text + "<eos>");
  };
  CHECK(input_of("mistral", R"([TOOL_CALLS]say[ARGS]{"input": "\"a\"\n\"b\"\n"})") ==
        R"(||say {"input": "\"a\"\n\"b\"\n"})");
  CHECK(input_of("mistral", R"([TOOL_CALLS]say[ARGS]{"input": "\"a\""})") == "refused");
  CHECK(input_of("mistral", R"([TOOL_CALLS]say[ARGS]{"input": "\"a\t)") == "refused");
  CHECK_THAT(input_of("llama4_pythonic", R"([say(input="\"a\"\n")])"),
             ContainsSubstring(R"("\"a\"\n"})"));
  const std::string head = "<tool_call>say<arg_key>input</arg_key><arg_value>";
  CHECK_THAT(input_of("glm4_7", head + "\"a\"\n</arg_value></tool_call>"),
             ContainsSubstring(R"("\"a\"\n"})"));
  CHECK(input_of("glm4_7", head + "a") == "refused");
}

TEST_CASE("a format of the user's own gives a mask and is read back") {
  const td::ChatFormat own{.name = "own",
                           .reasoning_begin = "(*",
                           .reasoning_end = "*)\n",
                           .call_heads = {"\n$$ $name "},
                           .call_separator = ";"};
  const td::Responder responder{support::chat_vocabulary(), {.formats = {own}}};
  CHECK(read(responder, with_tools("own"), "(*a*)\nb\n$ add {\"n\":1};$ add {\"n\":2}<eos>") ==
        R"(a|b|add {"n":1}|add {"n":2})");
  CHECK(read(responder, with_tools("own"), "$ sub") == "refused");
}

TEST_CASE("a malformed format is refused by name") {
  const auto fault = [](td::ChatFormat format) {
    format.name = "own";
    const auto made = td::Responder::try_make(support::chat_vocabulary(), {.formats = {format}});
    return std::string{made ? "" : made.error().what()};
  };
  CHECK_THAT(fault({.call_heads = {"<a>$nme"}}), ContainsSubstring("unknown slot at byte 3"));
  CHECK_THAT(fault({.call_heads = {"<a>"}}), ContainsSubstring("needs one $name"));
  CHECK_THAT(fault({.call_heads = {"$name("}}), ContainsSubstring("must begin with fixed text"));
  CHECK_THAT(fault({.reasoning_begin = "<a>"}), ContainsSubstring("reasoning_end"));
  CHECK_THAT(fault({.calls_end = "$_$_"}), ContainsSubstring("right beside"));
  CHECK_THAT(fault({.calls_end = "\xFF"}), ContainsSubstring("\"own\": a pattern is not UTF-8"));
}

TEST_CASE("a chat template tells its format, or none") {
  CHECK(td::detect_chat_format(R"({{ '<tool_call>\n{\"name\": "' }}{{ '", \"arguments\": ' }})") ==
        "qwen3");
  CHECK(td::detect_chat_format("<tool_call>{{ n }}<arg_key>{{ k }}</arg_key>\r\n<arg_value>") ==
        "glm4_5");
  CHECK(td::detect_chat_format("</arg_key>\r<arg_value>") == "glm4_5");
  CHECK(td::detect_chat_format("<|im_start|>{{ message.content }}<|im_end|>") == std::nullopt);
  for (const td::ChatFormat& format : td::chat_formats()) {
    std::string signs;
    for (const std::string& sign : format.template_signs) signs += sign + " ";
    CHECK(td::detect_chat_format(signs) == format.name);
  }
}

}  // namespace chat_formats_test
