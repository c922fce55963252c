#include <catch2/catch_test_macros.hpp>
#include <string>
#include <vector>

#include "support/replies.hpp"

namespace stops_test {

namespace td = tokendraw;
using td::Dialect;
using Ranks = std::vector<std::vector<td::Token>>;

const td::Vocabulary vocabulary{{"", "", "\"", "a", "b", "\n", "END", "", "<think>", "</think>"},
                                {0},
                                {{0, "<eos>"}, {1, "<turn>"}, {7, "<user>"}}};

/// A greedy reply to a model that ranks its tokens so: "reasoning|content, reason".
std::string reply_to(td::Config config, const Ranks& model) {
  config.greedy = true;
  td::Reply reply = td::Responder{vocabulary}.start(config);
  td::Message joined;
  for (const std::vector<td::Token>& ranked : model) {
    if (!reply.finish_reason())
      support::join(joined, reply.step(support::row_for(vocabulary, ranked)));
  }
  CHECK(support::shown(joined) == support::shown(reply.message()));
  const std::optional<td::StopReason> reason = reply.finish_reason();
  return support::shown(joined) + ", " + std::string{reason ? td::to_string(*reason) : "none"};
}

std::string reply_to(Dialect dialect, const std::string& request, const Ranks& model) {
  return reply_to(td::Config::parse(request, dialect), model);
}

TEST_CASE("every stop id waits for the grammar") {
  const Ranks string{{2}, {3}, {6, 4}, {2}, {0}};
  CHECK(reply_to(Dialect::vllm, R"({"stop_token_ids":[6],"guided_json":{"type":"string"}})",
                 string) == "|\"ab\", grammar");
  CHECK(reply_to(Dialect::vllm, R"({"stop_token_ids":[1],"guided_regex":"a+"})",
                 {{3}, {1, 3}, {1, 3}}) == "|a, stop_id");
  // A record that lacks the setting keeps its meaning.
  CHECK(reply_to(Dialect::native,
                 R"({"version":1,"extra_stop_ids":[6],"json_schema":{"type":"string"}})",
                 string) == "|\"a, stop_id");
}

TEST_CASE("a stop string sees the names of special tokens") {
  const Ranks model{{3}, {7}, {4}, {4}, {0}};
  CHECK(reply_to(Dialect::openai, R"({"stop":["<user>"]})", model) == "|a, stop_string");
  CHECK(reply_to({.stop = {"er>b"}}, model) == "|a, stop_string");
  CHECK(reply_to({.stop = {"<user>"}, .include_stop = true}, model) == "|a<user>, stop_string");
  CHECK(reply_to({.stop = {"<user>x"}}, model) == "|abb, stop_id");
  CHECK(reply_to({.regex = "[ab]+", .stop = {"<user>"}}, model) == "|a, stop_string");
  CHECK(reply_to({.tools = {{"f", "{}"}}, .stop = {"<user>"}, .finish_in_time = false},
                 {{3}, {5}, {7}}) == "|a\n, stop_string");
}

TEST_CASE("a stop string waits for min_tokens") {
  CHECK(reply_to(Dialect::vllm, R"({"min_tokens":4,"stop":["\n"]})",
                 {{3}, {5}, {4}, {4}, {3}, {5}}) == "|a\nbba, stop_string");
  CHECK(reply_to({.min_tokens = 2, .stop = {"ab"}}, {{3}, {4}, {0}}) == "|ab, stop_id");
  CHECK(reply_to({.min_tokens = 2, .stop = {"ab"}}, {{4}, {3}, {4}}) == "|b, stop_string");
}

TEST_CASE("the text of a stop id can be kept") {
  CHECK(reply_to(Dialect::vllm, R"({"stop_token_ids":[6],"include_stop_str_in_output":true})",
                 {{3}, {6}}) == "|aEND, stop_id");
  CHECK(reply_to(Dialect::vllm, R"({"stop_token_ids":[6]})", {{3}, {6}}) == "|a, stop_id");
}

TEST_CASE("stop strings and regexes apply to the content alone") {
  const Ranks model{{8}, {3}, {4}, {9}, {4}, {3}, {3}, {4}, {0}};
  CHECK(reply_to({.stop = {"ab"}, .chat_format = "qwen3"}, model) == "ab|ba, stop_string");
  CHECK(reply_to({.chat_format = "qwen3", .stop_regex = {"x", "a{2}"}}, model) ==
        "ab|baa, stop_string");
  CHECK(reply_to({.stop_regex = {"[A-Z]N"}}, {{3}, {6}}) == "|aEN, stop_string");
}

TEST_CASE("an end token that is ignored is passed over, under a format too") {
  const Ranks model{{3}, {0}, {4}, {0}};
  CHECK(reply_to({.max_tokens = 4, .ignore_eos = true}, model) == "|ab, length");
  CHECK(reply_to({.max_tokens = 4, .ignore_eos = true, .chat_format = "qwen3"}, model) ==
        "|ab, length");
}

TEST_CASE("what was held back comes with the last delta") {
  CHECK(reply_to({.max_tokens = 2, .stop = {"abb"}}, {{3}, {4}}) == "|ab, length");
  CHECK(reply_to({.max_length = 1}, {{3}, {4}}) == "|a, length");
  CHECK(reply_to({.max_tokens = 0}, {{3}}) == "|, length");
}

}  // namespace stops_test
