#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/rules/rule_language.hpp"
#include "tokendraw/grammar/rules/simplify.hpp"
#include "tokendraw/grammar/syntax/gbnf_parser.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_gbnf(std::string_view text,
                                                        const GrammarLimits& limits) {
  auto language = std::make_shared<detail::RuleLanguage>();
  if (const Status set = language->set_limits(limits, text.size()); !set) return set.error();
  Result<detail::RuleSet> rules =
      detail::GbnfParser{language->regexes, text}.parse(language->notes);
  if (rules && !rules->tokens.empty()) {
    // The first reading may have folded `<think> | .*` into `.*`. Grammars that name no token keep
    // that folding, as their saved states hold the terms that it gives.
    language->regexes = detail::Regexes{};
    language->regexes.allow_work(language->limits.work);
    language->regexes.allow_token_symbols();
    language->notes.clear();
    rules = detail::GbnfParser{language->regexes, text}.parse(language->notes);
  }
  if (!rules) return rules.error();
  language->rules = std::move(*rules);
  detail::RuleSimplifier{language->regexes, language->rules}.run();
  if (language->regexes.exhausted()) return language->out_of_work("preparing the rules");
  if (language->rules.starts[0] == detail::Regexes::nothing) {
    return detail::make_error(ErrorCode::unsatisfiable, "gbnf: the rule root derives no text");
  }
  language->fingerprint = detail::hash_bytes(text, detail::hash_bytes("gbnf"));
  return detail::GrammarAccess::make(std::move(language));
}

}  // namespace tokendraw
