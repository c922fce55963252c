// Builds a schema and drives a matcher.

#include <cstdint>
#include <span>
#include <string_view>
#include <tokendraw/grammar.hpp>
namespace td = tokendraw;

bool follow(std::string_view source, const td::Vocabulary& vocabulary,
            std::span<const td::Token> tokens, std::span<std::uint32_t> mask) {
  td::Matcher matcher{td::Grammar::json_schema(source), vocabulary};
  for (const td::Token token : tokens) {
    matcher.fill_mask(mask);
    if (!matcher.accept(token)) return false;
  }
  return matcher.is_complete();
}
