#pragma once

// Provides `Grammar::lark`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/lark.hpp"
#endif
