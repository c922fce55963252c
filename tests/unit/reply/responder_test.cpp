#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "support/replies.hpp"

namespace responder_test {

namespace td = tokendraw;
using Catch::Matchers::ContainsSubstring;

td::Config only(const std::string& word) {
  return {.regex = word, .seed = 1, .chat_format = "qwen3_coder"};
}

std::string content_of(td::Reply reply) {
  std::mt19937 random{1};
  while (!reply.finish_reason()) reply.step(support::random_row(reply.vocabulary(), random));
  return reply.message().content;
}

TEST_CASE("each fault of a request shows at the start") {
  const td::Responder responder{support::chat_vocabulary(),
                                {.limits = td::RequestLimits{.top_logprobs = 5}}};
  const auto fault = [&](const td::Config& config, const std::vector<td::Token>& prompt = {}) {
    const td::Result<td::Reply> reply = responder.try_start(config, prompt);
    return std::string{reply ? "" : reply.error().what()};
  };
  CHECK_THAT(fault({.chat_format = "qwen9"}), ContainsSubstring("qwen3_coder"));
  CHECK_THAT(fault({.num_beams = 2}), ContainsSubstring("num_beams"));
  CHECK_THAT(fault({.top_p = 2}), ContainsSubstring("top_p"));
  CHECK_THAT(fault({.max_tokens = -1}), ContainsSubstring("max_tokens"));
  CHECK_THAT(fault({.top_logprobs = 6}), ContainsSubstring("RequestLimits::top_logprobs"));
  CHECK_THAT(fault({.logit_bias = {{257, 1}}}), ContainsSubstring("logit_bias names token 257"));
  CHECK_THAT(fault({.extra_stop_ids = {257}}), ContainsSubstring("extra_stop_ids"));
  CHECK_THAT(fault({.bad_words = {"a"}}), ContainsSubstring("encode"));
  CHECK_THAT(fault({.stop = {"\xFF"}}), ContainsSubstring("UTF-8"));
  CHECK_THAT(fault({.regex = "("}), ContainsSubstring("regex"));
  CHECK_THAT(fault({.stop_regex = {"a", "("}}), ContainsSubstring("stop_regex"));
  CHECK_THAT(fault({.allowed_token_ids = {'b'}, .regex = "a"}), ContainsSubstring("masked"));
  CHECK_THAT(fault({}, {1, 257}), ContainsSubstring("index 1"));
  CHECK_THAT(fault({.max_length = 1}, {1, 2}), ContainsSubstring("max_length"));
  CHECK_THAT(fault({.tools = {{"f", "{}"}, {"f", "{}"}}, .chat_format = "qwen3"}),
             ContainsSubstring("two tools are named f"));
  CHECK_THAT(fault({.tools = {{"f", R"({"type":"int"})"}}, .chat_format = "qwen3"}),
             ContainsSubstring("tools: f: "));
}

TEST_CASE("the tools share one limit on the work of building them") {
  td::Config config{.limits = td::RequestLimits{.schema = {.build_work = 5000}},
                    .chat_format = "qwen3"};
  const td::Responder responder{support::chat_vocabulary()};
  config.tools = {{"f", "{}"}};
  CHECK(responder.try_start(config).has_value());
  for (int number = 0; number < 1000; ++number)
    config.tools.push_back({std::to_string(number), "{}"});
  CHECK_THAT(responder.try_start(config).error().what(),
             ContainsSubstring("5000 units that all share"));
}

TEST_CASE("grammars are cached by content, within the cap") {
  const td::Responder responder{support::chat_vocabulary(), {.cache_bytes = 4 << 20}};
  CHECK(content_of(responder.start(only("1000"))) == "1000");
  td::Config hotter = only("1000");
  hotter.temperature = 2;
  hotter.max_tokens = 9;
  CHECK(content_of(responder.start(hotter)) == "1000");
  CHECK(responder.cache_counts().hits == 1);

  const td::Reply kept = responder.start(only("2000"));
  for (int number = 1; number <= 100; ++number) {
    const std::string word = std::to_string(number);
    REQUIRE(content_of(responder.start(only(word))) == word);
    REQUIRE(content_of(responder.start(only("1000"))) == "1000");
    REQUIRE(responder.cache_counts().bytes <= 4 << 20);
  }
  CHECK(responder.cache_counts().misses == 102);
  CHECK(responder.cache_counts().grammars < 50);
  CHECK(content_of(kept) == "2000");
}

TEST_CASE("requests that differ in one setting of the grammar do not share it") {
  const td::Responder responder{support::chat_vocabulary()};
  const td::Config base =
      td::Config::parse(R"({"json_schema":{"type":"object"},"tools":[{"name":"f","schema":{}}],
                            "chat_format":"qwen3"})");
  static_cast<void>(responder.start(base));
  for (const char* change :
       {R"("json_schema":{})", R"("schema_key_order":true)", R"("fixed_whitespace":true)",
        R"("close_objects":true)", R"("lenient_schema":true)", R"("whitespace_pattern":"")",
        R"("tools":[{"name":"g","schema":{}}])", R"("tool_choice":"none")",
        R"("parallel_tool_calls":true)", R"("chat_format":"mistral")", R"("reasoning_open":true)",
        R"("reasoning_budget":1)", R"("stop_regex":["a"])", R"("regex":"a")",
        R"("free_unmarked_calls":true)", R"("newline_after_calls":true)",
        R"("tool_call_before":"a")", R"("grammar_triggers":[{"kind":"word","text":"{"}])",
        R"("choice":["a"])"}) {
    INFO(change);
    static_cast<void>(responder.start(
        td::Config::parse(std::string{"{"} + change + "}", td::Dialect::native, base)));
    CHECK(responder.cache_counts().hits == 0);
  }
}

TEST_CASE("threads share a responder", "[threads]") {
  const td::Responder responder{support::chat_vocabulary(), {.cache_bytes = 2 << 20}};
  const auto serve = [&](std::string& out) {
    for (int number = 0; number < 24; ++number) {
      td::Config config = only(std::to_string(number % 8));
      config.chat_format = number % 2 == 0 ? "qwen3" : "glm4_7";
      config.tools = {{"f", R"({"properties":{"a":{"pattern":"^x+$"}}})"}};
      config.max_tokens = 60;
      config.extra_stop_ids = {number % 3};
      out += content_of(responder.start(config));
    }
  };
  std::vector<std::string> texts(4);
  std::vector<std::thread> threads;
  for (std::size_t at = 1; at < texts.size(); ++at)
    threads.emplace_back(serve, std::ref(texts[at]));
  for (std::thread& thread : threads) thread.join();
  serve(texts[0]);
  CHECK_FALSE(texts[0].empty());
  CHECK(texts == std::vector<std::string>(4, texts[0]));
}

}  // namespace responder_test
