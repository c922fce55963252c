#pragma once

// What the readers of GBNF, EBNF and Lark read alike.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/base/source_reader.hpp"
#include "tokendraw/grammar/base/token_symbol.hpp"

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

/// Adds a character of a string that was read at `offset`.
inline void append_char(SourceReader& in, std::size_t offset, char32_t code, std::string& text) {
  if (!is_surrogate(code)) return append_utf8(text, code);
  in.fail_at(offset, ErrorCode::syntax, "expected a character, found a surrogate; write \\U");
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
