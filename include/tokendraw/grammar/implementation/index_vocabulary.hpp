#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/index_vocabulary.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Count index_vocabulary(const Vocabulary& vocabulary, Count cache_bytes) {
  auto& cache = detail::TokenIndex::table<detail::LexemeCache>(vocabulary);
  constexpr Count most = (std::numeric_limits<std::ptrdiff_t>::max)();
  const std::size_t cached =
      cache.set_cap(static_cast<std::size_t>(std::clamp<Count>(cache_bytes, 0, most)));
  return static_cast<Count>(detail::TokenIndex::of(vocabulary).memory() + cached);
}

}  // namespace tokendraw
