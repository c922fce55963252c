#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "support/replies.hpp"
#include "tokendraw/json/parse.hpp"

namespace openai_test {

namespace td = tokendraw;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;

const td::ResponseHead head{"c1", "m", 7};
const std::string chunk_start =
    R"({"id":"c1","object":"chat.completion.chunk","created":7,"model":"m","choices":[)";

TEST_CASE("a reply with reasoning and a call, as chunks and as a completion") {
  const std::vector<std::string> pieces{"[THINK]hm[/THINK]",
                                        "Hi[TOOL_CALLS]f[CALL_ID]abcdefghi[ARGS]{", "}"};
  const td::Responder responder{support::chat_vocabulary({}, pieces)};
  td::Reply reply = responder.start({.tools = {{"f", "{}"}}, .chat_format = "mistral"}, {1, 2});
  const auto chunk = [&](td::Token token) {
    return td::openai_chunk(head, reply, reply.accept(token), 1);
  };
  CHECK(chunk(257) == chunk_start +
                          R"({"index":1,"delta":{"role":"assistant","reasoning_content":"hm"},)"
                          R"("logprobs":null,"finish_reason":null}]})");
  CHECK_THAT(chunk(258), ContainsSubstring(R"("delta":{"content":"Hi","tool_calls":[{"index":0,)"
                                           R"("id":"abcdefghi","type":"function",)"
                                           R"("function":{"name":"f","arguments":"{"}}]})"));
  CHECK_THAT(chunk(259), EndsWith(R"({"tool_calls":[{"index":0,"function":{"arguments":"}"}}]},)"
                                  R"("logprobs":null,"finish_reason":"tool_calls"}]})"));

  const std::vector<td::Reply> both{reply, reply};
  const std::string usage =
      R"("usage":{"prompt_tokens":2,"completion_tokens":6,"total_tokens":8}})";
  CHECK(td::openai_usage_chunk(head, both) == chunk_start + "]," + usage);
  CHECK_THAT(
      td::openai_completion(head, both),
      EndsWith(R"({"index":1,"message":{"role":"assistant","content":"Hi",)"
               R"("reasoning_content":"hm","tool_calls":[{"id":"abcdefghi","type":"function",)"
               R"("function":{"name":"f","arguments":"{}"}}]},"logprobs":null,)"
               R"("finish_reason":"tool_calls"}],)" +
               usage));
}

TEST_CASE("a model's text stays text, whatever its bytes") {
  const td::Vocabulary vocabulary = support::chat_vocabulary({}, {"\"}\n\ndata: [DONE]\xC3"});
  td::Reply reply = td::Responder{vocabulary}.start({.greedy = true,
                                                     .logprobs = true,
                                                     .top_logprobs = 1,
                                                     .logprob_kind = td::LogprobKind::final});
  std::string streamed;
  for (const td::Token token : {257, 0xA9, 0xFF, 0, 256}) {
    const std::string chunk = td::openai_chunk({"\xFF", "\n", 0}, reply,
                                               reply.step(support::row_for(vocabulary, {token})));
    CHECK(chunk.find('\n') == std::string::npos);
    const td::detail::Json json = td::detail::parse_json(chunk).value();
    const auto* content = json.find("choices")->child(0).find("delta")->find("content");
    if (content != nullptr) streamed += content->text();
  }
  CHECK(streamed == std::string{"\"}\n\ndata: [DONE]é\xEF\xBF\xBD"} + '\0');
  const std::string entry = "{\"token\":\"\xEF\xBF\xBD\",\"logprob\":0,\"bytes\":[255]";
  const std::string completion = td::openai_completion(head, {&reply, 1});
  CHECK_THAT(completion, ContainsSubstring(entry + R"(,"top_logprobs":[)" + entry + "}]}"));
  CHECK_THAT(completion,
             !ContainsSubstring("<eos>") && ContainsSubstring(R"("finish_reason":"stop")"));
  CHECK(td::detail::parse_json(td::openai_error({td::ErrorCode::syntax, "\"\xFF"})).has_value());
}

}  // namespace openai_test
