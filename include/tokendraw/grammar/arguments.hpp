#pragma once

// Provides `Grammar::arguments`.

#include "tokendraw/grammar/argument_style.hpp"  // IWYU pragma: export
#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/arguments.hpp"
#endif
