// The texts of chat-formats.jsonl: accepted, refused and read back, however they are cut.

#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "support/data.hpp"
#include "support/replies.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace chat_cases {

namespace td = tokendraw;
using support::texts_of;
using td::detail::Json;

/// With its keys sorted, and its numbers by value.
std::string canonical(const Json& value) {
  if (value.is_number()) return td::detail::concat(value.to_double().value_or(0));
  if (!value.is_array() && !value.is_object()) return td::detail::write_json(value);
  std::vector<std::string> parts;
  parts.reserve(value.size());
  for (std::size_t at = 0; at < value.size(); ++at)
    parts.push_back((value.is_object() ? value.members()[at].key : "") +
                    canonical(value.child(at)));
  if (value.is_object()) std::sort(parts.begin(), parts.end());
  std::string text = value.is_object() ? "{" : "[";
  for (const std::string& part : parts) text += part + ",";
  return text + "}";
}

enum class Markers { special, added, bytes };

/// Its pieces are cut from the case's own texts, so they cross every kind of boundary.
td::Vocabulary vocabulary_for(const Json& item, Markers markers, std::mt19937& random) {
  std::vector<std::string> special = texts_of(*item.find("stop_tokens"));
  std::vector<std::string> more;
  for (const std::string& marker : texts_of(*item.find("special_tokens"))) {
    if (markers != Markers::bytes) (markers == Markers::special ? special : more).push_back(marker);
  }
  for (const Json& accepted : item.find("accept")->items()) {
    const std::string& text = accepted.find("text")->text();
    for (int count = 0; count < 25; ++count)
      more.push_back(text.substr(random() % text.size(), 2 + random() % 12));
  }
  return support::chat_vocabulary(special, more);
}

td::Config config_for(const Json& item) {
  Json model = Json::object();
  model.add("chat_format", *item.find("format"));
  model.add("reasoning_open", *item.find("reasoning_open"));
  Json request = Json::object();
  request.add("tools", *item.find("tools"));
  request.add("tool_choice", *item.find("choice"));
  return td::Config::parse(td::detail::write_json(request), td::Dialect::openai,
                           td::Config::parse(td::detail::write_json(model)));
}

/// Whether the reply takes all of the tokens. Its mask must say the same.
bool takes(td::Reply& reply, const std::vector<td::Token>& tokens, td::Message& joined) {
  for (const td::Token token : tokens) {
    const bool is_allowed = support::allows(reply, token);
    const td::Result<const td::Delta*> delta = reply.try_accept(token);
    if (delta.has_value() != is_allowed) FAIL("the mask and accept differ at token " << token);
    if (!delta) return false;
    support::join(joined, **delta);
  }
  return true;
}

void check_accepted(td::Reply reply, const Json& expected, std::mt19937& random) {
  const std::string text = expected.find("text")->text() + expected.find("stop")->text();
  INFO(text);
  td::Message joined;
  const bool is_taken = takes(reply, support::tokens_of(reply.vocabulary(), text, &random), joined);
  CHECK(is_taken);
  if (!is_taken) return;
  const td::Message& message = reply.message();
  CHECK(reply.finish_reason() == td::StopReason::stop_id);
  CHECK(support::shown(joined) == support::shown(message));
  std::string found = message.reasoning + "|" + message.content;
  for (const td::ToolCall& call : message.tool_calls) {
    const td::Result<Json> arguments = td::detail::parse_json(call.arguments);
    found += "|" + call.name + (arguments ? canonical(*arguments) : call.arguments);
    CHECK_FALSE(call.id.empty());
  }
  std::string wanted = expected.find("reasoning")->text() + "|" + expected.find("content")->text();
  for (const Json& call : expected.find("calls")->items())
    wanted += "|" + call.find("name")->text() + canonical(*call.find("arguments"));
  CHECK(found == wanted);
}

TEST_CASE("every case of each chat format holds, with markers of each kind") {
  std::ifstream file{support::shared_folder() / "cases" / "chat-formats.jsonl"};
  if (!file) SKIP_OUTSIDE_CI("skipped: no cases/chat-formats.jsonl");
  std::mt19937 random{1};
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    const Json item = td::detail::parse_json(line).value();
    for (const Markers markers : {Markers::special, Markers::added, Markers::bytes}) {
      INFO(item.find("format")->text() << ", markers " << static_cast<int>(markers));
      const td::Vocabulary vocabulary = vocabulary_for(item, markers, random);
      const td::Reply start = td::Responder{vocabulary}.start(config_for(item));
      for (const Json& accepted : item.find("accept")->items())
        check_accepted(start, accepted, random);
      for (const std::string& text : texts_of(*item.find("refuse"))) {
        INFO(text);
        td::Reply reply = start;
        td::Message joined;
        const std::string stop = item.find("stop_tokens")->items()[0].text();
        CHECK_FALSE(takes(reply, support::tokens_of(vocabulary, text + stop, &random), joined));
      }
    }
  }
  CHECK(cases == 2 * std::ssize(td::chat_formats()));
}

}  // namespace chat_cases
