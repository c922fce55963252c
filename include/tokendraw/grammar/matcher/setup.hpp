#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/phased_language.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/matcher/budget_parser.hpp"
#include "tokendraw/grammar/matcher_options.hpp"

namespace tokendraw::detail {

/// What a matcher was made from. Its copies share it, and their parsers point into it.
class MatcherSetup {
 public:
  static Result<std::shared_ptr<const MatcherSetup>> make(const Grammar& grammar,
                                                          const Vocabulary& vocabulary,
                                                          const MatcherOptions& options) {
    auto setup = std::make_shared<MatcherSetup>(grammar, vocabulary);
    if (options.stop_ids) {
      if (const Status set = setup->set_stop_ids(*options.stop_ids); !set) return set.error();
    }
    if (const Status set = setup->set_phases(options); !set) return set.error();
    if (options.budget && options.budget->tokens < 0) {
      return make_error(ErrorCode::bad_parameter, "the budget is ", options.budget->tokens,
                        "; it must be at least 0");
    }
    if (options.budget) setup->budget_ = options.budget->tokens;
    return std::shared_ptr<const MatcherSetup>{std::move(setup)};
  }

  MatcherSetup(const Grammar& grammar, Vocabulary tokens)
      : vocabulary{std::move(tokens)},
        language_{GrammarAccess::language(grammar)},
        grammar_fingerprint_{language_->fingerprint} {}

  /// The language's parser, inside the budget.
  [[nodiscard]] Result<std::unique_ptr<Parser>> start() const {
    Result<std::unique_ptr<Parser>> parser = language_->start(vocabulary);
    if (!parser || !budget_) return parser;
    Result<FinishPlan> plan = shortest_plan(**parser, vocabulary);
    if (!plan) return plan.error();
    if (std::ssize(plan->tokens()) > *budget_) {
      return make_error(ErrorCode::unsatisfiable, "the budget is ", *budget_,
                        " tokens, but the shortest known text takes ", plan->tokens().size());
    }
    return std::unique_ptr<Parser>{
        std::make_unique<BudgetParser>(std::move(*parser), vocabulary, std::move(*plan), *budget_)};
  }

  /// Part of the saved state's format.
  [[nodiscard]] std::uint64_t fingerprint() const {
    return hash_bytes(concat(grammar_fingerprint_, " ", TokenIndex::of(vocabulary).fingerprint(),
                             " ", phases_fingerprint_, " ",
                             budget_ ? static_cast<std::uint64_t>(*budget_) + 1 : 0, further_));
  }

  Vocabulary vocabulary;

 private:
  Status set_stop_ids(const std::vector<Token>& ids) {
    TokenIndex::of(vocabulary);  // Built first, so that the variant can share it.
    Result<Vocabulary> variant = VocabularyAccess::with_stop_ids(vocabulary, ids);
    if (!variant) return variant.error();
    vocabulary = std::move(*variant);
    for (const Token id : vocabulary.stop_ids()) further_ += concat(" stop ", id);
    return {};
  }

  Status set_phases(const MatcherOptions& options) {
    if (std::ssize(options.healed_bytes) > Vocabulary::max_token_bytes) {
      return make_error(ErrorCode::limit_exceeded, "there are ", options.healed_bytes.size(),
                        " healed bytes; the limit is ", Vocabulary::max_token_bytes);
    }
    const bool has_phases = options.phases.reasoning || !options.phases.triggers.empty() ||
                            !language_->triggers.empty();
    if (!has_phases && options.healed_bytes.empty()) return {};
    auto phased =
        std::make_shared<compose::PhasedLanguage>(language_, options.phases, options.healed_bytes);
    const Result<compose::PhaseRules> rules =
        compose::PhaseRules::make(phased->phases(), vocabulary);
    if (!rules) return rules.error();
    phases_fingerprint_ = rules->fingerprint();
    if (!options.healed_bytes.empty()) further_ += " healed " + options.healed_bytes;
    language_ = std::move(phased);
    return {};
  }

  std::shared_ptr<const Language> language_;  // the grammar's, behind all that comes before it
  std::optional<Count> budget_;
  // For the fingerprint.
  std::uint64_t grammar_fingerprint_;
  std::uint64_t phases_fingerprint_ = 0;
  std::string further_;
};

}  // namespace tokendraw::detail
