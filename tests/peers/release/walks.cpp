// Walks at random through grammars under budgets, and prints a digest of all the masks and
// `min_tokens()` on the way. It uses only what 4d4a1d7 had, so that check.py can compare the two.
//
//   release_walks < grammars
//
// Each grammar is "json_schema", "regex" or "gbnf", a space, its source and a zero byte.

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar.hpp"

namespace td = tokendraw;

namespace {

constexpr td::Token stop_id = 256;

/// Every byte, and few or many longer tokens: what one token can do at most decides many bounds.
td::Vocabulary random_vocabulary(std::mt19937& random, std::string_view source) {
  std::vector<std::string> tokens(stop_id + 1);
  for (std::size_t byte = 0; byte < stop_id; ++byte) tokens[byte] = {static_cast<char>(byte)};
  for (const char* marks :
       {"\":{", "\":[", "\":{\"", "},{", "],[", "\",\"", "\":\"", "[{", "\"}"}) {
    if (random() % 3 == 0) tokens.emplace_back(marks);
  }
  std::vector<std::string> pieces{"a", "b", "c",  "ab",  "é",  " ",   "0",  "25",
                                  ".", "-", "[",  "]",   "{",  "}",   ",",  ":",
                                  "(", ")", "\n", "\\n", "\"", "\":", "{\""};
  for (int count = 0; count < 12; ++count) {
    const std::size_t start = random() % source.size();
    pieces.emplace_back(source.substr(start, 1 + random() % 4));
  }
  for (std::size_t count = std::size_t{8} << (random() % 3 * 2); count > 0; --count) {
    std::string& token = tokens.emplace_back();
    for (auto parts = 1 + random() % 3; parts > 0; --parts)
      token += pieces[random() % pieces.size()];
    if (random() % 6 == 0) token += random() % 2 == 0 ? "\xC3" : "\xE2\x82";
  }
  return {tokens, {stop_id}};
}

td::Result<td::Grammar> grammar_of(std::string_view kind, std::string_view source,
                                   std::mt19937& random) {
  if (kind == "regex") return td::Grammar::try_regex(source);
  if (kind == "gbnf") return td::Grammar::try_gbnf(source);
  return td::Grammar::try_json_schema(source,
                                      {.key_order = static_cast<td::KeyOrder>(random() % 2),
                                       .whitespace = static_cast<td::JsonWhitespace>(random() % 3),
                                       .max_whitespace = 1});
}

/// Favours what opens and separates, so that a text runs into its budget.
td::Token pick(const td::Matcher& matcher, const std::vector<td::Token>& legal,
               std::mt19937& random) {
  const std::string_view marks = "\",:[{";
  const td::Token mark = static_cast<unsigned char>(marks[random() % marks.size()]);
  if (random() % 2 == 0 && matcher.count_legal({&mark, 1}) == 1) return mark;
  for (int tries = 3;; --tries) {
    const td::Token token = legal[random() % legal.size()];
    const bool closes = matcher.vocabulary().bytes(token).find_first_of("]}") != marks.npos;
    if (!closes || tries == 0) return token;
  }
}

std::uint64_t digest_of_walk(td::Matcher matcher, std::mt19937& random) {
  std::uint64_t digest = 0;
  const auto add = [&digest](std::uint64_t number) { digest = digest * 1'000'003 + number; };
  std::vector<std::uint32_t> mask(static_cast<std::size_t>(matcher.vocabulary().mask_words()));
  while (true) {
    matcher.fill_mask(mask);
    for (const std::uint32_t word : mask) add(word);
    std::vector<td::Token> legal;
    for (std::size_t id = 0; id < 32 * mask.size(); ++id) {
      if (id != stop_id && (mask[id / 32] >> id % 32 & 1U) != 0)
        legal.push_back(static_cast<td::Token>(id));
    }
    if (legal.empty()) return digest;
    // Seldom, since asking makes a budget work out the plans that it has put off.
    if (random() % 23 == 0) add(static_cast<std::uint64_t>(matcher.min_tokens()));
    if (!matcher.accept(pick(matcher, legal, random))) return digest + 1;
  }
}

}  // namespace

int main() {
  constexpr td::Count longest_text = 400;
  unsigned seed = 0;
  for (std::string kind, source;
       std::getline(std::cin, kind, ' ') && std::getline(std::cin, source, '\0');) {
    std::mt19937 random{++seed};
    const td::Vocabulary vocabulary = random_vocabulary(random, source);
    const td::Result<td::Grammar> grammar = grammar_of(kind, source, random);
    const td::Count least = grammar ? td::Matcher{*grammar, vocabulary}.min_tokens() : 0;
    for (const td::Count spare : {0, 50, 100}) {
      if (!grammar || least > longest_text) break;
      const td::FinishWithin budget{least + spare + static_cast<td::Count>(random() % 50)};
      std::cout << least << ":" << digest_of_walk({*grammar, vocabulary, budget}, random) << " ";
    }
    std::cout << "\n";
  }
}
