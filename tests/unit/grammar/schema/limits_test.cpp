#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/caps.hpp"
#include "tokendraw/grammar/schema/mask/mask_cache.hpp"
#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;
using td::ErrorCode;
using td::detail::concat;

namespace {

bool is_too_large(std::string_view schema, std::string_view words) {
  return fails(build(schema), ErrorCode::limit_exceeded, words);
}

/// `lenient` lifts every other limit on building.
bool takes_too_much_work(std::string_view schema) {
  return fails(build(schema, {.lenient = true}), ErrorCode::limit_exceeded, "units of work");
}

/// All bytes, then the numbers from 10 to 999, as in most real vocabularies.
td::Vocabulary with_numbers() {
  std::vector<std::string> numbers;
  for (int number = 10; number < 1000; ++number) numbers.push_back(concat(number));
  return byte_vocabulary(numbers);
}

td::Status mask_status(const td::Matcher& matcher, const td::Vocabulary& vocabulary) {
  std::vector<std::uint32_t> words(static_cast<std::size_t>(vocabulary.mask_words()));
  return matcher.try_fill_mask(words);
}

}  // namespace

TEST_CASE("the limits on numbers hold at their edges") {
  const support::Caps caps{64, 5};
  const std::string most = times("1", 64);
  expect("{}", {most, most + "." + most, "1e999", "1e-999"},
         {most + "1", "0." + most + "1", "1e1000"});
  CHECK(next_after("{'type':'number','exclusiveMinimum':0}", "0." + times("0", 63)) == "123456789");
  CHECK(build("{'const':1e999}"));
  for (const char* number : {"1e1000", "1e99999999999999999999"})
    CHECK(is_too_large(concat("{'const':", number, "}"), "more digits than a text may"));
  CHECK(build("{'multipleOf':0." + times("7", 18) + "}"));
  CHECK(build("{'maximum':" + times("7", 400) + "}"));
  for (const int more : {1, 100'000}) {
    CHECK(is_too_large("{'multipleOf':0." + times("7", 18 + more) + "}", "18 significant digits"));
    CHECK(is_too_large("{'maximum':" + times("7", 400 + more) + "}", "400 significant digits"));
  }
}

TEST_CASE("the limits on whitespace and nesting hold at their edges") {
  const support::Caps caps{64, 5};
  expect("{}", {"[" + times(" ", 1000) + "]"}, {"[" + times(" ", 1001) + "]"},
         {.max_whitespace = 1000});
  for (const td::Count most : {0, 1001})
    CHECK(fails(build("{}", {.max_whitespace = most}), ErrorCode::bad_parameter, "1 to 1000"));
  const auto items = [](int depth) { return times("{'items':", depth) + "{}" + times("}", depth); };
  CHECK(build(items(255)));
  for (const int depth : {256, 100'000}) CHECK(is_too_large(items(depth), "deeper than 256"));
  const auto nested = [](int depth) {
    return times("{'allOf':[", depth) + "{'type':'null'}" + times("]}", depth);
  };
  CHECK(build(nested(100)));
  CHECK(is_too_large(nested(101), "nests more than 100"));
  const auto link = [](int i) { return concat("{'minimum':0,'$ref':'#/list/", i + 1, "'}"); };
  CHECK(is_too_large("{'$ref':'#/list/0','list':[" + listed(10'000, link) + ",{}]}",
                     "nests more than 100"));
}

TEST_CASE("the limits on one array or object hold at their edges") {
  const support::Caps caps{128, 20};
  const auto contains = [](int i) { return concat("{'contains':{'const':", i, "}}"); };
  const auto number = [](int i) { return i; };
  expect(combined("allOf", 64, contains), {"[" + listed(64, number) + "]"},
         {"[" + listed(63, number) + "]"});
  CHECK(fails(build(combined("allOf", 65, contains)), ErrorCode::unsupported, "at most 64"));

  const auto needs = [](int i) {
    return concat("{'not':{'additionalProperties':{'not':{'const':", i, "}}}}");
  };
  const auto member = [](int i) { return concat("'k", i, "':", i); };
  expect(combined("allOf", 64, needs), {"{" + listed(64, member) + "}"},
         {"{" + listed(63, member) + "}"});
  CHECK(fails(build(combined("allOf", 65, needs)), ErrorCode::unsupported, "more than 64"));

  // The keys that no pattern matches are one kind more.
  const auto patterns = [](int count) {
    const auto pattern = [](int i) { return concat("'^", i, "$':{'const':", i, "}"); };
    return "{'patternProperties':{" + listed(count, pattern) + "}}";
  };
  expect(patterns(255), {"{'254':254}"}, {"{'254':0}"});
  CHECK(is_too_large(patterns(256), "more than 256 kinds"));

  const auto distinct = [](int count) {
    return concat("{'uniqueItems':true,'items':{'type':'string'},'minItems':", count, "}");
  };
  CHECK(build(distinct(1000)));
  CHECK(build("{'uniqueItems':true,'items':{'type':'integer'},'minItems':1000}"));
  for (const int count : {1001, 1'000'000'000})
    CHECK(fails(build(distinct(count)), ErrorCode::unsupported, "above 1000"));
}

TEST_CASE("the limits on a schema's text hold at their edges", "[heavy]") {
  const support::Caps caps{400, 30};
  const std::size_t most_bytes = std::size_t{16} << 20U;
  CHECK(build("{}" + std::string(most_bytes - 2, ' ')));
  CHECK(is_too_large("{}" + std::string(most_bytes - 1, ' '), "more than 16777216 bytes"));
  const auto values = [](int count) {
    return json("{'examples':[0" + times(",0", count - 3) + "]}");
  };
  CHECK(build(values(500'000)));
  CHECK(is_too_large(values(500'001), "more than 500000 values"));

  const auto two_tools = [](const std::string& second) {
    return td::Grammar::try_tool_calls({td::Tool{"a", "{}"}, td::Tool{"b", second}});
  };
  CHECK(two_tools(values(499'999)));
  CHECK(fails(two_tools(values(500'000)), ErrorCode::limit_exceeded, "more than 500000 values"));
  CHECK(fails(two_tools("{}" + std::string(most_bytes - 3, ' ')), ErrorCode::limit_exceeded,
              "bytes"));
}

TEST_CASE("each text around a tool call may have 4,096 bytes") {
  const support::Caps caps{64, 5};
  using Options = td::ToolCallOptions;
  for (const auto text : {&Options::before, &Options::after, &Options::separator,
                          &Options::name_key, &Options::arguments_key}) {
    const std::vector<td::Tool> tools{{"x", "{}"}};
    Options options;
    options.*text = times("a", 4096);
    CHECK(td::Grammar::try_tool_calls(tools, options));
    options.*text += 'a';
    CHECK(fails(td::Grammar::try_tool_calls(tools, options), ErrorCode::bad_parameter, "4096"));
  }
}

TEST_CASE("the limits on alternatives and automata hold at their edges", "[heavy]") {
  const support::Caps caps{256, 30};
  const auto choice = [](int i) {
    return concat("{'anyOf':[{'required':['a", i, "']},{'required':['b", i, "']}]}");
  };
  CHECK(build(combined("allOf", 11, choice)));
  for (const int count : {12, 60})
    CHECK(is_too_large(combined("allOf", count, choice), "2048 alternatives"));
  const auto branch = [](int i) { return concat("{'type':'object','required':['a", i, "']}"); };
  CHECK(build(combined("anyOf", 8192, branch)));
  CHECK(is_too_large(combined("anyOf", 8193, branch), "8192 alternatives"));
  CHECK(build("{'pattern':'^a{29999}$'}"));
  for (const char* pattern : {"^a{30000}b*c+$", "^a{999999999}$", "a.{60}$"})
    CHECK(is_too_large(concat("{'pattern':'", pattern, "'}"), "too large"));
  CHECK(build("{'pattern':'^a*$','minLength':8000000}"));  // two states and one edge
  for (const char* length : {"8000001", "1e30"})
    CHECK(is_too_large(concat("{'pattern':'^a*$','minLength':", length, "}"), "beside a pattern"));
}

TEST_CASE("whatever makes a schema costly counts as work", "[heavy]") {
  const support::Caps caps{400, 30};
  SECTION("large automata") {
    CHECK(takes_too_much_work(combined(
        "anyOf", 100, [](int i) { return concat("{'pattern':'^a{", 20'000 + i, "}$'}"); })));
  }
  SECTION("small automata that are hard to find") {
    CHECK(takes_too_much_work(combined("anyOf", 200, [](int i) {
      return concat("{'pattern':'^", times("a?", 300), times("a", 300), i, "$'}");
    })));
  }
  SECTION("numbers that are hard to rule out") {
    CHECK(takes_too_much_work(combined("prefixItems", 20'000, [](int) {
      return "{'type':'number','not':{'multipleOf':1e-1100}}";
    })));
  }
  SECTION("distinct values to count") {
    CHECK(takes_too_much_work(combined("prefixItems", 20, [](int) {
      return "{'uniqueItems':true,'minItems':1000,'items':{'type':'integer'}}";
    })));
  }
  SECTION("a subschema with many unknown keywords, met often") {
    const std::string wide = listed(50'000, [](int i) { return concat("'x", i, "':0"); });
    const std::string uses = listed(50'000, [](int) { return "{'$ref':'#/wide'}"; });
    CHECK(takes_too_much_work("{'wide':{" + wide + "},'allOf':[" + uses + "]}"));
  }
  SECTION("a long key, met often") {
    const std::string uses =
        listed(20'000, [](int) { return "{'$ref':'#/long','minProperties':1}"; });
    CHECK(takes_too_much_work("{'long':{'required':['" + times("k", 1'000'000) +
                              "']},'prefixItems':[" + uses + "]}"));
  }
}

TEST_CASE("large counts, enums and objects are cheap", "[heavy]") {
  const support::Caps caps{256, 30};
  expect("{'maxItems':1e30,'maxLength':4294967296,'minProperties':1e9}", {"[1]", "'a'"},
         {"{'a':1}"});
  expect(combined("enum", 100'000, [](int i) { return concat("'w", i, "'"); }), {"'w99999'"},
         {"'w100000'"});
  const auto titled = [](int i) {
    return concat("{'title':'t','const':", i % 2 == 0 ? concat(i) : concat("'", i, "'"), "}");
  };
  expect("{'oneOf':[{'const':2.0}," + listed(10'000, titled) + "]}", {"4", "'9999'"}, {"2", "1"});
  expect("{'pattern':'^x(ab){2,40000}$'}", {"'x" + times("ab", 40'000) + "'"},
         {"'xab'", "'x" + times("ab", 40'001) + "'"});
  expect("{'properties':{" +
             listed(50'000, [](int i) { return concat("'k", i, "':{'type':'null'}"); }) + "}}",
         {"{'k49999':null}"}, {"{'k49999':1}"});
  const auto tagged = [](int i) {
    return concat("{'properties':{'t':{'const':'t", i, "'}},'required':['t']}");
  };
  expect("{'type':'object','oneOf':[" + listed(500, tagged) + "]}", {"{'t':'t499'}"},
         {"{'t':'t500'}"});
}

TEST_CASE("an ending may have to make up thousands of keys", "[heavy]") {
  const support::Caps caps{64, 15};
  const td::Matcher matcher{*build("{'type':'object','minProperties':8000}"), bytes()};
  // The empty key, then one character each: 94 plain ones, 7 short escapes and U+000B, the 1,920
  // of two bytes, and the rest of three.
  const td::Count key_bytes = 94 + 7 * 2 + 6 + 1920 * 2 + (7999 - 102 - 1920) * 3;
  CHECK(matcher.min_tokens() == 8000 * std::ssize(json("'':0,")) + key_bytes + 1);
}

TEST_CASE("a text may nest deeper than the call stack", "[heavy]") {
  const support::Caps caps{256, 20};
  td::Matcher matcher{td::Grammar::json(), bytes()};
  matcher.limit_rollback(1);
  CHECK(feed(matcher, times("[", 200'000)));
}

TEST_CASE("work that a budget spends while it hears of groups stays spent") {
  namespace detail = td::detail;
  struct Spendthrift final : detail::TokenGroups {
    explicit Spendthrift(detail::Work& meter) : work{meter} {}
    void add_mask(std::span<const std::uint32_t>, const detail::Completion&) override {
      work.spend(work.left() + 1);
    }
    void add_list(std::span<const td::Token>, const detail::Completion&) override {}
    detail::Work& work;
  };
  const td::Grammar grammar = td::Grammar::json();
  const td::Vocabulary& vocabulary = bytes();
  const auto parser = detail::GrammarAccess::language(grammar)->start(vocabulary).value();
  REQUIRE(parser->push(detail::no_token, "\"").value());
  Spendthrift groups{parser->step_work()};
  CHECK_FALSE(parser->group_tokens(groups));
}

TEST_CASE("a cache of masks holds no more than its capacity") {
  td::detail::schema::MaskCache cache{32};
  int made = 0;
  const auto ask_for = [&](std::uint32_t count) {
    for (std::uint32_t key = 0; key < count; ++key) {
      const auto make = [&] {
        ++made;
        return td::detail::schema::MadeMask{{key}};
      };
      CHECK(cache.get({key}, make)->words == std::vector{key});
    }
  };
  ask_for(32);
  ask_for(33);
  CHECK(made == 33);
  ask_for(1);
  CHECK(made == 34);
}

TEST_CASE("each of a schema's limits has a range") {
  const auto is_refused = [](const td::SchemaLimits& limits, std::string_view words) {
    return fails(build("{}", {.limits = limits}), ErrorCode::bad_parameter, words);
  };
  CHECK(is_refused({.source_bytes = 0}, "source_bytes is 0"));
  CHECK(is_refused({.source_bytes = (1 << 24) + 1}, "1 to 16777216"));
  CHECK(is_refused({.build_work = 0}, "build_work is 0"));
  CHECK(is_refused({.build_work = (1 << 30) + 1}, "1 to 1073741824"));
  CHECK(is_refused({.step_work = 0}, "step_work is 0"));
  CHECK(is_refused({.cache_bytes = -1}, "cache_bytes is -1"));
}

TEST_CASE("a caller's limits bound the text and the building of a schema or tools") {
  CHECK(build("{}  ", {.limits = {.source_bytes = 4}}));
  CHECK(fails(build("{}   ", {.limits = {.source_bytes = 4}}), ErrorCode::limit_exceeded,
              "more than 4 bytes"));
  const std::vector<td::Tool> tools{{"a", "{}"}, {"b", "{} "}};
  CHECK(td::Grammar::try_tool_calls(tools, {.json = {.limits = {.source_bytes = 5}}}));
  CHECK(fails(td::Grammar::try_tool_calls(tools, {.json = {.limits = {.source_bytes = 4}}}),
              ErrorCode::limit_exceeded, "more than 4 bytes"));

  const std::string_view schema = "{'pattern':'^a{500}$'}";
  CHECK(build(schema));
  CHECK(fails(build(schema, {.limits = {.build_work = 500}}), ErrorCode::limit_exceeded,
              "more than 500 units of work"));
}

TEST_CASE("a step past the work limit is an error, and changes nothing") {
  const std::string schema = combined("anyOf", 300, [](int i) {
    return concat("{'minimum':", 7 * i, ",'maximum':", 7 * i + 1, "}");
  });
  td::Matcher matcher{*build(concat("{'items':", schema, "}"), {.limits = {.step_work = 200}}),
                      bytes()};
  REQUIRE(matcher.accept('['));
  CHECK(fails(mask_status(matcher, bytes()), ErrorCode::limit_exceeded, "work limit of 200"));
  CHECK(fails(matcher.try_accept('1'), ErrorCode::limit_exceeded, "work limit of 200"));
  CHECK(fails(td::Matcher{matcher}.try_accept('1'), ErrorCode::limit_exceeded, "work limit"));
  CHECK(matcher.accept(']'));
  CHECK(matcher.is_complete());
}

TEST_CASE("under any work limit a mask is right or refused, whatever is cached") {
  const std::string_view schema =
      "{'items':{'anyOf':[{'enum':[1,25,'b']},{'type':'string','pattern':'^[a-n]+1$'}]},"
      "'uniqueItems':true}";
  int refused = 0;
  for (const std::string_view text : {"[", "[1,2", "[25,", "['b','a"}) {
    for (const auto budget : {std::optional<td::FinishWithin>{}, {td::FinishWithin{10}}}) {
      td::Matcher unlimited{*build(schema), bytes(), budget};
      REQUIRE(feed(unlimited, json(text)));
      for (td::Count work = 1;; work += 1 + work / 4) {
        CAPTURE(text, budget.has_value(), work);
        auto matcher =
            td::Matcher::try_make(*build(schema, {.limits = {.step_work = work}}), bytes(), budget);
        if (fails(matcher, ErrorCode::limit_exceeded)) continue;
        const auto taken = matcher->try_accept_draft(longest_match(bytes(), json(text)));
        if (fails(taken, ErrorCode::limit_exceeded)) continue;
        REQUIRE(*taken == std::ssize(text));
        const td::Status cold = mask_status(*matcher, bytes());
        REQUIRE(static_cast<bool>(mask_status(*matcher, bytes())) == static_cast<bool>(cold));
        if (cold) {
          CHECK(allowed(*matcher) == allowed(unlimited));
          break;
        }
        REQUIRE(fails(cold, ErrorCode::limit_exceeded, "work limit"));
        ++refused;
      }
    }
  }
  CHECK(refused > 10);
}

TEST_CASE("the size of a schema's cache changes no mask") {
  const std::string_view schema = "{'type':'string','pattern':'^([a-f][0-5])+$'}";
  td::Matcher usual{*build(schema), bytes()};
  td::Matcher least{*build(schema, {.limits = {.cache_bytes = 0}}), bytes()};
  for (const char byte : json("'a1b2'")) {
    CHECK(allowed(least) == allowed(usual));
    REQUIRE((usual.accept(byte) && least.accept(byte)));
  }
}

TEST_CASE("a server's limits serve an enum of 10,000 integers under a budget", "[heavy]") {
  const td::Vocabulary vocabulary = with_numbers();
  const support::Caps caps{256, 1};
  const td::JsonOptions server{.limits = td::detail::server_schema_limits};
  const std::string schema = combined("enum", 10'000, [](int i) { return 3 * i; });
  const td::Matcher matcher{*build(schema, server), vocabulary, td::FinishWithin{1}};
  std::vector<std::string> members;
  for (int number = 0; number < 1000; number += 3) members.push_back(concat(number));
  std::vector<std::string> texts;
  for (const td::Token token : allowed(matcher)) texts.emplace_back(vocabulary.bytes(token));
  CHECK(texts == members);
}

TEST_CASE("a server's limits refuse the masks that would stall it", "[heavy]") {
  const auto range = [](int i) {
    return concat("{'type':'number','multipleOf':0.7,'minimum':", 10 * i, ",'maximum':", 10 * i + 5,
                  "}");
  };
  const td::Vocabulary vocabulary = with_numbers();
  // The first item chooses a branch, so no two endings share the rest of the array.
  const std::string long_arrays =
      "{'type':'array','anyOf':[{'maxItems':30000},{'items':{'type':'null'}}],'minItems':30000}";
  for (const std::string& schema : {combined("anyOf", 5000, range), long_arrays}) {
    CAPTURE(schema.substr(0, 50));
    const support::Caps caps{256, 1};
    const td::Grammar grammar = *build(schema, {.limits = td::detail::server_schema_limits});
    const td::FinishWithin budget{td::Matcher{grammar, vocabulary}.min_tokens() + 2};
    td::Matcher matcher{grammar, vocabulary, budget};
    if (schema.ends_with("30000}")) REQUIRE(matcher.accept('['));
    CHECK(fails(mask_status(matcher, vocabulary), ErrorCode::limit_exceeded, "work limit"));
  }
}

TEST_CASE("a server's limits serve a long array whose endings share its rest", "[heavy]") {
  const td::Vocabulary vocabulary = with_numbers();
  const support::Caps caps{256, 1};
  const td::Grammar grammar =
      *build("{'type':'array','minItems':30000}", {.limits = td::detail::server_schema_limits});
  td::Matcher matcher{grammar, vocabulary,
                      td::FinishWithin{td::Matcher{grammar, vocabulary}.min_tokens()}};
  REQUIRE(matcher.accept('['));
  CHECK(allows(matcher, '7'));
  CHECK(!allows(matcher, '"'));
}
