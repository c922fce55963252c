#pragma once

#include "tokendraw/config/assembly.hpp"
#include "tokendraw/config/config.hpp"
#include "tokendraw/sampler/any_sampler.hpp"

namespace tokendraw {

/// The config's pipeline alone: for a `BeamSearch`, another generator, or more stages of your own.
/// It starts with `Bitmask`, so that a host can pass a mask with each step.
Result<AnyStage> try_make_stages(const Config& config, const Encode& encode = {});

/// `try_make_stages`, throwing its error.
inline AnyStage make_stages(const Config& config, const Encode& encode = {}) {
  return try_make_stages(config, encode).value();
}

/// The sampler that a config describes. A config with a grammar, a schema or a required tool is an
/// error here; `<tokendraw/request.hpp>` has the call that takes a vocabulary for those.
Result<AnySampler> try_make_sampler(const Config& config, const Encode& encode,
                                    const Kernels& kernels = default_kernels());

/// As above, for a config without settings that are given as text.
inline Result<AnySampler> try_make_sampler(const Config& config,
                                           const Kernels& kernels = default_kernels()) {
  return try_make_sampler(config, Encode{}, kernels);
}

/// `try_make_sampler`, throwing its error.
inline AnySampler make_sampler(const Config& config, const Encode& encode,
                               const Kernels& kernels = default_kernels()) {
  return try_make_sampler(config, encode, kernels).value();
}

/// `try_make_sampler`, throwing its error.
inline AnySampler make_sampler(const Config& config, const Kernels& kernels = default_kernels()) {
  return try_make_sampler(config, kernels).value();
}

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/config/implementation/make_sampler.hpp"
#endif
