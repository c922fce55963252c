#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "tokendraw/grammar/deferred.hpp"
#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"

namespace tokendraw {

/// Builds the vocabulary's index now, as the first matcher otherwise would, and caps the masks that
/// all grammars share through it; 0 or less keeps none. Gives the bytes that both hold at present.
template <class = detail::Deferred>
Count index_vocabulary(const Vocabulary& vocabulary,
                       Count cache_bytes = detail::LexemeCache<>::default_cap) {
  auto& cache = detail::TokenIndex::table<detail::LexemeCache<>>(vocabulary);
  constexpr Count most = std::numeric_limits<std::ptrdiff_t>::max();
  const std::size_t cached =
      cache.set_cap(static_cast<std::size_t>(std::clamp<Count>(cache_bytes, 0, most)));
  return static_cast<Count>(detail::TokenIndex::of(vocabulary).memory() + cached);
}

}  // namespace tokendraw
