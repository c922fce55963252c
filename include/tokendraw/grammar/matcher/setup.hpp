#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/matcher/budget_parser.hpp"
#include "tokendraw/grammar/matcher/phased_parser.hpp"
#include "tokendraw/grammar/phases.hpp"

namespace tokendraw::detail {

/// What a matcher was made from. Its copies share it, and their parsers point into it.
struct MatcherSetup {
  Grammar grammar;
  Vocabulary vocabulary;
  std::optional<PhaseRules> phases{};
  std::optional<Count> budget{};

  /// The language's own triggers hold unless `given` has others.
  Status set_phases(Phases given) {
    if (given.triggers.empty() && !language().triggers.empty()) {
      for (const std::string& trigger : language().triggers) given.triggers.emplace_back(trigger);
      given.grammar_reads_trigger = true;
      given.may_stop_before_trigger = true;
    }
    if (!given.reasoning && given.triggers.empty()) return {};
    Result<PhaseRules> rules = PhaseRules::make(given, vocabulary);
    if (!rules) return rules.error();
    phases = std::move(*rules);
    return {};
  }

  /// The language's parser, inside the phases, inside the budget.
  [[nodiscard]] Result<std::unique_ptr<Parser>> start() const {
    Result<std::unique_ptr<Parser>> parser = language().start(vocabulary);
    if (parser && phases) parser = with_phases(std::move(*parser));
    if (parser && budget) parser = with_budget(std::move(*parser));
    return parser;
  }

  /// Part of the saved state's format.
  [[nodiscard]] std::uint64_t fingerprint() const {
    return hash_bytes(concat(language().fingerprint, " ", TokenIndex::of(vocabulary).fingerprint(),
                             " ", phases ? phases->fingerprint() : 0, " ",
                             budget ? static_cast<std::uint64_t>(*budget) + 1 : 0));
  }

 private:
  [[nodiscard]] const Language& language() const { return GrammarAccess::language(grammar); }

  [[nodiscard]] Result<std::unique_ptr<Parser>> with_phases(std::unique_ptr<Parser> inner) const {
    auto phased = std::make_unique<PhasedParser>(*phases, std::move(inner));
    if (const Status status = phased->begin(); !status) return status.error();
    return std::unique_ptr<Parser>{std::move(phased)};
  }

  [[nodiscard]] Result<std::unique_ptr<Parser>> with_budget(std::unique_ptr<Parser> inner) const {
    Result<FinishPlan> plan = shortest_plan(*inner, vocabulary);
    if (!plan) return plan.error();
    if (std::ssize(plan->tokens()) > *budget) {
      return make_error(ErrorCode::unsatisfiable, "the budget is ", *budget,
                        " tokens, but the shortest known text takes ", plan->tokens().size());
    }
    return std::unique_ptr<Parser>{
        std::make_unique<BudgetParser>(std::move(inner), vocabulary, std::move(*plan), *budget)};
  }
};

}  // namespace tokendraw::detail
