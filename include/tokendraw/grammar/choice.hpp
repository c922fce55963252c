#pragma once

// Provides `Grammar::choice`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/choice.hpp"
#endif
