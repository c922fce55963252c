#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

/// A token's bytes, or the name of a special one.
inline std::string_view spelling_of(const Vocabulary& vocabulary, Token token) {
  if (!vocabulary.is_special(token)) return vocabulary.bytes(token);
  const std::span<const SpecialToken> named = vocabulary.special_tokens();
  const auto found = std::partition_point(
      named.begin(), named.end(), [token](const SpecialToken& one) { return one.id < token; });
  return found != named.end() && found->id == token ? found->name : std::string_view{};
}

}  // namespace tokendraw::detail
