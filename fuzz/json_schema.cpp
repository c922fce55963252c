// Any text as a schema. Where it builds, a walk through its masks must agree with `accept`, never
// meet a dead end, and leave a text that can be completed to well-formed JSON.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/json_schema.hpp"

namespace td = tokendraw;

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

td::Vocabulary make_vocabulary() {
  std::vector<std::string> tokens{"",    "\":",   "\",\"",   "a\":1,\"a\"", "\"}",  "ab",  "12",
                                  "\\n", "é\xC3", "\\ud83e", "[{\"",        ", \"", "true"};
  for (int byte = 0; byte < 256; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  return {tokens, {0}};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const td::Vocabulary vocabulary = make_vocabulary();
  const std::string_view schema{reinterpret_cast<const char*>(data), size};
  std::mt19937_64 random{td::detail::hash_bytes(schema)};
  const td::JsonOptions options{.key_order = static_cast<td::KeyOrder>(random() % 2),
                                .whitespace = static_cast<td::JsonWhitespace>(random() % 3),
                                .max_whitespace = 1,
                                .lenient = random() % 4 == 0};
  const td::Result<td::Grammar> grammar = td::Grammar::try_json_schema(schema, options);
  if (!grammar) return 0;

  const auto parser = *td::detail::GrammarAccess::language(*grammar).start(vocabulary);
  std::vector<std::uint32_t> mask(static_cast<std::size_t>(vocabulary.mask_words()));
  std::string text;
  for (int step = 0; step < 16; ++step) {
    parser->fill_mask(mask).value();
    std::vector<td::Token> legal;
    for (td::Token token = 1; token < vocabulary.size(); ++token) {
      const bool taken = *parser->push(token, vocabulary.bytes(token));
      require(taken == td::detail::has_bit(mask, token));
      parser->pop(taken ? 1 : 0);
      if (taken) legal.push_back(token);
    }
    require(!legal.empty() || parser->is_complete());
    if (legal.empty()) break;
    // The first tokens close strings, so favour them.
    const td::Token token = legal[random() % (1 + random() % legal.size())];
    require(*parser->push(token, vocabulary.bytes(token)));
    text += vocabulary.bytes(token);
  }
  td::detail::Completion completion;
  if (!*parser->complete(completion)) return 0;
  require(static_cast<td::Count>(completion.size()) <= *parser->completion_bound());
  const auto parsed = td::detail::parse_json(text + completion.bytes);
  require(parsed || parsed.error().code() == td::ErrorCode::limit_exceeded);
  return 0;
}
