#pragma once

#include "tokendraw/core/grammar_limits.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

/// Builds the vocabulary's index now, as the first matcher otherwise would, and caps the masks that
/// all grammars share through it; 0 or less keeps none. Gives the bytes that both hold at present.
Count index_vocabulary(const Vocabulary& vocabulary,
                       Count cache_bytes = detail::default_mask_cache_bytes);

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/index_vocabulary.hpp"
#endif
