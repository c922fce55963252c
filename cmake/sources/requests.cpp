// Of tokendraw::compiled: reading a request, and making its sampler or its reply.

#include "tokendraw/chat/implementation/formats.hpp"
#include "tokendraw/config/implementation/make_grammar.hpp"
#include "tokendraw/config/implementation/make_sampler.hpp"
#include "tokendraw/config/implementation/parse.hpp"
#include "tokendraw/config/implementation/record.hpp"
#include "tokendraw/reply/implementation/openai.hpp"
#include "tokendraw/reply/implementation/reply.hpp"
#include "tokendraw/reply/implementation/responder.hpp"
