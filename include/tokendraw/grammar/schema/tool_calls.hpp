#pragma once

// Provides `Grammar::tool_calls`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/tool_calls.hpp"
#endif
