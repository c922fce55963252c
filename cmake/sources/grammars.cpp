// Of tokendraw::compiled: the other grammars, vocabularies and the matcher.

#include "tokendraw/config/implementation/lazy_grammar.hpp"
#include "tokendraw/grammar/implementation/choice.hpp"
#include "tokendraw/grammar/implementation/compose.hpp"
#include "tokendraw/grammar/implementation/gbnf.hpp"
#include "tokendraw/grammar/implementation/grammar_mask.hpp"
#include "tokendraw/grammar/implementation/index_vocabulary.hpp"
#include "tokendraw/grammar/implementation/matcher.hpp"
#include "tokendraw/grammar/implementation/regex.hpp"
#include "tokendraw/grammar/implementation/tiktoken.hpp"
#include "tokendraw/grammar/implementation/tokenizer_json.hpp"
