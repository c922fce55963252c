#pragma once

#include <vector>

#include "tokendraw/config/grammar_trigger.hpp"
#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw::detail::configs {

/// Free text, which may end, until one of the triggers; from there on, a text of the grammar.
Result<Grammar> lazy_grammar(const Grammar& grammar, const std::vector<GrammarTrigger>& triggers,
                             const GrammarLimits& limits);

}  // namespace tokendraw::detail::configs

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/config/implementation/lazy_grammar.hpp"
#endif
