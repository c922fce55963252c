#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/machine_parser.hpp"
#include "tokendraw/grammar/rules/rule_machine.hpp"

namespace tokendraw::detail {

/// A regex or a GBNF grammar.
class RuleLanguage final : public MachineLanguage {
 public:
  [[nodiscard]] Result<std::unique_ptr<Machine>> make_machine(
      Lexemes& terms, const Vocabulary& vocabulary) const override {
    std::vector<Token> named;
    std::vector<Token> taken;
    for (const TokenSymbol& symbol : rules.tokens) {
      const std::optional<Token> token = find_token(symbol, vocabulary);
      const std::string written = symbol.id ? concat("<[", *symbol.id, "]>") : symbol.name;
      if (!token) {
        return make_error(ErrorCode::bad_vocabulary, "gbnf: the vocabulary has no token ", written);
      }
      if (!symbol.negated && vocabulary.is_stop(*token)) {
        return make_error(ErrorCode::unsupported, "gbnf: ", written,
                          " is a stop id, which may come only when the text is complete");
      }
      named.push_back(*token);
      taken.push_back(symbol.negated ? other_token(*token, vocabulary) : *token);
      if (taken.back() == no_token) {
        return make_error(ErrorCode::bad_vocabulary, "gbnf: the vocabulary has no text token but ",
                          written);
      }
    }
    auto machine = std::make_unique<RuleMachine>(terms, rules, std::move(named), std::move(taken));
    return std::unique_ptr<Machine>{std::move(machine)};
  }

  RuleSet rules;

 private:
  static std::optional<Token> find_token(const TokenSymbol& symbol, const Vocabulary& vocabulary) {
    if (symbol.id) return vocabulary.contains(*symbol.id) ? symbol.id : std::nullopt;
    if (const std::optional<Token> special = vocabulary.find_special(symbol.name)) return special;
    const TokenTrie& trie = TokenIndex::of(vocabulary).trie();
    const TokenTrie::Node node = trie.find(symbol.name);
    if (node == TokenTrie::none || trie.tokens_at(node).empty()) return std::nullopt;
    return trie.tokens_at(node)[0];
  }

  /// Some text token but `avoided`, to stand for a negated symbol in a completion.
  static Token other_token(Token avoided, const Vocabulary& vocabulary) {
    for (const Token token : TokenIndex::of(vocabulary).trie().tokens_under(TokenTrie::root)) {
      if (token != avoided) return token;
    }
    return no_token;
  }
};

}  // namespace tokendraw::detail
