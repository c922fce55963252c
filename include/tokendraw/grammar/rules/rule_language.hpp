#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_class.hpp"
#include "tokendraw/grammar/rules/machine_parser.hpp"
#include "tokendraw/grammar/rules/rule_machine.hpp"

namespace tokendraw::detail {

/// A regex, or context-free rules.
class RuleLanguage final : public MachineLanguage {
 public:
  [[nodiscard]] Result<std::unique_ptr<Machine>> make_machine(
      Lexemes& terms, const Vocabulary& vocabulary) const override {
    std::vector<TokenClass> tokens;
    for (const TokenSymbol& symbol : rules.tokens) {
      Result<TokenClass> bound = TokenClass::bind(symbol, vocabulary);
      if (!bound) return bound.error();
      tokens.push_back(std::move(*bound));
    }
    return std::unique_ptr<Machine>{std::make_unique<RuleMachine>(terms, rules, std::move(tokens))};
  }

  RuleSet rules;
};

}  // namespace tokendraw::detail
