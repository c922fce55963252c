#pragma once

// Provides `GrammarLimits`.

#include "tokendraw/core/grammar_limits.hpp"
