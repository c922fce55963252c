#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

struct TokenRange {
  Token first = 0;
  Token last = 0;
};

/// One token out of a set, as a grammar writes it before a vocabulary is known.
struct TokenSymbol {
  enum class Sense : std::uint8_t {
    listed,
    other_text,  ///< Any token with bytes that is not listed.
    any_other,   ///< Special tokens too.
  };

  std::string_view format;  ///< Names the kind of grammar in messages.
  Sense sense = Sense::listed;
  std::vector<TokenRange> ranges{};
  std::vector<std::string> names{};  ///< Of special tokens, or else the bytes of others.
};

}  // namespace tokendraw::detail
