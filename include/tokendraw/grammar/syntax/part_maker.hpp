#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tokendraw/grammar/compose/composed_language.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/rules/rule_language.hpp"

namespace tokendraw::detail {

/// Makes the parts of one source. They all share its limits, so that many small parts cannot cost
/// more than one large one may.
class PartMaker {
 public:
  static Result<PartMaker> make(std::string_view format, std::string_view source,
                                const GrammarLimits& limits) {
    RuleLanguage checked;
    if (const Status set = checked.set_limits(limits, source.size()); !set) return set.error();
    return PartMaker{hash_bytes(source, hash_bytes(format)), checked.limits};
  }

  /// An empty rule set that may spend the work that is left. `charge` counts what it has spent.
  [[nodiscard]] std::shared_ptr<RuleLanguage> new_rules() const {
    auto language = std::make_shared<RuleLanguage>();
    language->limits = limits_;
    language->regexes.allow_work(work_left_);
    language->regexes.allow_token_symbols();
    return language;
  }

  Status charge(const RuleLanguage& language, Count allowed) {
    work_left_ -= allowed - language.regexes.term_work().left();
    if (work_left_ < 0 || language.regexes.exhausted()) return language.out_of_work("building it");
    return {};
  }

  [[nodiscard]] Count work_left() const { return work_left_; }

  void note(std::string remark) {
    if (noted_.insert(remark).second) notes_.push_back(std::move(remark));
  }

  void add_to_fingerprint(std::uint64_t part) {
    fingerprint_ = hash_bytes(concat(part), fingerprint_);
  }

  /// The grammar of the whole source.
  Result<Grammar> finish(const compose::Expr& expression) {
    std::shared_ptr<Language> language = lone_rules_;
    const auto* foreign = std::get_if<compose::Foreign>(&expression->form);
    if (foreign == nullptr || foreign->language != language) {
      const auto composed = compose::language_of(expression, limits_);
      if (!composed) return composed.error();
      language = *composed;
    }
    language->fingerprint = fingerprint_;
    language->notes = std::move(notes_);
    return GrammarAccess::make(std::move(language));
  }

  /// A rule set with one start, as a part. If it is all of the source, it needs no composition.
  compose::Expr part_of(std::shared_ptr<RuleLanguage> language) {
    lone_rules_ = std::move(language);
    return compose::make(compose::Foreign{lone_rules_});
  }

 private:
  PartMaker(std::uint64_t fingerprint, const GrammarLimits& limits)
      : fingerprint_{fingerprint}, limits_{limits}, work_left_{limits.work} {}

  std::uint64_t fingerprint_;
  GrammarLimits limits_;
  Count work_left_;
  std::vector<std::string> notes_;
  std::set<std::string> noted_;
  std::shared_ptr<RuleLanguage> lone_rules_;
};

}  // namespace tokendraw::detail
