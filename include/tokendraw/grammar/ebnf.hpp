#pragma once

// Provides `Grammar::ebnf`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/ebnf.hpp"
#endif
