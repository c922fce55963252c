#pragma once

// From a whole request to a sampler or a reply: config.hpp, with structured output, tool calls and
// chat formats.

#include "tokendraw/chat/formats.hpp"
#include "tokendraw/config.hpp"
#include "tokendraw/config/make_grammar.hpp"
#include "tokendraw/grammar.hpp"
#include "tokendraw/reply/batch.hpp"
#include "tokendraw/reply/openai.hpp"
#include "tokendraw/reply/responder.hpp"
