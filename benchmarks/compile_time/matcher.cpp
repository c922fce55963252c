// Drives a matcher whose grammar another source built.

#include <cstdint>
#include <span>
#include <tokendraw/grammar.hpp>
namespace td = tokendraw;

bool follow(const td::Grammar& grammar, const td::Vocabulary& vocabulary,
            std::span<const td::Token> tokens, std::span<std::uint32_t> mask) {
  td::Matcher matcher{grammar, vocabulary};
  for (const td::Token token : tokens) {
    matcher.fill_mask(mask);
    if (!matcher.accept(token)) return false;
  }
  return matcher.is_complete();
}
