// Of tokendraw::compiled: reading a request, and making its sampler.

#include "tokendraw/config/implementation/make_grammar.hpp"
#include "tokendraw/config/implementation/make_sampler.hpp"
#include "tokendraw/config/implementation/parse.hpp"
#include "tokendraw/config/implementation/record.hpp"
