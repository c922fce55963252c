#pragma once

// Provides `Grammar::tool_calls`.

#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/phases.hpp"  // IWYU pragma: export

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/tool_calls.hpp"
#endif
