#pragma once

// The part of a config that needs a vocabulary. Only request.hpp includes this.

#include <optional>

#include "tokendraw/config/make_sampler.hpp"
#include "tokendraw/grammar/choice.hpp"
#include "tokendraw/grammar/ebnf.hpp"
#include "tokendraw/grammar/gbnf.hpp"
#include "tokendraw/grammar/grammar_mask.hpp"
#include "tokendraw/grammar/lark.hpp"
#include "tokendraw/grammar/regex.hpp"
#include "tokendraw/grammar/schema/json_schema.hpp"
#include "tokendraw/grammar/schema/tool_calls.hpp"
#include "tokendraw/grammar/structural_tag.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

/// The grammar that a config asks for, if any: to cache it, to read its `notes()`, or to build a
/// `Matcher` with phases or a budget.
Result<std::optional<Grammar>> try_make_grammar(const Config& config);

/// `try_make_grammar`, throwing its error.
inline std::optional<Grammar> make_grammar(const Config& config) {
  return try_make_grammar(config).value();
}

/// The config's pipeline with its `GrammarMask`. The vocabulary's stop ids count among `eos_ids`,
/// and each token that contains a DRY breaker is one.
Result<AnyStage> try_make_stages(const Config& config, const Vocabulary& vocabulary,
                                 const Encode& encode = {});

/// `try_make_stages`, throwing its error.
inline AnyStage make_stages(const Config& config, const Vocabulary& vocabulary,
                            const Encode& encode = {}) {
  return try_make_stages(config, vocabulary, encode).value();
}

/// The sampler that a config describes, with the mask for its grammar, schema or tools.
Result<AnySampler> try_make_sampler(const Config& config, const Vocabulary& vocabulary,
                                    const Encode& encode,
                                    const Kernels& kernels = default_kernels());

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

/// The config's pipeline around a copy of a ready matcher, which stands in for the config's own
/// constraint: one from a cached grammar, with phases or a budget, or part of the way through.
Result<AnyStage> try_make_stages(const Config& config, const Matcher& matcher,
                                 const Encode& encode = {});

/// `try_make_stages`, throwing its error.
inline AnyStage make_stages(const Config& config, const Matcher& matcher,
                            const Encode& encode = {}) {
  return try_make_stages(config, matcher, encode).value();
}

/// The sampler that a config describes, with a ready matcher in place of its own constraint.
Result<AnySampler> try_make_sampler(const Config& config, const Matcher& matcher,
                                    const Encode& encode = {},
                                    const Kernels& kernels = default_kernels());

/// `try_make_sampler`, throwing its error.
inline AnySampler make_sampler(const Config& config, const Matcher& matcher,
                               const Encode& encode = {},
                               const Kernels& kernels = default_kernels()) {
  return try_make_sampler(config, matcher, encode, kernels).value();
}

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/config/implementation/make_grammar.hpp"
#endif
