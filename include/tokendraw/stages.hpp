#pragma once

// Every built-in stage but the grammar mask.

#include "tokendraw/stages/adaptive_p.hpp"
#include "tokendraw/stages/bitmask.hpp"
#include "tokendraw/stages/frequency_penalty.hpp"
#include "tokendraw/stages/greedy.hpp"
#include "tokendraw/stages/min_p.hpp"
#include "tokendraw/stages/presence_penalty.hpp"
#include "tokendraw/stages/repetition_penalty.hpp"
#include "tokendraw/stages/temperature.hpp"
#include "tokendraw/stages/top_k.hpp"
#include "tokendraw/stages/top_p.hpp"
#include "tokendraw/stages/typical.hpp"
