// Each limit of docs/config.md: at its edge, just past it, and far past it.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/caps.hpp"
#include "support/configs.hpp"

namespace config_test {

void check_past_limit(const std::string& json, Dialect dialect, const std::string& words) {
  const td::Result<Config> config = Config::try_parse(json, dialect);
  REQUIRE_FALSE(config);
  CHECK(config.error().code() == td::ErrorCode::limit_exceeded);
  CHECK_THAT(config.error().what(), ContainsSubstring(words));
}

/// A JSON array of `count` times the same item.
std::string list_of(std::size_t count, std::string_view item) {
  std::string list = "[";
  for (std::size_t at = 0; at < count; ++at) list.append(at == 0 ? "" : ",").append(item);
  return list + "]";
}

TEST_CASE("a request may be nested 128 deep") {
  const support::Caps caps{32, 5};
  const auto nested = [](std::size_t depth) {
    return "{\"a\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
  };
  CHECK(Config::try_parse(nested(128), Dialect::openai));
  check_past_limit(nested(129), Dialect::openai, "deeper than 128");
  check_past_limit(nested(1'000'000), Dialect::openai, "deeper than 128");
}

TEST_CASE("a request may have 64 MiB", "[heavy]") {
  const support::Caps caps{800, 60};
  std::string json = R"({"top_k":3,"image":")";
  json.resize((std::size_t{64} << 20U) - 2, 'A');
  json += "\"}";
  CHECK(Config::parse(json, Dialect::openai).top_k == 3);
  // It is no longer JSON, but is refused before that is seen.
  json.insert(0, "x");
  check_past_limit(json, Dialect::openai, "longer than 67108864 bytes");
}

TEST_CASE("a request may have a million values", "[heavy]") {
  const support::Caps caps{500, 60};
  const auto with_values = [](std::size_t count) {
    return "{\"a\":" + list_of(count - 2, "0") + "}";
  };
  CHECK(Config::try_parse(with_values(1'000'000), Dialect::openai));
  check_past_limit(with_values(1'000'001), Dialect::openai, "more than 1000000 values");
  check_past_limit(with_values(5'000'000), Dialect::openai, "more than 1000000 values");
}

TEST_CASE("a config's ids, samples and stages are bounded") {
  const support::Caps caps{32, 5};
  const auto outcome = [](const std::string& key, const std::string& value) {
    return refusal(R"({"top_k":1,")" + key + "\":" + value + "}", Dialect::native);
  };
  CHECK(outcome("allowed_token_ids", "16777215") == "accepted");
  for (const char* id : {"16777216", "4294967297", "1e30"})
    CHECK_THAT(outcome("allowed_token_ids", id), ContainsSubstring("from 0 to 16777215"));
  CHECK(outcome("n", "65536") == "accepted");
  for (const char* count : {"65537", "1e18", "\"unlimited\""})
    CHECK_THAT(outcome("n", count), ContainsSubstring("from 1 to 65536"));
  CHECK(outcome("order", list_of(32, "\"top_k\"")) == "accepted");
  for (const std::size_t count : {33U, 10'000U})
    CHECK_THAT(outcome("order", list_of(count, "\"top_k\"")), ContainsSubstring("more than 32"));
}

TEST_CASE("a subset of tools, or an order of properties, may have 1,024 names") {
  const support::Caps caps{32, 5};
  const auto subset = [](std::size_t count) {
    return R"({"tools":[{"name":"f"}],"tool_choice":{"type":"allowed_tools","mode":"auto","tools":)" +
           list_of(count, R"({"name":"f"})") + "}}";
  };
  const auto ordering = [](std::size_t count) {
    return R"({"responseSchema":{"properties":{"a":{}},"propertyOrdering":)" +
           list_of(count, "\"a\"") + "}}";
  };
  CHECK(Config::parse(subset(1024), Dialect::openai).tools.size() == 1);
  CHECK(Config::parse(ordering(1024), Dialect::gemini).json_schema == R"({"properties":{"a":{}}})");
  for (const std::size_t count : {1025U, 10'000U}) {
    check_past_limit(subset(count), Dialect::openai, "names over 1024 tools");
    check_past_limit(ordering(count), Dialect::gemini, "propertyOrdering has over 1024 names");
  }
}

TEST_CASE("the hosted APIs' own limits hold") {
  const support::Caps caps{32, 5};
  const auto stops = [](std::size_t count) {
    return "{\"stop\":" + list_of(count, "\"a\"") +
           ",\"stopSequences\":" + list_of(count, "\"a\"") + "}";
  };
  CHECK(Config::parse(stops(4), Dialect::openai).stop.size() == 4);
  CHECK(refusal(stops(5), Dialect::openai) == "stop has more than 4 strings");
  CHECK(Config::parse(stops(5), Dialect::gemini).stop.size() == 5);
  CHECK(refusal(stops(6), Dialect::gemini) == "stopSequences has more than 5 strings");
  CHECK(Config::parse(R"({"top_logprobs":20})", Dialect::openai).top_logprobs == 20);
  CHECK_THAT(refusal(R"({"top_logprobs":21})", Dialect::openai), ContainsSubstring("0 to 20"));
}

TEST_CASE("long lists in a request cost no more than their length", "[heavy]") {
  const support::Caps caps{200, 20};
  constexpr td::Token size = 40'000;
  Config config{.greedy = true};
  for (td::Token id = size - 1; id >= 0; --id) {
    config.logit_bias.push_back({id, -1});
    config.sequence_bias.push_back({{id}, id == 7 ? 1.0 : -1.0});
    config.bad_words_ids.push_back({id, id});
  }
  td::AnySampler sampler = td::make_sampler(config);
  CHECK(sampler.sample(std::vector<float>(size)) == 7);
  CHECK(sampler.sample(std::vector<float>(size)) == 0);
}

}  // namespace config_test
