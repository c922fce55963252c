#pragma once

// Drives a `Reply` without a model.

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/json/value.hpp"
#include "tokendraw/request.hpp"
#include "tokendraw/text/spelling.hpp"

namespace support {

namespace td = tokendraw;

inline std::vector<std::string> texts_of(const td::detail::Json& list) {
  std::vector<std::string> texts;
  for (const td::detail::Json& item : list.items()) texts.push_back(item.text());
  return texts;
}

/// Each byte under its own value, `<eos>` as the stop id 256, then `more`, then the special tokens.
inline td::Vocabulary chat_vocabulary(const std::vector<std::string>& special = {},
                                      const std::vector<std::string>& more = {}) {
  std::vector<std::string> tokens(257);
  for (std::size_t byte = 0; byte < 256; ++byte) tokens[byte] = {static_cast<char>(byte)};
  tokens.insert(tokens.end(), more.begin(), more.end());
  std::vector<td::SpecialToken> named{{256, "<eos>"}};
  for (const std::string& name : special) {
    named.push_back({static_cast<td::Token>(tokens.size()), name});
    tokens.emplace_back();
  }
  return {tokens, {256}, named};
}

/// Special tokens wherever their names stand. Between them, the longest tokens, or with `random`
/// any that fit.
inline std::vector<td::Token> tokens_of(const td::Vocabulary& vocabulary, std::string_view text,
                                        std::mt19937* random = nullptr) {
  std::vector<td::Token> tokens;
  while (!text.empty()) {
    std::size_t plain = text.size();
    const td::SpecialToken* next = nullptr;
    for (const td::SpecialToken& special : vocabulary.special_tokens()) {
      if (text.find(special.name) >= plain) continue;
      plain = text.find(special.name);
      next = &special;
    }
    for (std::string_view rest = text.substr(0, plain); !rest.empty();) {
      td::Token best = static_cast<unsigned char>(rest[0]);
      for (td::Token id = 257; id < vocabulary.size(); ++id) {
        const std::string_view bytes = vocabulary.bytes(id);
        if (bytes.size() <= vocabulary.bytes(best).size() || !rest.starts_with(bytes)) continue;
        if (random == nullptr || (*random)() % 3 != 0) best = id;
      }
      tokens.push_back(best);
      rest.remove_prefix(vocabulary.bytes(best).size());
    }
    if (next != nullptr) tokens.push_back(next->id);
    text.remove_prefix(plain + (next != nullptr ? next->name.size() : 0));
  }
  return tokens;
}

inline std::vector<td::Token> allowed_by(const td::Reply& reply) {
  std::vector<std::uint32_t> words(static_cast<std::size_t>(reply.vocabulary().mask_words()), ~0U);
  reply.fill_mask(words);
  std::vector<td::Token> tokens;
  for (std::size_t id = 0; id < words.size() * 32; ++id) {
    if ((words[id / 32] >> id % 32 & 1) != 0) tokens.push_back(static_cast<td::Token>(id));
  }
  return tokens;
}

inline bool allows(const td::Reply& reply, td::Token token) {
  const std::vector<td::Token> tokens = allowed_by(reply);
  return std::binary_search(tokens.begin(), tokens.end(), token);
}

/// As a client joins a stream.
inline void join(td::Message& message, const td::Delta& delta) {
  message.content += delta.content;
  message.reasoning += delta.reasoning;
  message.tokens.push_back(delta.token);
  for (const td::ToolCallDelta& piece : delta.tool_calls) {
    const auto index = static_cast<std::size_t>(piece.index);
    message.tool_calls.resize(std::max(message.tool_calls.size(), index + 1));
    message.tool_calls[index].id += piece.id;
    message.tool_calls[index].name += piece.name;
    message.tool_calls[index].arguments += piece.arguments;
  }
}

/// All of a message but its tokens, to compare and to print.
inline std::string shown(const td::Message& message, bool with_ids = true) {
  std::string text = message.reasoning + "|" + message.content;
  for (const td::ToolCall& call : message.tool_calls)
    text += "|" + (with_ids ? call.id + " " : "") + call.name + " " + call.arguments;
  return text;
}

/// A row in which the tokens rank as listed, above all others.
inline std::vector<float> row_for(const td::Vocabulary& vocabulary,
                                  const std::vector<td::Token>& ranked) {
  std::vector<float> row(static_cast<std::size_t>(vocabulary.size()), -50);
  float logit = 50;
  for (const td::Token token : ranked) row[static_cast<std::size_t>(token)] = logit -= 10;
  return row;
}

inline std::vector<float> random_row(const td::Vocabulary& vocabulary, std::mt19937& random) {
  std::vector<float> row(static_cast<std::size_t>(vocabulary.size()));
  for (float& logit : row) logit = static_cast<float>(random() % 4096) / 1024;
  return row;
}

}  // namespace support
