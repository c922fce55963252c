#pragma once

// Constrained decoding: grammars, vocabularies, the matcher and its stage.

#include "tokendraw/grammar/arguments.hpp"
#include "tokendraw/grammar/choice.hpp"
#include "tokendraw/grammar/compose.hpp"
#include "tokendraw/grammar/ebnf.hpp"
#include "tokendraw/grammar/gbnf.hpp"
#include "tokendraw/grammar/grammar_mask.hpp"
#include "tokendraw/grammar/index_vocabulary.hpp"
#include "tokendraw/grammar/lark.hpp"
#include "tokendraw/grammar/loaders/tiktoken.hpp"
#include "tokendraw/grammar/loaders/tokenizer_json.hpp"
#include "tokendraw/grammar/matcher.hpp"
#include "tokendraw/grammar/regex.hpp"
#include "tokendraw/grammar/schema/json_schema.hpp"
#include "tokendraw/grammar/schema/tool_calls.hpp"
#include "tokendraw/grammar/structural_tag.hpp"
