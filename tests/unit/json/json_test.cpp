#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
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

TEST_CASE("a number is read as the nearest double, in any rounding mode") {
  // 2^53 + 1 lies halfway between two doubles, so a digit far behind it decides.
  const std::string tie = "9007199254740993." + std::string(2000, '0');
  const std::pair<std::string, double> cases[] = {
      {tie, 0x1p53},
      {tie + "1", 0x1.0000000000001p53},
      {"0.1", 0x1.999999999999ap-4},
      {"-0.3", -0x1.3333333333333p-2},
      {"0." + std::string(400, '0') + "5E+400", 0.5},
      {"2.5e-324", std::numeric_limits<double>::denorm_min()},
      {"1.7976931348623158e308", std::numeric_limits<double>::max()}};
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    for (const auto& [text, nearest] : cases) {
      std::fesetround(rounding);
      const std::optional<double> read = parse_json(text)->to_double();
      std::fesetround(FE_TONEAREST);
      CHECK(read == nearest);
    }
  }
  CHECK(std::signbit(parse_double("-0e999").value()));
  for (const char* text : {"2.4e-324", "1.7976931348623159e308", "", "-", ".", "1e", "0x1", "1,5"})
    CHECK_FALSE(parse_double(text));
}

TEST_CASE("a double is written with the shortest digits that read back as it") {
  CHECK(concat(0.1, ' ', 0.1F, ' ', 1e21, ' ', 100.0, ' ', 5e-324) == "0.1 0.1 1e+21 100 5e-324");
  std::mt19937_64 random{3};
  for (int round = 0; round < 5000; ++round) {
    const auto value = std::bit_cast<double>(std::uint64_t{random()});
    if (std::isfinite(value)) REQUIRE(parse_double(concat(value)) == value);
  }
}

TEST_CASE("runs of digits and of white space keep their meaning") {
  CHECK(write_json(*parse_json("[ \n\t 1234.5678e+0123 ,\"  12345\\\"  \\\\\",  -0.0001 ]  ")) ==
        R"([1234.5678e+0123,"  12345\"  \\",-0.0001])");
  CHECK(message_of("[1234,\n\n\n   5678 9]").starts_with("JSON, line 4, column 10"));
  for (const char* text : {"0012", "123  456", "123.e5", "\"a\n\""}) CHECK_FALSE(parse_json(text));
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
