#pragma once

// Splits text, as people type it and programs save it, into lines of cells.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/number.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/text/utf8.hpp"

namespace lab {

namespace td = tokendraw;

template <td::detail::MessagePart... Parts>
td::Error fault(const Parts&... parts) {
  return td::detail::make_error(td::ErrorCode::bad_input, parts...);
}

struct Cell {
  std::string text;
  std::optional<float> number;
  char opener = ' ';  ///< The separator before it; a space if there is only whitespace.
  bool quoted = false;
  bool after_gap = false;  ///< An empty cell stands before it, as in "1,,2".
};

struct Line {
  std::size_t place = 0;  ///< From 1.
  std::vector<Cell> cells;
};

inline void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = result.append(text, done);
}

/// UTF-8 without a byte-order mark. Windows' shells and editors may write UTF-16.
inline std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  const bool big_endian = bytes.starts_with("\xFE\xFF");
  if (!big_endian && !bytes.starts_with("\xFF\xFE")) return std::string{bytes};
  const auto unit = [&](std::size_t at) {
    return static_cast<char32_t>(static_cast<unsigned char>(bytes[at + (big_endian ? 0 : 1)])
                                     << 8U |
                                 static_cast<unsigned char>(bytes[at + (big_endian ? 1 : 0)]));
  };
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >> 10U == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10U == 0x37)
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at += 2) & 0x3FFU);
    td::detail::append_utf8(text, code >> 11U == 0x1B ? U'\uFFFD' : code);
  }
  return text;
}

/// A number too large for a float becomes an infinity, which the sampler reports or masks.
inline std::optional<float> number_in(std::string text) {
  replace_all(text, "\u2212", "-");
  replace_all(text, "\u2013", "-");
  replace_all(text, "\u221E", "inf");
  std::replace(text.begin(), text.end(), ',', '.');
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.erase(0, 1);
  const std::optional<double> number = common::read_double(text);
  if (!number) return std::nullopt;
  const double value = *number;
  if (std::abs(value) > std::numeric_limits<float>::max())
    return value > 0 ? HUGE_VALF : -HUGE_VALF;
  return static_cast<float>(value);
}

/// Takes a quoted text off the front of `rest`, in which a doubled or escaped quote is one.
inline std::optional<std::string> take_quoted(std::string_view& rest) {
  const char quote = rest[0];
  std::string text;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if ((rest[at] == quote || rest[at] == '\\') && rest.substr(at + 1).starts_with(quote)) {
      text += rest[++at];
    } else if (rest[at] == quote) {
      rest.remove_prefix(at + 1);
      return text;
    } else {
      text += rest[at];
    }
  }
  return std::nullopt;
}

/// Whether a run of separators holds an empty cell.
inline bool has_gap(std::string_view separators) {
  constexpr std::string_view delimiters = ",;|\t";
  return std::any_of(delimiters.begin(), delimiters.end(), [&](char delimiter) {
    return separators.find(delimiter) != separators.rfind(delimiter);
  });
}

/// With `decimal_commas`, a comma between two digits belongs to the number.
inline std::vector<Cell> cells_of(std::string_view rest, bool decimal_commas) {
  constexpr std::string_view separators = " \t,;|=:[]{}";
  const auto is_digit = [&](std::size_t at) {
    return at < rest.size() && rest[at] >= '0' && rest[at] <= '9';
  };
  std::vector<Cell> cells;
  char opener = ' ';
  std::string passed;  // The separators since the last cell.
  while (!rest.empty()) {
    if (separators.find(rest[0]) != std::string_view::npos) {
      if (rest[0] != ' ' && rest[0] != '\t') opener = rest[0];
      passed += rest[0];
      rest.remove_prefix(1);
      continue;
    }
    std::optional<std::string> text =
        rest[0] == '"' || rest[0] == '\'' ? take_quoted(rest) : std::nullopt;
    const bool quoted = text.has_value();
    if (!quoted) {
      std::size_t end = rest.find_first_of(separators);
      if (decimal_commas && end < rest.size() && rest[end] == ',' && is_digit(end - 1) &&
          is_digit(end + 1)) {
        end = rest.find_first_of(separators, end + 1);
      }
      text = rest.substr(0, end);
      rest.remove_prefix(text->size());
    }
    if (!text->empty()) {
      cells.push_back({*text, number_in(*text), opener, quoted, has_gap(passed)});
      passed.clear();
    }
    opener = ' ';
  }
  return cells;
}

/// The lines that have cells. One that starts with "# " is a comment, unless a lone number
/// follows: "#" is a token too.
inline std::vector<Line> lines_of(std::string text) {
  replace_all(text, "\r\n", "\n");
  replace_all(text, "\r", "\n");
  replace_all(text, "\u00A0", " ");
  std::vector<Line> lines;
  std::string_view rest = text;
  for (std::size_t place = 1; !rest.empty(); ++place) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    std::vector<Cell> cells = cells_of(line, line.find_first_of(";\t|") != std::string_view::npos);
    const bool comment = line.starts_with("# ") && !(cells.size() == 2 && cells[1].number);
    if (!cells.empty() && !comment && !line.starts_with("sep="))
      lines.push_back({place, std::move(cells)});
  }
  return lines;
}

}  // namespace lab
