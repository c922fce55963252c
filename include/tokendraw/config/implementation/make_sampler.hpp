#pragma once

#include <utility>

#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/config.hpp"
#include "tokendraw/config/implementation/assembly.hpp"
#include "tokendraw/config/make_sampler.hpp"
#include "tokendraw/core/entry_point.hpp"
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
  AnySampler sampler{std::move(*stages), config.generator(), kernels};
  if (const Status set = sampler.try_set_draw_rule(config.draw_rule); !set) return set.error();
  return sampler;
}

}  // namespace detail::configs

TOKENDRAW_ENTRY_POINT Result<AnyStage> try_make_stages(const Config& config, const Encode& encode) {
  const detail::DefaultFloatMode mode;
  if (const Status valid = detail::configs::check_before_building(config); !valid)
    return valid.error();
  return detail::configs::Assembly{detail::configs::settled(config), encode, {}}.build();
}

TOKENDRAW_ENTRY_POINT Result<AnySampler> try_make_sampler(const Config& config,
                                                          const Encode& encode,
                                                          const Kernels& kernels) {
  return detail::configs::sampler_of(config, try_make_stages(config, encode), kernels);
}

}  // namespace tokendraw
