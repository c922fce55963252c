#pragma once

// Loops over a model: generation, beam search and speculation. It compiles no grammar engine.

#include "tokendraw/decode/beam_search.hpp"
#include "tokendraw/decode/generate.hpp"
#include "tokendraw/decode/speculation.hpp"
#include "tokendraw/tokendraw.hpp"
