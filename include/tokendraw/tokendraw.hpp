#pragma once

// Sampling. It needs xsimd alone.

#include "tokendraw/core/softmax.hpp"
#include "tokendraw/sampler/any_sampler.hpp"
#include "tokendraw/sampler/batch.hpp"
#include "tokendraw/sampler/categorical.hpp"
#include "tokendraw/sampler/pipeline.hpp"
#include "tokendraw/sampler/sampler.hpp"
#include "tokendraw/sampler/shard.hpp"
#include "tokendraw/stages.hpp"
