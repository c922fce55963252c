#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <string>
#include <string_view>

#include "support/allocations.hpp"
#include "unit/grammar/arguments/styles.hpp"

namespace arguments_test {

using td::detail::ArgumentReader;

/// The JSON of a text, with `'` for `"`, or "refused".
std::string verdict(std::string_view schema, const Model& model, const std::string& text,
                    const td::JsonOptions& options = {}) {
  const td::Grammar grammar = arguments(schema, model, options);
  if (!matches(grammar, text)) return "refused";
  std::string read = read_back(grammar, model, text);
  std::ranges::replace(read, '"', '\'');
  return read;
}

std::string element(const std::string& key, const std::string& value) {
  return "<parameter=" + key + ">\n" + value + "\n</parameter>\n";
}

TEST_CASE("an element's value is typed by the schema") {
  const auto read = [](std::string_view type, const std::string& value) {
    return verdict(td::detail::concat("{'properties': {'a': ", type, "}}"), qwen,
                   element("a", value));
  };
  CHECK(read("{'type': 'string'}", "12") == "{'a':'12'}");
  CHECK(read("{}", "12") == "{'a':12}");
  CHECK(read("{}", "12 ") == "{'a':'12 '}");
  CHECK(read("{}", "None") == "{'a':null}");
  CHECK(read("{}", "[None]") == "{'a':'[None]'}");
  CHECK(read("{}", "[1, {\"b\": true}]") == "{'a':[1, {'b': true}]}");
  CHECK(read("{}", "\"b\"") == R"({'a':'\'b\''})");
  CHECK(read("{'maximum': 5}", "12") == "{'a':'12'}");
  CHECK(read("{'type': 'integer'}", "twelve") == "refused");
  CHECK(read("{'maxLength': 2}", "\n\n") == R"({'a':'\n\n'})");
  CHECK(read("{'maxLength': 2}", "\n\n\n") == "refused");
  CHECK(read("{}", "a</parameter>b") == "refused");
  CHECK(verdict("{}", qwen, "") == "{}");
  CHECK(verdict("{}", qwen, element("a", "1") + element("a", "1")) == "refused");
  CHECK(verdict("{}", deepseek, "<｜D｜p name=\"a\" string=\"true\">1</｜D｜p>") == "{'a':'1'}");
  CHECK(verdict("{}", deepseek, "<｜D｜p name=\"a\" string=\"false\">b</｜D｜p>") == "refused");
}

TEST_CASE("a text that fits two types commits the alternatives to the one that is no string") {
  const std::string schema = R"({'anyOf': [
    {'properties': {'a': {'type': 'string'}, 'b': {'const': 's'}}},
    {'properties': {'a': {'type': 'integer'}, 'b': {'const': 'i'}}}]})";
  CHECK(verdict(schema, qwen, element("a", "1") + element("b", "i")) == "{'a':1,'b':'i'}");
  CHECK(verdict(schema, qwen, element("a", "1") + element("b", "s")) == "refused");
  CHECK(verdict(schema, qwen, element("b", "s") + element("a", "1")) == "{'b':'s','a':'1'}");
}

TEST_CASE("Python's and Gemma's syntaxes hold at every depth") {
  CHECK(verdict("{}", python, R"(a='\x41"', b={'c': [True, None]})") ==
        R"({'a':'\u0041\'', 'b':{'c': [true, null]}})");
  CHECK(verdict("{}", python, "a=1, b=2", {.whitespace = td::JsonWhitespace::fixed}) ==
        "{'a': 1, 'b': 2}");
  for (const char* text : {"a=true", "a=1,", " a=1", "a =1", "1a=1", "a='\\/'", "a=1}", "a={b:1}"})
    CHECK(verdict("{}", python, text) == "refused");
  CHECK(verdict("{}", gemma, "{a b:{c:[<|\"|>\\\n<|\"|>,None]}}") ==
        R"({'a b':{'c':['\\\n',null]}})");
  for (const char* text : {"{a:\"b\"}", "{\"a\":1}", "{a: 1}", "{a:True}", "{:1}", "{a:1,a:1}"})
    CHECK(verdict("{}", gemma, text) == "refused");
  CHECK(verdict("{}", {{}, {}, "}"}, R"({"a": "é}\"" })") == R"({'a': 'é}\'' })");
  CHECK(verdict("{}", {{}, {}, "}"}, "[]") == "refused");
}

TEST_CASE("what a style cannot write is left out with a note, or refused") {
  const td::Grammar words =
      arguments("{'properties': {'a': {'enum': ['b', '</parameter>']}}}", qwen);
  REQUIRE(words.notes().size() == 1);
  CHECK(words.notes()[0].starts_with("the string \"</parameter>\" cannot be written"));
  td::Matcher matcher{words, schema_test::bytes()};
  CHECK_FALSE(feed(matcher, "<parameter=a><"));

  const auto refuses = [](std::string_view schema, const td::ArgumentStyle& style,
                          td::ErrorCode code, std::string_view cause) {
    return fails(td::Grammar::try_arguments(json(schema), style), code, cause);
  };
  using enum td::ErrorCode;
  CHECK(refuses("{'required': ['a-b']}", python.style, unsatisfiable, "the key \"a-b\""));
  CHECK(refuses("{'required': ['a:b']}", gemma.style, unsatisfiable, "the key \"a:b\""));
  CHECK(refuses(
      "{'required': ['a'], 'properties': {'a': {'type': 'string', 'pattern': '</parameter>'}}}",
      qwen.style, unsatisfiable, "no object"));
  CHECK(refuses("{'properties': {'a': {'pattern': '^[^b-z]{0,4000}$'}}}",
                {Syntax::elements, "<", ">", "</aaaaaaa>"}, limit_exceeded, "closing tag"));
  CHECK(arguments("{'properties': {'a': {'pattern': '^.{1,5000}$'}}}", qwen).notes().empty());
  CHECK(refuses("{'type': 'array'}", {}, unsatisfiable, "no object"));
  CHECK(refuses("{'not': {'additionalProperties': {'not': {'const': '1'}}}}", qwen.style,
                unsupported, "a negation"));
  CHECK(refuses("{}", {Syntax::elements, "<", "\n", "</>"}, bad_parameter, "after_key must hold"));
  CHECK(refuses("{}", {Syntax::elements, "<", ">", "$$"}, bad_parameter, "end as it begins"));
  CHECK(refuses("{}", {Syntax::elements, "<", ">", "]"}, bad_parameter, "must begin with"));
  const td::Vocabulary stops{{"a", ""}, {1}, {{1, "</parameter>"}}};
  CHECK(fails(td::Matcher::try_make(words, stops), bad_parameter, "stop token"));
}

TEST_CASE("the reader of arguments gives out what is certain") {
  ArgumentReader reader{arguments("{}", qwen)};
  const auto more = [&](std::string_view bytes) {
    std::string out;
    CHECK(reader.push(bytes, out) == bytes.size());
    return out;
  };
  CHECK(more("<parameter=a>\n12") == "{\"a\":");
  CHECK(more(" a\xC3") == "\"12 a");
  CHECK(more("\xA9\n</") == "é");
  CHECK(more("b>") == "\\n</b>");
  CHECK(more("</parameter>\n<") == "\"");
  std::string out;
  CHECK(reader.push("/function>", out) == 0);
  CHECK((out == "}" && reader.is_done() && reader.unused() == "<"));

  ArgumentReader astray{arguments("{'additionalProperties': false}", python)};
  CHECK((astray.push("a=1)", out) == 0 && astray.is_done()));
}

TEST_CASE("the reader of arguments takes linear work, and its copies are small") {
  for (const std::string_view head : {"<parameter=", "<parameter=a>", "<parameter=a>[\""}) {
    ArgumentReader reader{arguments("{}", qwen)};
    std::string out;
    const std::size_t bytes = support::bytes_allocated_by([&] {
      reader.push(head, out);
      for (int count = 0; count < 10'000; ++count) reader.push("a<", out);
    });
    CHECK_FALSE(reader.is_done());
    CHECK(bytes < 30'000'000);
    if (head.ends_with('>'))
      CHECK(support::bytes_allocated_by([&] { reader = ArgumentReader{reader}; }) < 10'000);
  }
}

TEST_CASE("a step through arguments that runs out of memory changes nothing") {
  const td::Grammar grammar = arguments("{'required': ['a']}", qwen);
  const std::string text = "<parameter=a>[1]</parameter></";
  td::Matcher matcher{grammar, schema_test::bytes(), td::FinishWithin{29}};
  td::Matcher twin{arguments("{'required': ['a']}", qwen), schema_test::bytes(),
                   td::FinishWithin{29}};
  ArgumentReader reader{grammar};
  std::string out;
  const auto retry = [](const std::function<void()>& work) {
    for (std::size_t index = 0; support::fails_at_allocation(index, work);) index += 1 + index / 4;
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    retry([&] { reader.push(std::string_view{text}.substr(at, 1), out); });
    if (matcher.is_complete()) continue;
    std::vector<std::uint32_t> mask(9);
    retry([&] { matcher.fill_mask(mask); });
    REQUIRE(allowed(matcher) == allowed(twin));
    retry([&] { matcher.advance(text[at]); });
    twin.advance(text[at]);
  }
  CHECK(out == "{\"a\":[1]}");
}

TEST_CASE("structural tags have XGrammar's styles") {
  const auto tag = [](std::string_view fields) {
    return td::Grammar::structural_tag(json(td::detail::concat(
        "{", fields, ", 'json_schema': {'properties': {'a': {'type': 'string'}, 'b': {}}}}")));
  };
  const td::Grammar older = tag("'type': 'qwen_xml_parameter'");
  CHECK(matches(older, "\n" + element("a", "x") + element("b", "1")));
  CHECK_FALSE(matches(older, element("b", "1") + element("a", "x")));
  CHECK(matches(tag("'type': 'json_schema', 'style': 'gemma', 'any_order': true"),
                "{b:1,a:<|\"|>x<|\"|>}"));
  CHECK(matches(tag("'type': 'json_schema', 'style': 'deepseek_xml'"),
                "<｜DSML｜parameter name=\"b\" string=\"false\">1</｜DSML｜parameter>"));
}

TEST_CASE("a whitespace pattern holds for each gap") {
  using schema_test::expect;
  const auto gaps = [](const char* pattern) {
    return td::JsonOptions{.whitespace = td::JsonWhitespace::fixed, .whitespace_pattern = pattern};
  };
  expect("{}", {"{'a':[1,2]}"}, {"{'a': 1}"}, gaps(""));
  expect("{}", {"{ 'a' :1, 'b':2}"}, {"[  ]", "[\n]"}, gaps("[ ]?"));
  expect("{}", {"[\n\t1\t,2]"}, {"[\n\n\n]", "[ ]"}, gaps("[\\n\t]{0,2}"));
  expect("{}", {"[ 1 , 2 ]", "[ ]", "1"}, {"[ 1, 2 ]", "[]", " 1"}, gaps(" "));
  CHECK(matches(td::Grammar::json(gaps("\\s*")), "[" + times(" \r", 40'000) + "]"));
  for (const char* pattern : {"a", "[^ ]", " |\n", "( )*", " {3,2}", " {1001}", "[]", " {"})
    CHECK(fails(td::Grammar::try_json(gaps(pattern)), td::ErrorCode::unsupported,
                "whitespace_pattern"));

  Dice dice{1};
  const td::Vocabulary vocabulary =
      random_vocabulary(dice, 100, {" ", "\n", "\t", ",", "1", "]", "["});
  for (const char* pattern : {"\\n*", "[\\t\\n]{1,3}", " {2}", "\\s+"}) {
    const td::Grammar grammar =
        *schema_test::build("{'type': 'array', 'minItems': 3}", gaps(pattern));
    td::Matcher matcher{grammar, vocabulary, td::FinishWithin{40}};
    while (!matcher.has_stopped()) {
      const Tokens legal = allowed(matcher);
      REQUIRE(legal == acceptable(matcher));
      matcher.advance(dice.pick(legal));
    }
  }
}

}  // namespace arguments_test
