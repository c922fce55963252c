#pragma once

// From a whole request to a sampler: config.hpp, with structured output and tool calls.

#include "tokendraw/config.hpp"
#include "tokendraw/config/make_grammar.hpp"
#include "tokendraw/grammar.hpp"
