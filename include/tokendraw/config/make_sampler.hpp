#pragma once

#include <utility>

#include "tokendraw/config/assembly.hpp"
#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/config.hpp"
#include "tokendraw/sampler/any_sampler.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {
namespace detail::configs {

/// The limits come first, as they bound the cost of checking the ranges.
inline Status check_before_building(const Config& config) {
  if (Status within = check_limits(config); !within) return within;
  return check_config(config);
}

inline Result<AnySampler> sampler_of(const Config& config, Result<AnyStage> stages,
                                     const Kernels& kernels) {
  if (config.num_beams > 1) {
    return make_error(ErrorCode::unsupported, "num_beams is ", config.num_beams,
                      ", but a sampler follows one sequence: give make_stages(config) to a "
                      "BeamSearch, or set num_beams to 1");
  }
  if (!stages) return stages.error();
  return AnySampler{std::move(*stages), config.generator(), kernels};
}

}  // namespace detail::configs

/// The config's pipeline alone: for a `BeamSearch`, another generator, or more stages of your own.
/// It starts with `Bitmask`, so that a host can pass a mask with each step.
inline Result<AnyStage> try_make_stages(const Config& config, const Encode& encode = {}) {
  const detail::DefaultFloatMode mode;
  if (const Status valid = detail::configs::check_before_building(config); !valid)
    return valid.error();
  return detail::configs::Assembly{detail::configs::settled(config), encode, {}}.build();
}

/// `try_make_stages`, throwing its error.
inline AnyStage make_stages(const Config& config, const Encode& encode = {}) {
  return try_make_stages(config, encode).value();
}

/// The sampler that a config describes. A config with a grammar, a schema or a required tool is an
/// error here; `<tokendraw/request.hpp>` has the call that takes a vocabulary for those.
inline Result<AnySampler> try_make_sampler(const Config& config, const Encode& encode,
                                           const Kernels& kernels = default_kernels()) {
  return detail::configs::sampler_of(config, try_make_stages(config, encode), kernels);
}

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
