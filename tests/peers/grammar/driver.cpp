// The library's side of check.py. Texts cross in hexadecimal, one field a word after an "x".
//
//   regex            each input line is a pattern and texts; prints verdicts, then random members
//   ebnf, lark, structural_tag   the same for those
//   tokenizer FILE   prints each token's bytes
//   llama GGUF N     compares masks with llama.cpp's, on N random grammars and those on the input

#include <fstream>
#include <iostream>
#include <sstream>

#include "support/grammars.hpp"
#ifdef TOKENDRAW_HAS_LLAMA
#include "peers/grammar/llama_masks.hpp"
#endif

namespace {

using namespace grammar_test;

std::string to_hex(std::string_view bytes) {
  std::string word = "x";
  for (const char byte : bytes) {
    for (const int shift : {4, 0}) word += "0123456789abcdef"[byte >> shift & 15];
  }
  return word;
}

std::vector<std::string> read_fields(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream words{line};
  for (std::string word; words >> word;) {
    std::string& bytes = fields.emplace_back();
    for (std::size_t at = 1; at < word.size(); at += 2) {
      bytes += static_cast<char>(std::stoi(word.substr(at, 2), nullptr, 16));
    }
  }
  return fields;
}

/// An empty mask throws, so a walk that returns has met no dead end.
std::string random_member(Dice& dice, const td::Grammar& grammar,
                          const td::Vocabulary& vocabulary) {
  const td::Count budget = td::Matcher{grammar, vocabulary}.min_tokens() + dice.below(5);
  td::Matcher matcher{grammar, vocabulary, td::FinishWithin{budget}};
  Tokens taken;
  while (!matcher.has_stopped()) {
    const Tokens legal = allowed(matcher);
    matcher.accept(taken.emplace_back(std::max(dice.pick(legal), dice.pick(legal))));
  }
  return text_of(vocabulary, taken);
}

td::Result<td::Grammar> grammar_of(std::string_view kind, std::string_view source) {
  if (kind == "ebnf") return td::Grammar::try_ebnf(source);
  if (kind == "lark") return td::Grammar::try_lark(source);
  return kind == "regex" ? td::Grammar::try_regex(source) : td::Grammar::try_structural_tag(source);
}

void judge_grammars(std::string_view kind) {
  Dice dice{1};
  const td::Vocabulary vocabulary = random_vocabulary(dice, 60);
  for (std::string line; std::getline(std::cin, line); std::cout << '\n') {
    const std::vector<std::string> fields = read_fields(line);
    const td::Result<td::Grammar> grammar = grammar_of(kind, fields[0]);
    if (!grammar && !fails(grammar, td::ErrorCode::unsatisfiable)) {
      std::cout << grammar.error().what();
      continue;
    }
    for (std::size_t at = 1; at < fields.size(); ++at)
      std::cout << (grammar && matches(*grammar, fields[at]));
    for (int walk = 0; grammar && walk < 3; ++walk)
      std::cout << ' ' << to_hex(random_member(dice, *grammar, vocabulary));
  }
}

void print_tokens(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  const td::Vocabulary vocabulary = td::parse_tokenizer_json(text.str(), {});
  for (td::Token token = 0; token < vocabulary.size(); ++token)
    std::cout << to_hex(vocabulary.bytes(token)) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  if (arguments.size() == 1) {
    judge_grammars(arguments[0]);
    return 0;
  }
  if (arguments.at(0) == "tokenizer") {
    print_tokens(arguments.at(1));
    return 0;
  }
#ifdef TOKENDRAW_HAS_LLAMA
  std::string line;
  std::getline(std::cin, line);
  return compare_with_llama(arguments.at(1), std::stoi(arguments.at(2)), read_fields(line)) ? 0 : 1;
#else
  std::cerr << "built without llama.cpp: run .ci/setup\n";
  return 2;
#endif
}
