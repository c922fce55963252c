#pragma once

// Provides `Grammar::literal`, `token`, `text`, `sequence`, `one_of`, `optional`, `repeat` and
// `capture`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/compose.hpp"
#endif
