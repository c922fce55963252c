// The reader of replies. On any bytes it gives the same parts however they are cut. On a walk that
// the mask allows, the deltas join to the message, calls are JSON, and a rollback goes back.
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "support/replies.hpp"
#include "tokendraw/chat/turn_reader.hpp"
#include "tokendraw/json/parse.hpp"

namespace {

namespace td = tokendraw;
namespace chat = td::detail::chat;

constexpr std::string_view schema = R"({"properties": {"a": {"type": ["string", "integer"]},
  "b": {"type": "array", "items": {"enum": [true, null, "x", {"k": 1}]}}}})";

void require(bool condition) {
  if (!condition) std::abort();
}

chat::TurnMap map_of(const td::ChatFormat& format) {
  const td::Grammar arguments = td::Grammar::arguments(schema, format.arguments);
  return chat::TurnMap{{.format = chat::FormatParser::parse(format).value(),
                        .tool_names = {"f", "fg"},
                        .arguments = {{arguments, arguments}, {arguments, arguments}}}};
}

std::string parts_of(const chat::TurnMap& map, std::string_view text, std::size_t piece) {
  chat::TurnReader reader{map};
  chat::TurnParts parts;
  for (std::size_t at = 0; at < text.size(); at += piece)
    reader.push(text.substr(at, piece), parts);
  reader.flush(parts);
  std::string joined;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const bool goes_on = at > 0 && parts[at - 1].kind == parts[at].kind;
    if (!goes_on) joined += "|" + std::to_string(parts[at].kind) + "|";
    joined += parts[at].id + parts[at].text;
  }
  return joined;
}

/// Each byte is its own token where the mask allows that, and else picks among those that it does.
void walk(const td::ChatFormat& format, std::string_view bytes) {
  static const td::Responder responder{support::chat_vocabulary({"<think>", "<tool_call>"})};
  td::Reply reply = responder.start({.tools = {{"f", std::string{schema}}},
                                     .parallel_tool_calls = true,
                                     .stop = {"ab\n"},
                                     .chat_format = format.name});
  td::Message joined;
  std::string halfway;
  for (const char byte : bytes) {
    if (reply.finish_reason()) break;
    if (joined.tokens.size() == bytes.size() / 2) halfway = support::shown(joined);
    if (const auto token = static_cast<unsigned char>(byte); !reply.try_accept(token)) {
      const std::vector<td::Token> allowed = support::allowed_by(reply);
      reply.accept(allowed.at(token % allowed.size()));
    }
    support::join(joined, reply.delta());
  }
  require(support::shown(joined) == support::shown(reply.message()));
  require(td::detail::is_valid_utf8(support::shown(joined)));
  for (const td::ToolCall& call : joined.tool_calls) {
    const bool may_be_open = &call == &joined.tool_calls.back() && !reply.finish_reason();
    const td::Result<td::detail::Json> json = td::detail::parse_json(call.arguments);
    require(may_be_open || json || json.error().code() == td::ErrorCode::limit_exceeded);
  }
  if (halfway.empty()) return;
  reply.rollback(static_cast<td::Count>(joined.tokens.size() - bytes.size() / 2));
  require(support::shown(reply.message()) == halfway);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::vector<chat::TurnMap> maps = [] {
    std::vector<chat::TurnMap> all;
    for (const td::ChatFormat& format : td::chat_formats()) all.push_back(map_of(format));
    return all;
  }();
  if (size == 0) return 0;
  const std::size_t format = data[0] % maps.size();
  const std::string_view text{reinterpret_cast<const char*>(data) + 1, size - 1};
  const std::string whole = parts_of(maps[format], text, size);
  require(parts_of(maps[format], text, 1) == whole && parts_of(maps[format], text, 5) == whole);
  walk(td::chat_formats()[format], text.substr(0, 300));
  return 0;
}
