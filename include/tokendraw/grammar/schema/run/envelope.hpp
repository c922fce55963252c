#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail::schema {

/// A byte, or `first_token_symbol` plus the id of a special token.
using EnvelopeSymbol = std::int64_t;
inline constexpr EnvelopeSymbol first_token_symbol = 256;
inline constexpr EnvelopeSymbol no_symbol = -1;

/// The fixed text around each top-level value, as one vocabulary spells it. A plain schema's is
/// empty. For tool calls it might be, with each tag one special token:
///
///     symbols:  \n  <tool_call>  </tool_call>
///                   ^            ^
///                   |            value_at
///                   first_opening
///
/// The text starts at `first_opening`, leaves for the JSON value at `value_at`, and is complete at
/// the end. Each further call starts again at 0, and so begins with the separator.
struct Envelope {
  /// Appends `text`, in which the name of a special token stands for that token.
  Status add(std::string_view text, const Vocabulary& vocabulary) {
    while (!text.empty()) {
      std::size_t name_size = 0;  // the longest name wins
      EnvelopeSymbol symbol = static_cast<std::uint8_t>(text[0]);
      for (const auto& [token, name] : vocabulary.special_tokens()) {
        if (name.size() <= name_size || !text.starts_with(name)) continue;
        if (vocabulary.is_stop(token)) {
          return make_error(ErrorCode::bad_parameter, "the text around a tool call holds ", name,
                            ", which is a stop token");
        }
        name_size = name.size();
        symbol = first_token_symbol + token;
      }
      symbols.push_back(symbol);
      text.remove_prefix(name_size == 0 ? 1 : name_size);
    }
    return {};
  }

  void start_text(Cursor& at) const { move_to(at, first_opening); }

  void end_value(Cursor& at) const {
    at.begin(JsonPhase::in_envelope);
    at.envelope_place = static_cast<std::uint32_t>(value_at);
    ++at.calls;
  }

  [[nodiscard]] bool is_at_end(const Cursor& at) const {
    return at.phase == JsonPhase::in_envelope && at.envelope_place == symbols.size();
  }

  /// Whether another call may come, and has no text before its value.
  [[nodiscard]] bool lets_value_follow(const Cursor& at) const {
    return is_at_end(at) && at.calls < max_calls && value_at == 0;
  }

  /// The only symbol that may come next, or `no_symbol`.
  [[nodiscard]] EnvelopeSymbol next_symbol(const Cursor& at) const {
    if (at.phase != JsonPhase::in_envelope) return no_symbol;
    if (!is_at_end(at)) return symbols[at.envelope_place];
    return at.calls < max_calls && value_at > 0 ? symbols[0] : no_symbol;
  }

  bool step(Cursor& at, EnvelopeSymbol symbol) const {
    if (symbol != next_symbol(at)) return false;
    move_to(at, is_at_end(at) ? 1 : at.envelope_place + 1);
    return true;
  }

  std::vector<EnvelopeSymbol> symbols;
  Count first_opening = 0;
  Count value_at = 0;
  Count max_calls = 1;

 private:
  void move_to(Cursor& at, Count place) const {
    at.phase = place == value_at ? JsonPhase::value : JsonPhase::in_envelope;
    at.envelope_place = static_cast<std::uint32_t>(place);
  }
};

}  // namespace tokendraw::detail::schema
