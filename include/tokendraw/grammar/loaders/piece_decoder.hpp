#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/json/value.hpp"
#include "tokendraw/text/utf8.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

/// The text of a member that is a string, else "".
inline std::string_view text_member(const Json& object, std::string_view key) {
  const Json* member = object.is_object() ? object.find(key) : nullptr;
  return member != nullptr && member->is_string() ? std::string_view{member->text()} : "";
}

/// Turns a piece, as `tokenizer.json` spells it, into its bytes in the middle of a text.
class PieceDecoder {
 public:
  /// Adds a step of the file's `decoder`. Without one, its `pre_tokenizer` tells the same.
  Status add(const Json& step, bool is_decoder) {
    const std::string_view type = text_member(step, "type");
    if (type == "Sequence") {
      const Json* steps = step.find(is_decoder ? "decoders" : "pretokenizers");
      if (steps == nullptr || !steps->is_array()) return refuse("a Sequence without its list");
      for (const Json& inner : steps->items()) {
        if (Status status = add(inner, is_decoder); !status) return status;
      }
    } else if (type == "ByteLevel") {
      // Decoding undoes a pre_tokenizer's steps from the last.
      if (!is_decoder && !replacements_.empty()) return refuse_joined();
      byte_level_ = fused_ = true;
    } else if (type == "Metaspace") {
      const Json* older_flag = step.find("add_prefix_space");
      drops_first_space = text_member(step, "prepend_scheme") != "never" &&
                          (older_flag == nullptr || !older_flag->is_false());
      return add_replacement(text_member(step, "replacement"), " ", is_decoder);
    } else if (type == "Replace") {
      const Json* pattern = step.find("pattern");
      const Json* content = step.find("content");
      if (content == nullptr || !content->is_string()) return refuse("a Replace without content");
      return add_replacement(pattern != nullptr ? text_member(*pattern, "String") : "",
                             content->text(), is_decoder);
    } else if (type == "ByteFallback") {
      byte_fallback = true;
    } else if (type == "Fuse") {
      fused_ = true;
    } else if (type == "Strip" && fused_ && is_decoder) {
      // After Fuse, Strip touches only the ends of the whole text.
      const Json* start = step.find("start");
      if (text_member(step, "content") == " " && start != nullptr && start->to_int64() > 0)
        drops_first_space = true;
    } else if (is_decoder) {
      return refuse(concat("the decoder '", type, "'"));
    }
    return {};
  }

  /// Whether any step says how a space is spelled.
  [[nodiscard]] bool spells_spaces() const { return byte_level_ || !replacements_.empty(); }

  /// Nothing if they are past the limit on a token.
  [[nodiscard]] std::optional<std::string> bytes(std::string piece) const {
    if (const std::optional<char> byte = fallback_byte(piece)) return std::string{*byte};
    for (const auto& [from, to] : replacements_) {
      std::optional<std::string> replaced = replace_all(piece, from, to);
      if (!replaced) return std::nullopt;
      piece = std::move(*replaced);
    }
    if (byte_level_) piece = from_byte_level(piece).value_or(piece);
    if (std::ssize(piece) > Vocabulary::max_token_bytes) return std::nullopt;
    return piece;
  }

  bool byte_fallback = false;      ///< A piece such as `<0x0A>` stands for that byte.
  bool drops_first_space = false;  ///< As `Vocabulary::drops_first_space`.

 private:
  static constexpr std::size_t max_replacements = 16;

  static Error refuse(std::string_view what) {
    return make_error(ErrorCode::unsupported, "tokenizer.json: ", what,
                      " does not give each token fixed bytes");
  }

  static Error refuse_joined() { return refuse("replacing in text whose tokens are joined"); }

  /// Nothing if the piece grows past both its own size and the limit on a token.
  static std::optional<std::string> replace_all(std::string_view piece, std::string_view from,
                                                std::string_view to) {
    const std::size_t most = std::max<std::size_t>(piece.size(), Vocabulary::max_token_bytes);
    std::string result;
    for (std::size_t at = 0; (at = piece.find(from)) != std::string_view::npos;) {
      if (result.append(piece.substr(0, at)).append(to).size() > most) return std::nullopt;
      piece.remove_prefix(at + from.size());
    }
    return result.append(piece);
  }

  Status add_replacement(std::string_view from, std::string_view to, bool is_decoder) {
    if (from.empty()) return refuse("replacing anything but a plain string");
    // One character lies within one token, unless the tokens are bytes.
    const bool may_straddle = byte_level_ || std::cmp_less(read_utf8(from).size, from.size());
    if (is_decoder && fused_ && may_straddle) return refuse_joined();
    if (replacements_.size() == max_replacements) {
      return make_error(ErrorCode::limit_exceeded, "tokenizer.json: the decoder has over ",
                        max_replacements, " replacements");
    }
    replacements_.emplace_back(from, to);
    return {};
  }

  [[nodiscard]] std::optional<char> fallback_byte(std::string_view piece) const {
    if (!byte_fallback || piece.size() != 6 || !piece.starts_with("<0x") || piece[5] != '>')
      return {};
    std::uint8_t byte = 0;
    if (std::from_chars(&piece[3], &piece[5], byte, 16).ptr != &piece[5]) return std::nullopt;
    return static_cast<char>(byte);
  }

  /// GPT-2 writes a visible Latin-1 byte as itself, and the 68 others in order from U+0100.
  static char32_t byte_written_as(char32_t code) {
    if (code < 0x100) return code;
    if (code <= 0x120) return code - 0x100;         // control characters and the space
    if (code <= 0x142) return code - 0x121 + 0x7F;  // from delete to the no-break space
    return 0xAD;                                    // the soft hyphen
  }

  /// Nothing if the piece has a character that stands for no byte.
  static std::optional<std::string> from_byte_level(std::string_view piece) {
    std::string bytes;
    while (!piece.empty()) {
      const Utf8Char next = read_utf8(piece);
      piece.remove_prefix(static_cast<std::size_t>(next.size));
      const char32_t code = next.low;
      const bool is_invisible = code <= ' ' || (code >= 0x7F && code <= 0xA0) || code == 0xAD;
      if (is_invisible || code > 0x143) return {};
      bytes += static_cast<char>(byte_written_as(code));
    }
    return bytes;
  }

  std::vector<std::pair<std::string, std::string>> replacements_;
  bool byte_level_ = false;
  bool fused_ = false;  // later steps of the decoder see the whole text, not one token
};

}  // namespace tokendraw::detail
