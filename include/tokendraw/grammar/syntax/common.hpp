#pragma once

// What the readers of GBNF, EBNF and Lark read alike.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/base/source_reader.hpp"
#include "tokendraw/grammar/base/token_symbol.hpp"
#include "tokendraw/grammar/index/char_set.hpp"

namespace tokendraw::detail {

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Whether what opened at `start` is over: at its closer, or else with an error at the line's end.
inline bool take_closer_in_line(SourceReader& in, std::size_t start, std::string_view closer) {
  if (!in.at_end() && !in.sees_any("\r\n")) return in.take(closer);
  in.fail_at(start, ErrorCode::syntax, "expected '", closer, "' to close this within its line");
  return true;
}

/// A string in double quotes, on one line. `read_char` reads a character or an escape.
template <std::invocable ReadChar>
std::string read_quoted_string(SourceReader& in, ReadChar read_char) {
  const std::size_t start = in.offset();
  in.expect("\"");
  std::string text;
  while (!take_closer_in_line(in, start, "\"")) {
    const std::size_t at = in.offset();
    const char32_t code = read_char();
    if (is_surrogate(code)) {
      in.fail_at(at, ErrorCode::syntax, "expected a character, found a surrogate; write \\U");
    } else {
      append_utf8(text, code);
    }
  }
  return text;
}

/// A member of a class: a character, or a range such as `a-z`.
template <std::invocable ReadChar>
CharRange read_char_range(SourceReader& in, ReadChar read_char) {
  const std::size_t start = in.offset();
  const char32_t low = read_char();
  const bool is_range = !in.rest().starts_with("-]") && in.take("-");
  const char32_t high = is_range ? read_char() : low;
  if (low > high) in.fail_at(start, ErrorCode::syntax, "expected a range in ascending order");
  return {low, (std::max)(low, high)};
}

/// An id that is too large becomes one that no vocabulary has.
inline Token read_token_id(SourceReader& in) {
  return static_cast<Token>((std::min)(in.take_digits(10, 1, 20), 0x7FFFFFFFU));
}

/// `3,10-20]`: ids and ranges of ids, up to the closing bracket.
inline std::vector<TokenRange> read_token_ranges(SourceReader& in) {
  const auto read_id = [&in] {
    in.take_while(" \t");
    const Token id = read_token_id(in);
    in.take_while(" \t");
    return id;
  };
  std::vector<TokenRange> ranges;
  do {
    const std::size_t start = in.offset();
    const Token first = read_id();
    ranges.push_back({first, in.take("-") ? read_id() : first});
    if (ranges.back().last < first)
      in.fail_at(start, ErrorCode::syntax, "expected a range in ascending order");
  } while (in.take(","));
  in.expect("]");
  return ranges;
}

}  // namespace tokendraw::detail
