#pragma once

// Sampling. It needs xsimd alone.

#include "tokendraw/sampler/any_sampler.hpp"
#include "tokendraw/sampler/categorical.hpp"
#include "tokendraw/sampler/pipeline.hpp"
#include "tokendraw/sampler/sampler.hpp"
#include "tokendraw/sampler/softmax.hpp"
#include "tokendraw/stages.hpp"
