#pragma once

#include "tokendraw/random/any_generator.hpp"
#include "tokendraw/sampler/any_stage.hpp"
#include "tokendraw/sampler/sampler.hpp"

namespace tokendraw {

/// One nameable, copyable type for any sampler. It also takes a `std::vector<AnyStage>`.
using AnySampler = Sampler<AnyStage, AnyGenerator>;

}  // namespace tokendraw
