#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail::schema {

/// A byte, or `first_token_symbol` plus the id of a special token.
using EnvelopeSymbol = std::int64_t;
inline constexpr EnvelopeSymbol first_token_symbol = 256;

/// The fixed text around each top-level value, as one vocabulary spells it.
struct Envelope {
  /// The separator, then the text before a value, then the text after it.
  std::vector<EnvelopeSymbol> symbols;
  Count first_opening = 0;  ///< Where the text begins, past the separator.
  Count value_at = 0;
  Count max_calls = 1;

  /// Appends `text`, in which the name of a special token stands for that token.
  Status add(std::string_view text, const Vocabulary& vocabulary) {
    while (!text.empty()) {
      std::size_t size = 0;
      EnvelopeSymbol symbol = static_cast<std::uint8_t>(text[0]);
      for (const auto& [token, name] : vocabulary.special_tokens()) {
        if (name.size() <= size || !text.starts_with(name)) continue;
        if (vocabulary.is_stop(token)) {
          return make_error(ErrorCode::bad_parameter, "the text around a tool call holds ", name,
                            ", which is a stop token");
        }
        size = name.size();
        symbol = first_token_symbol + token;
      }
      symbols.push_back(symbol);
      text.remove_prefix(size == 0 ? 1 : size);
    }
    return {};
  }
};

}  // namespace tokendraw::detail::schema
