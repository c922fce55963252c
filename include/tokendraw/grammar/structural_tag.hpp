#pragma once

// Provides `Grammar::structural_tag`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/structural_tag.hpp"
#endif
