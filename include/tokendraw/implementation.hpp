#pragma once

// The heavy code, for compiled mode. Define TOKENDRAW_COMPILED in every source of the program, and
// include this header in one of them. That source's flags choose the kernels.

#ifndef TOKENDRAW_COMPILED
#error "define TOKENDRAW_COMPILED in every source, or leave <tokendraw/implementation.hpp> out"
#endif

#include "tokendraw/chat/implementation/formats.hpp"
#include "tokendraw/config/implementation/lazy_grammar.hpp"
#include "tokendraw/config/implementation/make_grammar.hpp"
#include "tokendraw/config/implementation/make_sampler.hpp"
#include "tokendraw/config/implementation/parse.hpp"
#include "tokendraw/config/implementation/record.hpp"
#include "tokendraw/grammar/implementation/arguments.hpp"
#include "tokendraw/grammar/implementation/choice.hpp"
#include "tokendraw/grammar/implementation/compose.hpp"
#include "tokendraw/grammar/implementation/ebnf.hpp"
#include "tokendraw/grammar/implementation/gbnf.hpp"
#include "tokendraw/grammar/implementation/grammar_mask.hpp"
#include "tokendraw/grammar/implementation/index_vocabulary.hpp"
#include "tokendraw/grammar/implementation/json_schema.hpp"
#include "tokendraw/grammar/implementation/lark.hpp"
#include "tokendraw/grammar/implementation/matcher.hpp"
#include "tokendraw/grammar/implementation/regex.hpp"
#include "tokendraw/grammar/implementation/structural_tag.hpp"
#include "tokendraw/grammar/implementation/tiktoken.hpp"
#include "tokendraw/grammar/implementation/tokenizer_json.hpp"
#include "tokendraw/grammar/implementation/tool_calls.hpp"
#include "tokendraw/reply/implementation/openai.hpp"
#include "tokendraw/reply/implementation/reply.hpp"
#include "tokendraw/reply/implementation/responder.hpp"
#include "tokendraw/simd/implementation/supported_kernels.hpp"
