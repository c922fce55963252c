#pragma once

// Provides `Grammar::regex`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/regex.hpp"
#endif
