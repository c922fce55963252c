#pragma once

// Provides `Grammar::literal`, `token`, `text`, `sequence`, `one_of`, `optional`, `repeat` and
// `capture`.

#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw::detail::compose {

/// The same texts, for which a composed grammar keeps at most so many bytes of masks of its own.
Result<Grammar> with_cache_bytes(const Grammar& grammar, Count bytes);

}  // namespace tokendraw::detail::compose

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/grammar/implementation/compose.hpp"
#endif
