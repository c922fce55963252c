#pragma once

// Provides `Config::parse`.

#include "tokendraw/config/config.hpp"
#include "tokendraw/config/record.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/config/implementation/parse.hpp"
#endif
