#pragma once

// Provides `Grammar::json_schema` and `Grammar::json`.

#include "tokendraw/grammar/grammar.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/json_schema.hpp"
#endif
