#pragma once

#include <optional>
#include <utility>

#include "tokendraw/config/implementation/make_sampler.hpp"
#include "tokendraw/config/lazy_grammar.hpp"
#include "tokendraw/config/make_grammar.hpp"
#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/compose.hpp"
#include "tokendraw/grammar/schema/compile/tool_rules.hpp"
#include "tokendraw/simd/float_mode.hpp"
#include "tokendraw/stages/dry_breakers.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {
namespace detail::configs {

/// For the response's schema.
inline JsonOptions json_options(const Config& config) {
  JsonOptions options;
  if (config.schema_key_order) options.key_order = KeyOrder::schema;
  if (config.fixed_whitespace) options.whitespace = JsonWhitespace::fixed;
  if (config.limits) options.limits = config.limits->schema;
  options.lenient = config.lenient_schema;
  options.close_objects = config.close_objects;
  options.whitespace_pattern = config.whitespace_pattern;
  return options;
}

/// For the arguments of one tool.
inline JsonOptions tool_options(const Config& config, const Tool& tool) {
  return schema::under_rules(json_options(config), tool.rules);
}

inline Result<Grammar> tool_grammar(const Config& config, ToolChoice choice) {
  return Grammar::try_tool_calls(config.tools,
                                 {.choice = choice,
                                  .max_calls = config.parallel_tool_calls ? unlimited : 1,
                                  .before = config.tool_call_before,
                                  .after = config.tool_call_after,
                                  .json = json_options(config),
                                  .trailing_separator = config.newline_after_calls});
}

inline Result<Grammar> written_grammar(const Config& config, const GrammarLimits& limits) {
  switch (config.grammar_syntax) {
    case GrammarSyntax::ebnf: return Grammar::try_ebnf(config.grammar, limits);
    case GrammarSyntax::lark:
      return Grammar::try_lark(config.grammar, limits, json_options(config));
    case GrammarSyntax::structural_tag:
      return Grammar::try_structural_tag(config.grammar, limits, json_options(config));
    default: return Grammar::try_gbnf(config.grammar, limits);
  }
}

inline Result<Grammar> eager_grammar(const Config& config, const GrammarLimits& limits) {
  if (!config.regex.empty()) return Grammar::try_regex(config.regex, limits);
  if (!config.grammar.empty()) return written_grammar(config, limits);
  if (!config.choice.empty()) return Grammar::try_choice(config.choice, limits);
  return Grammar::try_json_schema(config.json_schema, json_options(config));
}

/// The config's constraint on the text, tools aside. It must have one.
inline Result<Grammar> text_grammar(const Config& config) {
  const GrammarLimits limits = config.limits ? config.limits->grammar : GrammarLimits{};
  Result<Grammar> grammar = eager_grammar(config, limits);
  if (!grammar || config.grammar_triggers.empty()) return grammar;
  return lazy_grammar(*grammar, config.grammar_triggers, limits);
}

inline Error error_in(std::string_view setting, const Error& error) {
  return make_error(error.code(), setting, ": ", error.what());
}

inline Result<std::optional<Grammar>> grammar_for(std::string_view setting, Result<Grammar> made) {
  if (!made) return error_in(setting, made.error());
  return std::optional{std::move(*made)};
}

/// `constraint` names the one on the text.
inline Result<std::optional<Grammar>> calls_or_text(const Config& config,
                                                    std::string_view constraint) {
  const Result<Grammar> calls = tool_grammar(config, ToolChoice::required);
  if (!calls) return error_in("tools", calls.error());
  const Result<Grammar> text = text_grammar(config);
  if (!text) return error_in(constraint, text.error());
  return grammar_for("tools", Grammar::try_one_of({*calls, *text}));
}

/// A matcher that has read the text so far.
inline Result<Matcher> matcher_for(const Config& config, const Grammar& grammar,
                                   const Vocabulary& vocabulary) {
  Result<Matcher> matcher = Matcher::try_make(grammar, vocabulary);
  if (!matcher || config.text_so_far.empty()) return matcher;
  const Result<bool> fits = matcher->try_accept_text(config.text_so_far);
  if (!fits) return error_in("text_so_far", fits.error());
  if (*fits) return matcher;
  return make_error(ErrorCode::bad_config, "text_so_far, the start of the answer, is \"",
                    shortened(config.text_so_far), "\", which the constraint does not allow");
}

/// Without a `matcher`, the config's own constraint gives one.
inline Result<AnyStage> stages_for(const Config& config, const Vocabulary& vocabulary,
                                   const Matcher* matcher, const Encode& encode) {
  const DefaultFloatMode mode;
  if (const Status valid = check_before_building(config); !valid) return valid.error();
  Config plan = settled(config);
  plan.eos_ids.insert(plan.eos_ids.end(), vocabulary.stop_ids().begin(),
                      vocabulary.stop_ids().end());

  FromVocabulary extras;
  if (lists(plan.order, StageKind::dry)) {
    auto breakers = encode ? try_dry_breakers(vocabulary, plan.dry_sequence_breakers, encode)
                           : try_dry_breakers(vocabulary, plan.dry_sequence_breakers);
    if (!breakers) return error_in("dry_sequence_breakers", breakers.error());
    extras.dry_breakers = std::move(*breakers);
  }
  if (matcher != nullptr) {
    extras.constraint = GrammarMask{*matcher};
  } else if (const Result<std::optional<Grammar>> grammar = try_make_grammar(plan); !grammar) {
    return grammar.error();
  } else if (grammar->has_value()) {
    Result<Matcher> own = matcher_for(plan, **grammar, vocabulary);
    if (!own) return own.error();
    extras.constraint = GrammarMask{std::move(*own)};
  }
  return Assembly{plan, encode, std::move(extras)}.build();
}

}  // namespace detail::configs

TOKENDRAW_ENTRY_POINT Result<std::optional<Grammar>> try_make_grammar(const Config& config) {
  namespace configs = detail::configs;
  if (const Status valid = configs::check_together(config); !valid) return valid.error();
  const bool tools = configs::offers_tools(config);
  const auto names = configs::text_constraints(config);
  if (!names.empty() && !tools)
    return configs::grammar_for(names[0], configs::text_grammar(config));
  if (!names.empty() && config.tool_choice == ToolChoice::automatic)
    return configs::calls_or_text(config, names[0]);
  if (!tools || (config.free_unmarked_calls && !configs::tools_need_mask(config)))
    return std::optional<Grammar>{};
  return configs::grammar_for("tools", configs::tool_grammar(config, config.tool_choice));
}

TOKENDRAW_ENTRY_POINT Result<AnyStage> try_make_stages(const Config& config,
                                                       const Vocabulary& vocabulary,
                                                       const Encode& encode) {
  return detail::configs::stages_for(config, vocabulary, nullptr, encode);
}

TOKENDRAW_ENTRY_POINT Result<AnyStage> try_make_stages(const Config& config, const Matcher& matcher,
                                                       const Encode& encode) {
  return detail::configs::stages_for(config, matcher.vocabulary(), &matcher, encode);
}

TOKENDRAW_ENTRY_POINT Result<AnySampler> try_make_sampler(const Config& config,
                                                          const Vocabulary& vocabulary,
                                                          const Encode& encode,
                                                          const Kernels& kernels) {
  return detail::configs::sampler_of(config, try_make_stages(config, vocabulary, encode), kernels);
}

TOKENDRAW_ENTRY_POINT Result<AnySampler> try_make_sampler(const Config& config,
                                                          const Matcher& matcher,
                                                          const Encode& encode,
                                                          const Kernels& kernels) {
  return detail::configs::sampler_of(config, try_make_stages(config, matcher, encode), kernels);
}

}  // namespace tokendraw
