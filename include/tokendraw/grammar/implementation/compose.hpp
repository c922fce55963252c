#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/base/check_limits.hpp"
#include "tokendraw/grammar/compose/composed_language.hpp"
#include "tokendraw/grammar/compose/phased_language.hpp"
#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw {
namespace detail::compose {

inline Expr expression_of(const Grammar& grammar) {
  return expression_of(GrammarAccess::language(grammar));
}

inline std::vector<Expr> expressions_of(std::span<const Grammar> grammars) {
  std::vector<Expr> expressions;
  expressions.reserve(grammars.size());
  for (const Grammar& grammar : grammars) expressions.push_back(expression_of(grammar));
  return expressions;
}

/// `description` tells the form from all others with the same parts.
inline Result<Grammar> grammar_of(Expression::Form form, std::string_view description,
                                  std::span<const Grammar> parts = {},
                                  const GrammarLimits& limits = {}) {
  const Result<std::shared_ptr<ComposedLanguage>> made = language_of(make(std::move(form)), limits);
  if (!made) return made.error();
  ComposedLanguage& language = **made;
  language.fingerprint = hash_bytes(description, hash_bytes("compose"));
  std::set<std::string_view> noted;
  for (const Grammar& part : parts) {
    language.fingerprint =
        hash_bytes(concat(GrammarAccess::language(part)->fingerprint), language.fingerprint);
    for (const std::string& note : part.notes()) {
      if (noted.insert(note).second) language.notes.push_back(note);
    }
  }
  return GrammarAccess::make(*made);
}

inline Status check_utf8(std::string_view what, std::string_view text) {
  if (is_valid_utf8(text)) return {};
  return make_error(ErrorCode::syntax, what, " is not UTF-8 at byte ", valid_utf8_prefix(text));
}

TOKENDRAW_ENTRY_POINT Result<Grammar> with_cache_bytes(const Grammar& grammar, Count bytes) {
  return grammar_of(Sequence{{expression_of(grammar)}}, "sequence", {&grammar, 1},
                    {.cache_bytes = bytes});
}

}  // namespace detail::compose

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_literal(std::string_view text) {
  using namespace detail::compose;
  if (const Status checked = check_utf8("literal: the text", text); !checked)
    return checked.error();
  return grammar_of(Literal{std::string{text}}, detail::concat("literal ", text));
}

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_token(Token id) {
  const Status checked = detail::check_ranges({{"token: the id", id, 0, Vocabulary::max_size - 1}});
  if (!checked) return checked.error();
  return detail::compose::grammar_of(detail::TokenSymbol{.format = "grammar", .ranges = {{id, id}}},
                                     detail::concat("token ", id));
}

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_text(const TextOptions& options) {
  using namespace detail::compose;
  const Count max_tokens = options.max_tokens.value_or(unlimited);
  if (max_tokens < 0) {
    return detail::make_error(ErrorCode::bad_parameter, "text: max_tokens is ", max_tokens,
                              "; it must be at least 0");
  }
  std::string description = detail::concat("text ", max_tokens);
  for (const std::string& exclude : options.excludes) {
    if (exclude.empty()) return Error{ErrorCode::bad_parameter, "text: an exclude is empty"};
    if (const Status checked = check_utf8("text: an exclude", exclude); !checked)
      return checked.error();
    description += '\xFF' + exclude;
  }
  return grammar_of(Text{options.excludes, max_tokens}, description);
}

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_sequence(const std::vector<Grammar>& parts) {
  using namespace detail::compose;
  return grammar_of(Sequence{expressions_of(parts)}, "sequence", parts);
}

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_one_of(const std::vector<Grammar>& parts) {
  using namespace detail::compose;
  if (parts.empty()) return Error{ErrorCode::unsatisfiable, "one_of: there are no parts"};
  return grammar_of(Choice{expressions_of(parts)}, "one_of", parts);
}

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_repeat(const Grammar& part, Count min,
                                                          Count max) {
  using namespace detail::compose;
  if (min < 0 || max < min) {
    return detail::make_error(ErrorCode::bad_parameter, "repeat: min is ", min, " and max is ", max,
                              "; min must be from 0 to max");
  }
  if ((max == unlimited ? min : max) > GrammarLimits::max_repeat) {
    return detail::make_error(ErrorCode::limit_exceeded, "repeat: a count is past the limit of ",
                              GrammarLimits::max_repeat);
  }
  return grammar_of(Repeat{expression_of(part), min, max}, detail::concat("repeat ", min, " ", max),
                    {&part, 1});
}

TOKENDRAW_ENTRY_POINT Result<Grammar> Grammar::try_capture(std::string_view name,
                                                           const Grammar& part) {
  using namespace detail::compose;
  return grammar_of(Captured{std::string{name}, expression_of(part)},
                    detail::concat("capture ", name), {&part, 1});
}

}  // namespace tokendraw
