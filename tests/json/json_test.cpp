#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <limits>
#include <string>

#include "support/caps.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

using namespace tokendraw::detail;
using tokendraw::ErrorCode;

namespace {

std::string message_of(std::string_view text) {
  const auto result = parse_json(text);
  return result ? "no error" : result.error().what();
}

}  // namespace

TEST_CASE("key order and the text of numbers survive a round trip") {
  const std::string text =
      R"({"z":[-0,1.50,1E999,1e-999,123456789012345678901234567890],"a":{"":null},"s":"é\"\n\u0000","t":true})";
  CHECK(write_json(*parse_json(text)) == text);
  CHECK(write_json(*parse_json("\xEF\xBB\xBF 12")) == "12");
  CHECK(write_json(*parse_json(R"({"a":[1,{}]})"), 2) == "{\n  \"a\": [\n    1,\n    {}\n  ]\n}");
}

TEST_CASE("a number converts only when nothing is lost") {
  CHECK(parse_json("4.0e1")->to_int64() == 40);
  CHECK(parse_json("-0.0")->to_uint64() == 0U);
  CHECK(parse_json("-9223372036854775808")->to_int64() == std::numeric_limits<std::int64_t>::min());
  CHECK(parse_json("18446744073709551615")->to_uint64() == ~std::uint64_t{0});
  CHECK(parse_json("0.1")->to_double() == 0.1);
  for (const char* text : {"9223372036854775808", "1.5", "1e99999999999999999999", "\"1\""}) {
    CHECK_FALSE(parse_json(text)->to_int64());
  }
  CHECK_FALSE(parse_json("18446744073709551616")->to_uint64());
  CHECK_FALSE(parse_json("-1")->to_uint64());
  CHECK_FALSE(parse_json("1e999")->to_double());
  CHECK_FALSE(parse_json("1e-999")->to_double());
}

TEST_CASE("decimals compare exactly") {
  const char* rising[] = {"-1e3", "-2.5", "-0.01", "0", "1e-9", "0.1", "0.10000000000000001", "12"};
  for (const char*& a : rising) {
    for (const char*& b : rising) {
      CHECK(compare(Decimal::parse(a), Decimal::parse(b)) == int{&a > &b} - int{&a < &b});
    }
  }
}

TEST_CASE("an error gives its line and column") {
  CHECK(message_of("{\n \"é\": ]").starts_with("JSON, line 2, column 7: unexpected ']'"));
  CHECK(message_of(R"({"a":1,"\u0061":2})").ends_with("the key \"a\" twice"));
  CHECK(message_of('"' + std::string(100'000, 'x')).size() < 200);
  for (const char* text : {"", "[1,]", "01", "NaN", "1 2", "\"\xFF\"", "\"\\ud800\"", "\xFF\xFE"}) {
    CHECK(message_of(text).starts_with("JSON, line 1"));
    CHECK(message_of(text).find("json.exception") == std::string::npos);
  }
  CHECK(message_of("").ends_with("it is empty"));
  CHECK_FALSE(parse_json(std::string_view{"1\0x", 3}));
}

TEST_CASE("a repeated key is found in a large object") {
  std::string text = "{";
  for (int i = 0; i < 50'000; ++i) text += concat('"', i, "\":0,");
  CHECK(parse_json(text + "\"x\":0}")->members().size() == 50'001);
  CHECK(message_of(text + "\"777\":0}").ends_with("\"777\" twice"));
}

TEST_CASE("each JSON limit holds at its edge") {
  const support::Caps caps{32, 5};
  const auto nested = [](std::size_t n) { return std::string(n, '[') + std::string(n, ']'); };
  CHECK(parse_json(nested(256)));
  CHECK(parse_json(nested(257)).error().code() == ErrorCode::limit_exceeded);
  CHECK(message_of(nested(5'000'000)).ends_with("column 257: nested deeper than 256"));
  CHECK(parse_json("[1,2]", {.bytes = 5, .values = 3}));
  CHECK(parse_json("[1,2]", {.bytes = 4}).error().code() == ErrorCode::limit_exceeded);
  CHECK(parse_json("[1,[]]", {.values = 2}).error().code() == ErrorCode::limit_exceeded);
}
