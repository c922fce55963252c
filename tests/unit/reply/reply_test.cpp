#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "support/allocations.hpp"
#include "support/replies.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/text/utf8.hpp"

namespace reply_test {

namespace td = tokendraw;
using Catch::Matchers::ContainsSubstring;
using Row = std::vector<float>;

const td::Vocabulary& vocabulary() {
  static const td::Vocabulary made = support::chat_vocabulary(
      {"<think>", "</think>", "<tool_call>", "</tool_call>"},
      {"{\"name\":", "\"note\",", "\"arguments\":", "{\"text\":\"", "\"}}", "\"}", "\n<", "é!"});
  return made;
}

const td::Responder& responder() {
  static const td::Responder made{vocabulary()};
  return made;
}

td::Config calls_within(td::Count max_tokens, std::uint64_t seed = 1) {
  return {.tools = {{"note", R"({"properties":{"text":{"type":"string"}},"required":["text"]})",
                     td::ToolRules::loose}},
          .tool_choice = td::ToolChoice::required,
          .parallel_tool_calls = true,
          .max_tokens = max_tokens,
          .logprobs = true,
          .top_logprobs = 2,
          .seed = seed,
          .chat_format = "qwen3"};
}

/// The same row for the same place in any reply.
Row row_at(const td::Reply& reply) {
  std::mt19937 random{static_cast<unsigned>(reply.message().tokens.size())};
  return support::random_row(vocabulary(), random);
}

td::Reply finished(td::Reply reply) {
  while (!reply.finish_reason()) reply.step(row_at(reply));
  return reply;
}

/// All that a host can see of a reply, and what it goes on to say.
std::string state_of(const td::Reply& reply) {
  const td::Message end = finished(reply).message();
  std::string text = support::shown(reply.message()) + " -> " + support::shown(end);
  for (const std::optional<td::Logprobs>& found : end.logprobs)
    text += " " + std::to_string(found ? found->chosen + found->alternatives[0].logprob : 0);
  return text + std::to_string(reply.notes().size());
}

TEST_CASE("without a format, a reply has the tokens of the config's sampler") {
  for (const char* more : {"", R"(,"draw_rule":"race")", R"(,"regex":"[a-k]{30}x")"}) {
    const td::Config config = td::Config::parse(
        std::string{R"({"seed":5,"top_p":0.9,"repetition_penalty":1.3,"max_tokens":40)"} + more +
        "}");
    td::AnySampler sampler = td::make_sampler(config, vocabulary());
    sampler.prompt({1, 2});
    td::Reply reply = responder().start(config, {1, 2});
    while (!reply.finish_reason()) {
      const Row row = row_at(reply);
      REQUIRE(reply.step(row).token == sampler.sample(row));
    }
    CHECK(reply.message().tokens.size() > 20);
    CHECK(td::detail::is_valid_utf8(reply.message().content));
  }
}

TEST_CASE("calls finish within max_tokens, unless that is switched off or they cannot") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const td::Reply reply = finished(responder().start(calls_within(12 + 3 * seed, seed)));
    CHECK(reply.finish_reason() != td::StopReason::length);
    REQUIRE_FALSE(reply.message().tool_calls.empty());
    for (const td::ToolCall& call : reply.message().tool_calls)
      CHECK(td::detail::parse_json(call.arguments).value().find("text") != nullptr);
    CHECK(reply.notes().empty());
  }
  td::Config config = calls_within(12);
  config.finish_in_time = false;
  CHECK(finished(responder().start(config)).finish_reason() == td::StopReason::length);

  const td::Reply too_short = responder().start(calls_within(3));
  REQUIRE(too_short.notes().size() == 1);
  CHECK_THAT(too_short.notes()[0], ContainsSubstring("cannot be complete in 3 tokens"));
  CHECK(finished(too_short).finish_reason() == td::StopReason::length);
}

TEST_CASE("free text that reaches the limit ends by length, though calls have a budget") {
  td::Config config = calls_within(5);
  config.tool_choice = td::ToolChoice::automatic;
  td::Reply reply = responder().start(config);
  while (!reply.finish_reason()) reply.accept('a');
  CHECK(reply.finish_reason() == td::StopReason::length);
}

TEST_CASE("the budget yields where a ban leaves it no token") {
  const td::Config config{
      .greedy = true, .suppress_tokens = {'!'}, .regex = "a+!", .max_tokens = 3};
  const Row row = support::row_for(vocabulary(), {'a'});
  td::Reply reply = responder().start(config);
  reply.step(row);
  reply.step(row);
  CHECK(reply.notes().empty());
  CHECK(support::allowed_by(td::Reply{reply}) == std::vector<td::Token>{'a'});
  CHECK(reply.step(row).finish_reason == td::StopReason::length);
  CHECK(reply.message().content == "aaa");
  CHECK(reply.notes().size() == 1);

  td::Reply restored = responder().start(config);
  restored.restore(reply.save());
  CHECK(restored.notes().size() == 1);
  restored.rollback(2);
  CHECK(restored.notes().empty());
  CHECK(support::shown(finished(restored).message()) == "|aaa");
}

TEST_CASE("the mask for a host has the request's bans") {
  using Tokens = std::vector<td::Token>;
  td::Reply reply = responder().start({.allowed_token_ids = {'a', 'b', 'c', 'd', 256},
                                       .suppress_tokens = {'d'},
                                       .bad_words_ids = {{'a', 'b'}},
                                       .no_repeat_ngram_size = 1,
                                       .min_tokens = 2});
  CHECK(support::allowed_by(reply) == Tokens{'a', 'b', 'c'});
  reply.accept('a');
  CHECK(support::allowed_by(reply) == Tokens{'c'});
  reply.accept('c');
  CHECK(support::allowed_by(reply) == Tokens{'b', 256});
}

TEST_CASE("a host's mask narrows the reply's own") {
  td::Reply reply = responder().start({.regex = "[a-c]+", .seed = 1});
  std::vector<std::uint32_t> mask(4);
  mask[3] = 0b10001000;  // c and g
  for (int step = 0; step < 5; ++step) reply.step(row_at(reply), {.mask = mask});
  CHECK(reply.message().content == "ccccc");
}

TEST_CASE("a rollback gives the message of that time, and the same future") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    td::Config config = calls_within(150, seed);
    config.draw_rule = td::DrawRule::race;  // A place then has the same noise after a rollback.
    td::Reply reply = responder().start(config);
    std::vector<std::string> earlier;
    for (; !reply.finish_reason(); reply.step(row_at(reply)))
      earlier.push_back(support::shown(reply.message()));
    const std::string whole = support::shown(reply.message());
    for (std::size_t kept = earlier.size(); kept-- > 0;) {
      reply.rollback(1);
      REQUIRE(support::shown(reply.message()) == earlier[kept]);
      REQUIRE(reply.message().logprobs.size() == kept);
      if (kept % 32 == 0) CHECK(support::shown(finished(reply).message()) == whole);
    }
    CHECK(reply.try_rollback(1).error().code() == td::ErrorCode::bad_rollback);
  }
}

TEST_CASE("a reply that its grammar has finished takes a stop id, and nothing else") {
  td::Reply reply = responder().start({.regex = "a", .stop = {"ab"}});
  CHECK(reply.accept('a').content == "a");
  CHECK(reply.finish_reason() == td::StopReason::grammar);
  CHECK_FALSE(reply.try_step(row_at(reply)));
  CHECK_THAT(reply.try_accept('a').error().what(), ContainsSubstring("has finished"));
  CHECK(support::allowed_by(reply) == std::vector<td::Token>{256});
  CHECK(reply.accept(256).finish_reason == td::StopReason::stop_id);
  reply.rollback(1);
  CHECK(reply.finish_reason() == td::StopReason::grammar);
  CHECK(reply.message().content == "a");
}

TEST_CASE("a saved reply goes on as the original does") {
  td::Reply reply = responder().start(calls_within(90), {1, 2, 3});
  while (!reply.finish_reason()) {
    for (int step = 0; step < 11 && !reply.finish_reason(); ++step) reply.step(row_at(reply));
    td::Reply other = finished(responder().start(calls_within(90, 7), {1, 2, 3}));
    other.restore(reply.save());
    CHECK(state_of(other) == state_of(reply));
  }
  td::Reply other = responder().start(calls_within(91));
  CHECK(other.try_restore(reply.save()).error().code() == td::ErrorCode::bad_state);
  std::vector<std::byte> cut = reply.save();
  cut.pop_back();
  CHECK(reply.try_restore(cut).error().code() == td::ErrorCode::bad_state);
}

TEST_CASE("forks are the samples of their streams, alone or in a batch") {
  std::vector<td::Reply> samples = td::fork_samples(responder().start(calls_within(40)), 3);
  std::vector<td::Result<td::Token>> tokens;
  for (int step = 0; step < 10; ++step) {
    Row rows;
    for (const td::Reply& reply : samples) {
      const Row row = row_at(reply);
      rows.insert(rows.end(), row.begin(), row.end());
    }
    td::step_batch(samples, {rows, vocabulary().size()}, tokens,
                   [](td::Count count, const td::RowTask& task) {
                     while (count-- > 0) task(count);
                   });
    CHECK(tokens[2].value() == samples[2].delta().token);
  }
  for (std::size_t at = 0; at < samples.size(); ++at) {
    td::Config config = calls_within(40);
    config.stream = at;
    CHECK(finished(samples[at]).message().tokens ==
          finished(responder().start(config)).message().tokens);
  }
  CHECK(samples[0].message().tokens != samples[1].message().tokens);
}

TEST_CASE("a draft that matches gives the tokens of plain steps") {
  const td::Reply start = responder().start(calls_within(60));
  const td::Message plain = finished(start).message();
  td::Reply reply = start;
  td::Message joined;
  for (std::size_t round = 0; !reply.finish_reason(); ++round) {
    std::vector<td::Token> draft;
    std::vector<Row> rows;
    for (std::size_t at = joined.tokens.size(); rows.size() < 5; ++at) {
      std::mt19937 random{static_cast<unsigned>(at)};
      rows.push_back(support::random_row(vocabulary(), random));
      const bool is_right = at < plain.tokens.size() && draft.size() != round % 6;
      if (draft.size() < 4) draft.push_back(is_right ? plain.tokens[at] : 256);
    }
    for (const td::Delta& delta : reply.verify(draft, rows, td::Acceptance::matching))
      support::join(joined, delta);
  }
  CHECK(joined.tokens == plain.tokens);
  CHECK(support::shown(joined) == support::shown(plain));
}

TEST_CASE("under the rejection rule a draft's token follows the masked distribution") {
  const td::Reply start = responder().start({.regex = "[ab]", .seed = 3});
  Row row(static_cast<std::size_t>(vocabulary().size()));
  row['a'] = std::log(3.0F);
  const std::vector<Row> rows{row, row};
  const std::vector<std::vector<td::TokenProbability>> drafter{{{'b', 1}}};
  int as = 0;
  for (std::uint64_t stream = 0; stream < 1000; ++stream) {
    td::Reply reply = start.fork(stream);
    as += reply.verify(std::vector<td::Token>{'b'}, drafter, rows).at(0).content == "a" ? 1 : 0;
  }
  CHECK(std::abs(as - 750) < 55);  // four standard deviations
}

TEST_CASE("a bad row or token leaves the reply as it was") {
  td::Reply reply = responder().start(calls_within(40));
  reply.step(row_at(reply));
  const std::string before = state_of(reply);
  const Row bad(static_cast<std::size_t>(vocabulary().size()),
                std::numeric_limits<float>::quiet_NaN());
  CHECK(reply.try_step(bad).error().code() == td::ErrorCode::bad_logit);
  CHECK(reply.try_accept(256).error().code() == td::ErrorCode::forbidden_token);
  CHECK(reply.try_accept(9999).error().code() == td::ErrorCode::bad_token);
  const std::vector<td::Token> draft{td::Reply{reply}.step(row_at(reply)).token};
  const auto verdict =
      reply.try_verify(draft, std::vector<Row>{row_at(reply), bad}, td::Acceptance::matching);
  CHECK_THAT(verdict.error().what(), ContainsSubstring("row 1"));
  CHECK(state_of(reply) == before);
}

TEST_CASE("a step that runs out of memory leaves the reply as it was", "[heavy]") {
  td::Reply reply = responder().start(calls_within(14));
  const std::string whole = support::shown(finished(reply).message());
  std::size_t failures = 0;
  while (!reply.finish_reason()) {
    const Row row = row_at(reply);
    const std::vector<std::byte> before = reply.save();
    for (std::size_t index = 0; support::fails_at_allocation(index, [&] { reply.step(row); });
         index += 1 + index / 8, ++failures) {
      REQUIRE(reply.save() == before);
    }
  }
  CHECK(failures > 50);
  CHECK(support::shown(reply.message()) == whole);
}

TEST_CASE("a constraint goes on from the text so far") {
  td::Config config{.json_schema = R"({"enum":["abc","xyz"]})", .chat_format = "qwen3"};
  for (const char* text : {"\"ab", "<think>\nhm\n</think>\n\n\"ab"}) {
    config.text_so_far = text;
    CHECK(support::shown(finished(responder().start(config)).message()) == "|c\"");
  }
  config.text_so_far = "\"q";
  CHECK_THAT(responder().try_start(config).error().what(), ContainsSubstring("text_so_far"));
}

TEST_CASE("SentencePiece's first space is allowed, and dropped") {
  const td::Vocabulary pieces = td::parse_tokenizer_json(
      R"({"model":{"type":"BPE","vocab":{"</s>":0,"▁yes":1,"yes":2,"▁":3},"merges":[]},
          "added_tokens":[{"id":0,"content":"</s>","special":true}],
          "decoder":{"type":"Sequence","decoders":[
            {"type":"Replace","pattern":{"String":"▁"},"content":" "},{"type":"Fuse"},
            {"type":"Strip","content":" ","start":1,"stop":0}]}})",
      {.stop_ids = {0}});
  td::Reply reply = td::Responder{pieces}.start({.regex = "yes( yes)?"});
  CHECK(support::allowed_by(reply) == std::vector<td::Token>{1, 2, 3});
  reply.accept(1);
  reply.accept(1);
  CHECK(reply.message().content == "yes yes");
}

}  // namespace reply_test
