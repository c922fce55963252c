#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/regex/parse.hpp"
#include "tokendraw/grammar/rules/rule_language.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_regex(std::string_view pattern,
                                                         const GrammarLimits& limits) {
  auto language = std::make_shared<detail::RuleLanguage>();
  if (const Status set = language->set_limits(limits, pattern.size()); !set) return set.error();
  detail::Regexes& regexes = language->regexes;
  const auto regex = detail::parse_regex(regexes, pattern, detail::RegexDialect::whole_text);
  if (!regex) return regex.error();
  const bool is_live = regexes.is_live(*regex);
  if (regexes.exhausted()) return language->out_of_work("finding a text that the regex matches");
  if (!is_live) return detail::make_error(ErrorCode::unsatisfiable, "regex: no text matches");
  language->rules.starts = {*regex};
  regexes.drop_covered_tails();
  language->fingerprint = detail::hash_bytes(pattern, detail::hash_bytes("regex"));
  return detail::GrammarAccess::make(std::move(language));
}

}  // namespace tokendraw
