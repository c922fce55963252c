// Any text as a schema, or as a list of tools. Where it builds, a walk through its masks must agree
// with `accept`, never meet a dead end, and leave a text that can be completed to well-formed JSON
// which the negated schema refuses.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "schema_mutator.hpp"
#include "support/group_checker.hpp"
#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/grammar/schema/json_schema.hpp"
#include "tokendraw/grammar/schema/tool_calls.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace td = tokendraw;
using td::detail::Completion;
using td::detail::Parser;

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

/// The tokens that close strings come first.
td::Vocabulary with_single_bytes(std::string_view bytes) {
  std::vector<std::string> tokens{"",   "\":", "\",\"", "a\":1,\"a\"", "\"}",  "a\",", "b\":", "ab",
                                  "12", "\\n", "é\xC3", "\\ud83e",     "[{\"", ", \"", "true"};
  for (const char byte : bytes) tokens.emplace_back(1, byte);
  return td::Vocabulary{tokens, {0}};
}

/// Of the single bytes, one or two of each kind are kept.
const td::Vocabulary& vocabulary() {
  static const td::Vocabulary made =
      with_single_bytes("\"{}[],: \n\\-+.0123459abefntu/\x80\xA9\xC3\xF0");
  return made;
}

/// A bound counts tokens, and takes for granted that each byte is one.
bool is_within(const Completion& completion, td::Count bound) {
  static const td::Vocabulary speller = [] {
    std::string bytes;
    for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
    return with_single_bytes(bytes);
  }();
  td::detail::Work work;
  return spell(td::detail::TokenIndex::of(speller), completion, bound, work).has_value();
}

std::vector<td::Token> legal_tokens(Parser& parser) {
  std::vector<std::uint32_t> mask(static_cast<std::size_t>(vocabulary().mask_words()));
  parser.fill_mask(mask).value();
  std::vector<td::Token> legal;
  for (td::Token token = 1; token < vocabulary().size(); ++token) {
    const bool taken = *parser.push(token, vocabulary().bytes(token));
    require(taken == td::detail::has_bit(mask, token));
    parser.pop(taken ? 1 : 0);
    if (taken) legal.push_back(token);
  }
  return legal;
}

/// The text of a random walk and its completion, or "" if that is too long.
std::string walk(Parser& parser, std::mt19937_64& random) {
  std::string text;
  td::Count bound = td::detail::unknown_size;  // on the ending after the last token
  const std::uint64_t grouped_step = random() % 8;
  for (std::uint64_t step = 0; step < 16; ++step) {
    const std::vector<td::Token> legal = legal_tokens(parser);
    require(parser.is_complete() || !parser.next_bytes()->empty());
    if (legal.empty()) break;
    // Each group costs a completion, so pass over the long ones.
    if (Completion own; step == grouped_step && *parser.complete(own) && own.size() <= 200) {
      require(support::GroupChecker{parser, vocabulary()}.wrong_endings.empty());
    }
    const td::Token token = legal[random() % (1 + random() % legal.size())];
    bound = std::min(*parser.completion_bound(), *parser.group_bound());
    require(*parser.push(token, vocabulary().bytes(token)));
    text += vocabulary().bytes(token);
  }
  Completion completion;
  if (!*parser.complete(completion)) return {};
  require(is_within(completion, bound));
  return text + completion.bytes;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string schema{reinterpret_cast<const char*>(data), size};
  std::mt19937_64 random{td::detail::hash_bytes(schema)};
  const td::JsonOptions options{.key_order = static_cast<td::KeyOrder>(random() % 2),
                                .whitespace = static_cast<td::JsonWhitespace>(random() % 3),
                                .max_whitespace = 1,
                                .lenient = random() % 4 == 0};
  const bool lists_tools = schema.starts_with('[');
  const td::Result<td::Grammar> grammar =
      lists_tools ? td::Grammar::try_tool_calls(schema, {.json = options})
                  : td::Grammar::try_json_schema(schema, options);
  if (!grammar) return 0;
  const std::string text = walk(*support::parser_for(*grammar, vocabulary()), random);
  if (text.empty()) return 0;
  const auto parsed = td::detail::parse_json(text);
  require(parsed || parsed.error().code() == td::ErrorCode::limit_exceeded);

  // A reference or a draft's name would mean something else one level down.
  for (const char* word : {"$ref", "$schema", "\\u"}) {
    if (schema.find(word) != std::string::npos) return 0;
  }
  if (lists_tools || options.lenient) return 0;
  const auto others = td::Grammar::try_json_schema("{\"not\":" + schema + "}", options);
  require(!others || !support::ends_with(*support::parser_for(*others, vocabulary()), text));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  const auto schema = td::detail::parse_json({reinterpret_cast<const char*>(data), size});
  if (!schema || seed % 4 == 0) return LLVMFuzzerMutate(data, size, most);
  const std::string text = td::detail::write_json(fuzz::SchemaMutator{seed}.mutated(*schema));
  if (text.size() > most) return LLVMFuzzerMutate(data, size, most);
  std::copy(text.begin(), text.end(), data);
  return text.size();
}
