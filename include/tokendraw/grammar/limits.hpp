#pragma once

// Provides `GrammarLimits`.

#include "tokendraw/core/error.hpp"  // IWYU pragma: export
#include "tokendraw/core/grammar_limits.hpp"
