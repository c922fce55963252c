#pragma once

// The part of a config that needs a vocabulary. Only request.hpp includes this.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/config/make_sampler.hpp"
#include "tokendraw/grammar/choice.hpp"
#include "tokendraw/grammar/gbnf.hpp"
#include "tokendraw/grammar/grammar_mask.hpp"
#include "tokendraw/grammar/regex.hpp"
#include "tokendraw/grammar/schema/json_schema.hpp"
#include "tokendraw/grammar/schema/tool_calls.hpp"
#include "tokendraw/simd/float_mode.hpp"
#include "tokendraw/stages/dry_breakers.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {
namespace detail::configs {

inline JsonOptions json_options(const Config& config) {
  JsonOptions options;
  if (config.schema_key_order) options.key_order = KeyOrder::schema;
  if (config.fixed_whitespace) options.whitespace = JsonWhitespace::fixed;
  if (config.limits) options.limits = config.limits->schema;
  return options;
}

inline Result<Grammar> tool_grammar(const Config& config) {
  const bool required = config.tool_choice == ToolChoice::required;
  if (const auto others = text_constraints(config); !required && !others.empty()) {
    return make_error(ErrorCode::unsupported, "an optional call cannot be combined with ",
                      others[0], "; set tool_choice to none or required");
  }
  return Grammar::try_tool_calls(config.tools,
                                 {.choice = config.tool_choice,
                                  .max_calls = config.parallel_tool_calls ? unlimited : 1,
                                  .before = config.tool_call_before,
                                  .after = config.tool_call_after,
                                  .json = json_options(config)});
}

inline Result<Grammar> text_grammar(const Config& config) {
  const GrammarLimits limits = config.limits ? config.limits->grammar : GrammarLimits{};
  if (!config.regex.empty()) return Grammar::try_regex(config.regex, limits);
  if (!config.grammar.empty()) return Grammar::try_gbnf(config.grammar, limits);
  if (!config.choice.empty()) return Grammar::try_choice(config.choice, limits);
  return Grammar::try_json_schema(config.json_schema, json_options(config));
}

inline Error error_in(std::string_view setting, const Error& error) {
  return make_error(error.code(), setting, ": ", error.what());
}

}  // namespace detail::configs

/// The grammar that a config asks for, if any: to cache it, to read its `notes()`, or to build a
/// `Matcher` with phases or a budget.
inline Result<std::optional<Grammar>> try_make_grammar(const Config& config) {
  namespace configs = detail::configs;
  if (const Status valid = configs::check_together(config); !valid) return valid.error();
  const bool tools = configs::offers_tools(config);
  const auto names = configs::text_constraints(config);
  if (!tools && names.empty()) return std::optional<Grammar>{};
  Result<Grammar> grammar = tools ? configs::tool_grammar(config) : configs::text_grammar(config);
  if (!grammar) return configs::error_in(tools ? "tools" : names[0], grammar.error());
  return std::optional{std::move(*grammar)};
}

/// `try_make_grammar`, throwing its error.
inline std::optional<Grammar> make_grammar(const Config& config) {
  return try_make_grammar(config).value();
}

/// The config's pipeline with its `GrammarMask`. The vocabulary's stop ids count among `eos_ids`,
/// and each token that contains a DRY breaker is one.
inline Result<AnyStage> try_make_stages(const Config& config, const Vocabulary& vocabulary,
                                        const Encode& encode = {}) {
  namespace configs = detail::configs;
  const detail::DefaultFloatMode mode;
  if (const Status valid = configs::check_before_building(config); !valid) return valid.error();
  Config plan = configs::settled(config);
  plan.eos_ids.insert(plan.eos_ids.end(), vocabulary.stop_ids().begin(),
                      vocabulary.stop_ids().end());

  configs::FromVocabulary extras;
  if (configs::lists(plan.order, StageKind::dry)) {
    auto breakers = encode ? try_dry_breakers(vocabulary, plan.dry_sequence_breakers, encode)
                           : try_dry_breakers(vocabulary, plan.dry_sequence_breakers);
    if (!breakers) return configs::error_in("dry_sequence_breakers", breakers.error());
    extras.dry_breakers = std::move(*breakers);
  }
  const Result<std::optional<Grammar>> grammar = try_make_grammar(plan);
  if (!grammar) return grammar.error();
  if (grammar->has_value()) {
    Result<Matcher> matcher = Matcher::try_make(**grammar, vocabulary);
    if (!matcher) return matcher.error();
    extras.constraint = GrammarMask{std::move(*matcher)};
  }
  return configs::Assembly{plan, encode, std::move(extras)}.build();
}

/// `try_make_stages`, throwing its error.
inline AnyStage make_stages(const Config& config, const Vocabulary& vocabulary,
                            const Encode& encode = {}) {
  return try_make_stages(config, vocabulary, encode).value();
}

/// The sampler that a config describes, with the mask for its grammar, schema or tools.
inline Result<AnySampler> try_make_sampler(const Config& config, const Vocabulary& vocabulary,
                                           const Encode& encode,
                                           const Kernels& kernels = default_kernels()) {
  return detail::configs::sampler_of(config, try_make_stages(config, vocabulary, encode), kernels);
}

/// As above, for a config without `text_bias` and `bad_words`.
inline Result<AnySampler> try_make_sampler(const Config& config, const Vocabulary& vocabulary,
                                           const Kernels& kernels = default_kernels()) {
  return try_make_sampler(config, vocabulary, Encode{}, kernels);
}

/// `try_make_sampler`, throwing its error.
inline AnySampler make_sampler(const Config& config, const Vocabulary& vocabulary,
                               const Encode& encode, const Kernels& kernels = default_kernels()) {
  return try_make_sampler(config, vocabulary, encode, kernels).value();
}

/// `try_make_sampler`, throwing its error.
inline AnySampler make_sampler(const Config& config, const Vocabulary& vocabulary,
                               const Kernels& kernels = default_kernels()) {
  return try_make_sampler(config, vocabulary, kernels).value();
}

}  // namespace tokendraw
