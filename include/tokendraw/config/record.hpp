#pragma once

// Provides `Config::to_json`.

#include "tokendraw/config/config.hpp"

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/config/implementation/record.hpp"
#endif
