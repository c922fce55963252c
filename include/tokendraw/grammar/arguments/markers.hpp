#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/argument_style.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/text/utf8.hpp"
#include "tokendraw/text/vocabulary.hpp"

// The fixed texts of a style, such as `</parameter>`, as a vocabulary spells them.

namespace tokendraw::detail::arguments {

/// A byte, or from 256 on a special token.
using Symbol = std::int32_t;

inline constexpr Symbol first_token_symbol = 256;

constexpr Symbol symbol_of(char byte) { return static_cast<std::uint8_t>(byte); }
constexpr bool is_byte(Symbol symbol) { return symbol < first_token_symbol; }

inline void append_symbol(Completion& out, Symbol symbol) {
  if (!is_byte(symbol)) return out.add_token(symbol - first_token_symbol);
  out.bytes += static_cast<char>(symbol);
}

inline std::string_view without_padding(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\n');
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of('\n') + 1 - first);
}

/// One fixed text. Each newline in it may be left out.
struct FixedText {
  FixedText() = default;

  /// The longest name of one of `specials` stands for that token.
  FixedText(std::string_view text, std::span<const SpecialToken> specials) {
    for (; text.ends_with('\n'); text.remove_suffix(1)) ++trailing_newlines;
    while (!text.empty()) {
      Symbol symbol = symbol_of(text[0]);
      std::size_t size = 0;
      for (const auto& [token, name] : specials) {
        if (name.size() <= size || !text.starts_with(name)) continue;
        symbol = first_token_symbol + token;
        size = name.size();
      }
      symbols.push_back(symbol);
      text.remove_prefix(std::max<std::size_t>(size, 1));
    }
  }

  /// How many symbols are behind after `symbol`, if it may follow the first `read`.
  [[nodiscard]] std::optional<std::size_t> match(std::size_t read, Symbol symbol) const {
    if (symbols.empty()) return std::nullopt;
    while (symbols[read] == '\n' && symbol != '\n') ++read;
    return symbols[read] == symbol ? std::optional{read + 1} : std::nullopt;
  }

  [[nodiscard]] bool has_leading_newline() const { return !symbols.empty() && symbols[0] == '\n'; }

  /// Appends all but the first `read` symbols, without padding.
  void write(Completion& out, std::size_t read = 0) const {
    for (const Symbol symbol : std::span{symbols}.subspan(read)) {
      if (symbol != '\n') append_symbol(out, symbol);
    }
  }

  std::vector<Symbol> symbols;  ///< Without the newlines at its end.
  std::uint16_t trailing_newlines = 0;
};

/// As the members of `ArgumentStyle`. Gemma's quote is the last two.
enum class MarkerName : std::uint8_t { before_key, after_key, before_string, after_value };

inline constexpr std::array all_markers{MarkerName::before_key, MarkerName::after_key,
                                        MarkerName::before_string, MarkerName::after_value};

/// All that sets one style apart. A marker that the style lacks is empty.
class Markers {
 public:
  static constexpr std::string_view gemma_quote = "<|\"|>";

  /// Without `all_specials`, names are plain bytes.
  explicit Markers(const ArgumentStyle& style, std::span<const SpecialToken> all_specials = {})
      : syntax{style.syntax}, python_words{style.python_words} {
    const std::array<std::string_view, 4> texts = texts_of(style);
    for (const SpecialToken& special : all_specials) {
      const auto holds_it = [&](std::string_view text) {
        return text.find(special.name) != std::string_view::npos;
      };
      if (std::any_of(texts.begin(), texts.end(), holds_it)) specials.push_back(special);
    }
    for (std::size_t at = 0; at < texts.size(); ++at) texts_[at] = FixedText{texts[at], specials};
    closing_tag = without_padding(texts[3]);
    key_ends = syntax == ArgumentSyntax::gemma ? ":" : syntax == ArgumentSyntax::python ? "=" : "";
    if (syntax != ArgumentSyntax::elements) return;
    for (const std::string_view text : {without_padding(texts[1]), without_padding(texts[2])}) {
      if (!text.empty()) key_ends += text.substr(0, static_cast<std::size_t>(read_utf8(text).size));
    }
  }

  /// By `MarkerName`.
  static std::array<std::string_view, 4> texts_of(const ArgumentStyle& style) {
    if (style.syntax == ArgumentSyntax::gemma) return {"", "", gemma_quote, gemma_quote};
    if (style.syntax != ArgumentSyntax::elements) return {};
    const bool is_apart = style.after_string_key != style.after_key;
    return {style.before_key, style.after_key,
            is_apart ? std::string_view{style.after_string_key} : "", style.after_value};
  }

  [[nodiscard]] const FixedText& operator[](MarkerName name) const {
    return texts_[static_cast<std::size_t>(name)];
  }

  [[nodiscard]] bool is(ArgumentSyntax other) const { return syntax == other; }

  /// Whether only the schema tells the string `1` from the number.
  [[nodiscard]] bool hides_types() const {
    return is(ArgumentSyntax::elements) && (*this)[MarkerName::before_string].symbols.empty();
  }

  /// How many bytes of the closing tag a text ends with, if it ended with `matched` before `byte`.
  [[nodiscard]] std::size_t match_closing_tag(std::size_t matched, char byte) const {
    const std::string_view tag = closing_tag;
    for (std::size_t kept = matched + 1; kept-- > 0;) {
      if (tag[kept] == byte && tag.substr(0, matched).ends_with(tag.substr(0, kept)))
        return kept + 1;
    }
    return 0;
  }

  ArgumentSyntax syntax;
  bool python_words;
  std::string closing_tag;             ///< The bytes that no string may hold. Python has none.
  std::string key_ends;                ///< The characters that end a bare key.
  std::vector<SpecialToken> specials;  ///< Those whose names the markers hold.

 private:
  std::array<FixedText, 4> texts_;
};

}  // namespace tokendraw::detail::arguments
