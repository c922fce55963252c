#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail::schema {

/// Decodes the inside of a JSON string, one byte at a time. A surrogate must be half of a pair. In
/// the middle of a character it tells what that may still become, so a byte is refused at once if
/// no allowed character begins so: after `\u00e` only U+00E0 to U+00EF are left.
class StringDecoder {
 public:
  enum Outcome : std::uint8_t { invalid, partial, whole, closed };

  [[nodiscard]] bool is_between_chars() const { return size_ == 0; }
  [[nodiscard]] bool is_after_backslash() const { return escaped_ && size_ == 1; }

  /// Whether the character being read, or just read, is written as an escape.
  [[nodiscard]] bool is_escaped() const { return escaped_; }

  /// After `whole`.
  [[nodiscard]] char32_t code() const { return bits_; }

  Outcome step(std::uint8_t byte) {
    if (size_ > 0) return escaped_ ? step_escape(byte) : step_utf8(byte);
    escaped_ = byte == '\\';
    bits_ = escaped_ ? 0 : byte;
    if (byte < 0x20) return invalid;
    if (byte == '"') return closed;
    if (byte < 0x80 && !escaped_) return whole;
    size_ = 1;
    return escaped_ || utf8_size_from_lead(byte) > 0 ? partial : invalid;
  }

  /// After `partial`: what the character may become. A range with `low > high` is empty.
  [[nodiscard]] std::array<CharRange, 2> outlook() const {
    if (!escaped_) {
      const Utf8Char so_far = utf8();
      return {CharRange{so_far.low, so_far.high}, none};
    }
    if (size_ <= 2) return {CharRange{0, max_code_point}, none};
    if (size_ >= first_escape_size) {
      // The second `\u` brings no digits.
      const unsigned digits = (std::max)(size_ - 4U, 4U);
      const CharRange both = completions(8 - digits);
      const char32_t first = both.low >> 16U;
      return {pairs({first, first}, {both.low & 0xFFFFU, both.high & 0xFFFFU}), none};
    }
    const CharRange first = completions(first_escape_size - size_);
    CharRange alone = first;
    if (first.low <= last_surrogate)
      alone.high = std::min<char32_t>(first.high, first_surrogate - 1);
    return {alone, pairs(first, {first_low_surrogate, last_surrogate})};
  }

 private:
  static constexpr CharRange none{1, 0};
  static constexpr unsigned first_escape_size = 6;  // of \uXXXX

  /// The values of the digits so far and `missing` more.
  [[nodiscard]] CharRange completions(unsigned missing) const {
    const char32_t low = bits_ << (4 * missing);
    return {low, low | ((1U << (4 * missing)) - 1)};
  }

  /// The characters whose two surrogates lie in these ranges.
  static CharRange pairs(CharRange first, CharRange second) {
    first = {(std::max)(first.low, first_surrogate),
             std::min<char32_t>(first.high, first_low_surrogate - 1)};
    second = {(std::max)(second.low, first_low_surrogate), (std::min)(second.high, last_surrogate)};
    if (first.low > first.high || second.low > second.high) return none;
    return {join_surrogates(first.low, second.low), join_surrogates(first.high, second.high)};
  }

  [[nodiscard]] Utf8Char utf8() const {
    std::array<char, 4> bytes{};
    for (unsigned at = 0; at < size_; ++at) bytes[at] = static_cast<char>(bits_ >> (8 * at));
    return read_utf8({bytes.data(), size_});
  }

  Outcome finish(char32_t code) {
    bits_ = code;
    size_ = 0;
    return whole;
  }

  Outcome step_utf8(std::uint8_t byte) {
    if (!is_continuation(byte)) return invalid;
    bits_ |= char32_t{byte} << (8U * size_++);
    const Utf8Char so_far = utf8();
    if (so_far.kind == Utf8Char::whole) return finish(so_far.low);
    return so_far.kind == Utf8Char::unfinished ? partial : invalid;
  }

  /// The longest escape is the twelve bytes of a surrogate pair.
  Outcome step_escape(std::uint8_t byte) {
    const unsigned at = size_++;
    if (at == 1 && byte != 'u') {
      const std::size_t which = std::string_view{"\"\\/bfnrt"}.find(static_cast<char>(byte));
      if (which == std::string_view::npos) return invalid;
      return finish(std::u32string_view{U"\"\\/\b\f\n\r\t"}[which]);
    }
    if (at == first_escape_size) return byte == '\\' ? partial : invalid;
    if (at % first_escape_size == 1) return byte == 'u' ? partial : invalid;
    const unsigned letter = (byte | 0x20U) - 'a';
    if ((byte < '0' || byte > '9') && letter > 5) return invalid;
    bits_ = bits_ << 4U | (byte <= '9' ? byte - unsigned{'0'} : letter + 10);
    if (at == 5 && !is_surrogate(bits_)) return finish(bits_);
    const auto [first, second] = outlook();
    if (first.low > first.high && second.low > second.high) return invalid;
    return at == 11 ? finish(first.low) : partial;
  }

  char32_t bits_ = 0;      // UTF-8 bytes, the first lowest; or hexadecimal digits; or the character
  std::uint8_t size_ = 0;  // bytes of the unfinished character
  bool escaped_ = false;
};

}  // namespace tokendraw::detail::schema
