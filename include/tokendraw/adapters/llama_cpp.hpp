#pragma once

// tokendraw inside llama.cpp. It needs llama.h, and the program links libllama.

#include "tokendraw/adapters/llama/direct.hpp"
#include "tokendraw/adapters/llama/sampler.hpp"
#include "tokendraw/adapters/llama/vocabulary.hpp"
