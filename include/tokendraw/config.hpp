#pragma once

// Sampling, with settings that are known only at run time.

#include "tokendraw/config/config.hpp"
#include "tokendraw/config/make_sampler.hpp"
#include "tokendraw/config/parse.hpp"
#include "tokendraw/tokendraw.hpp"
