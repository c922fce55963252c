// Prints seeded walks through each kind of grammar, with sums of their masks and saved states.
// .ci/checks/25-platforms.sh holds every platform to the output of the native build.

#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "support/toy_model.hpp"
#include "tokendraw/request.hpp"

namespace td = tokendraw;

namespace {

constexpr td::Token stop_id = 0;

constexpr const char* request = R"({
  "temperature": 0.9, "top_p": 0.97, "frequency_penalty": 0.05, "logit_bias": {"35": 1.5},
  "seed": 11,
  "response_format": {"type": "json_schema", "json_schema": {"name": "order", "schema": {
    "type": "object",
    "properties": {
      "code": {"type": "string", "pattern": "^[A-Z]{2}-[0-9]{3}$"},
      "note": {"type": "string", "maxLength": 6},
      "price": {"type": "number", "minimum": 0.5, "maximum": 5000000000, "multipleOf": 0.25},
      "tags": {"type": "array", "items": {"enum": ["new", "sale", 7, null]}, "uniqueItems": true}
    },
    "required": ["code", "note", "price", "tags"],
    "additionalProperties": false}}}
})";

td::Vocabulary bytes_and_words() {
  std::vector<std::string> tokens{"<end>"};
  for (int byte = 1; byte < 256; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  for (const char* word : {"{\"", "\":", "\",", "\"}", "code", "price", "null", "25", "))", "ab"})
    tokens.emplace_back(word);
  return td::Vocabulary{tokens, {stop_id}};
}

/// Gives whether the walk ended within the matcher's budget.
bool print_walk(const td::Config& config, const td::Matcher& start, td::Count budget) {
  const td::Vocabulary& vocabulary = start.vocabulary();
  const support::ToyModel model{static_cast<std::size_t>(vocabulary.size())};
  td::Sampler sampler{td::Pipeline{td::GrammarMask{start}, td::make_stages(config)},
                      config.generator()};
  // With a bounded depth, the saved state of a long walk holds the parser's own state.
  sampler.limit({.rollback_depth = 2});
  std::vector<std::uint32_t> mask(static_cast<std::size_t>(vocabulary.mask_words()));
  std::vector<td::Token> tokens;
  std::uint64_t sum = 0;
  while (std::ssize(tokens) <= budget && (tokens.empty() || tokens.back() != stop_id)) {
    sampler.find<td::GrammarMask>()->matcher().fill_mask(mask);
    for (const std::uint32_t word : mask) sum = sum * 31 + word;
    tokens.push_back(sampler.sample(model(tokens)));
    std::cout << tokens.back() << ' ';
  }
  for (const std::byte byte : sampler.save()) sum = sum * 31 + static_cast<std::uint64_t>(byte);
  std::cout << "sum " << sum << '\n';
  return tokens.back() == stop_id;
}

}  // namespace

int main() {
  const td::Vocabulary vocabulary = bytes_and_words();
  td::Config config = td::Config::parse(request, td::Dialect::openai);
  const td::Grammar order = td::make_grammar(config).value();
  config.json_schema.clear();
  std::cout << td::make_sampler(config).describe() << '\n';

  bool all_ended = true;
  for (const td::Grammar& grammar :
       {order, td::Grammar::json_schema(R"({"items": {"type": "integer"}, "type": "array",
                                            "minItems": 140})"),
        td::Grammar::regex("(ab|[0-9]{2}|\\p{Greek}){280,}"),
        td::Grammar::gbnf("root ::= item{280}\nitem ::= [a-c] | \"(\" item \")\"")}) {
    const td::Count budget = td::Matcher{grammar, vocabulary}.min_tokens() + 40;
    all_ended &=
        print_walk(config, td::Matcher{grammar, vocabulary, td::FinishWithin{budget}}, budget);
  }
  return all_ended ? 0 : 1;
}
