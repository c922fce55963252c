#pragma once

// Provides `Grammar::gbnf`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/gbnf.hpp"
#endif
