#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/limits.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail {

/// A cursor over the source of a regex or of GBNF. The first error sticks, with its line and
/// column, and puts the cursor at the end, so that a parser's loops run out by themselves.
class SourceReader {
 public:
  SourceReader(std::string_view format, std::string_view text) : format_{format}, text_{text} {
    if (std::ssize(text) > GrammarLimits::max_source_bytes) {
      fail_at(0, ErrorCode::limit_exceeded, "the source has ", text.size(), " bytes; the limit is ",
              GrammarLimits::max_source_bytes);
    } else if (const std::size_t valid = valid_utf8_prefix(text); valid < text.size()) {
      fail_at(valid, ErrorCode::syntax, "expected UTF-8");
    }
  }

  [[nodiscard]] const std::optional<Error>& error() const { return error_; }
  [[nodiscard]] bool at_end() const { return error_ || at_ == text_.size(); }
  [[nodiscard]] std::size_t offset() const { return at_; }
  [[nodiscard]] std::string_view rest() const { return text_.substr(error_ ? text_.size() : at_); }
  void seek(std::size_t offset) { at_ = offset; }

  /// Whether the next byte is one of `bytes`.
  [[nodiscard]] bool sees_any(std::string_view bytes) const {
    return !at_end() && bytes.find(text_[at_]) != std::string_view::npos;
  }

  /// Moves past `word` if it comes next.
  bool take(std::string_view word) {
    if (!rest().starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) expected(concat("'", word, "'"));
  }

  char32_t take_char() {
    if (at_end()) {
      expected("a character");
      return 0;
    }
    const Utf8Char next = read_utf8(rest());
    at_ += static_cast<std::size_t>(next.size);
    return next.low;
  }

  std::string_view take_while(std::string_view bytes) {
    return take_bytes(rest().find_first_not_of(bytes));
  }

  std::string_view take_until(std::string_view bytes) {
    return take_bytes(rest().find_first_of(bytes));
  }

  /// From `least` to `most` digits in a base up to 16. Sticks at the top if it is too large.
  std::uint32_t take_digits(unsigned base, int least, int most) {
    std::uint64_t number = 0;
    int count = 0;
    for (; count < most && !at_end() && digit_value(text_[at_]) < base; ++count) {
      number = std::min<std::uint64_t>(number * base + digit_value(text_[at_++]), 0xFFFFFFFF);
    }
    if (count < least) expected(base == 16 ? "a hexadecimal digit" : "a digit");
    return static_cast<std::uint32_t>(number);
  }

  /// The code point that so many hexadecimal digits give.
  char32_t take_code_point(int least, int most) {
    const std::size_t start = at_;
    const char32_t code = take_digits(16, least, most);
    if (code > max_code_point) fail_at(start, ErrorCode::syntax, "expected at most U+10FFFF");
    return (std::min)(code, max_code_point);
  }

  /// A number of `{m,n}`, if one comes next.
  std::optional<std::uint32_t> take_count() {
    if (!sees_any("0123456789")) return std::nullopt;
    const std::size_t start = at_;
    const std::uint32_t count = take_digits(10, 1, 1 << 30);
    if (count <= GrammarLimits::max_repeat) return count;
    fail_at(start, ErrorCode::limit_exceeded, "a repeat count is past the limit of ",
            GrammarLimits::max_repeat);
    return 0;
  }

  void check_nesting(Count depth) {
    if (depth <= GrammarLimits::max_nesting) return;
    fail_at(at_, ErrorCode::limit_exceeded, "nesting is past the limit of ",
            GrammarLimits::max_nesting);
  }

  void check_work(bool exhausted) {
    if (exhausted) fail_at(at_, ErrorCode::limit_exceeded, "the work limit is reached");
  }

  /// Fails with "expected `what`, found" and whatever comes next.
  void expected(std::string_view what) {
    if (error_) return;
    std::string found = "the end";
    if (sees_any("\r\n")) {
      found = "the end of the line";
    } else if (!at_end() && static_cast<std::uint8_t>(text_[at_]) < ' ') {
      found = concat("the control character ", int{text_[at_]});
    } else if (!at_end()) {
      found = concat("'", rest().substr(0, static_cast<std::size_t>(read_utf8(rest()).size)), "'");
    }
    fail_at(at_, ErrorCode::syntax, "expected ", what, ", found ", found);
  }

  template <MessagePart... Parts>
  void fail_at(std::size_t offset, ErrorCode code, const Parts&... parts) {
    if (!error_) record(offset, code, concat(parts...));
  }

 private:
  static unsigned digit_value(char digit) {
    if (digit >= '0' && digit <= '9') return static_cast<unsigned>(digit - '0');
    const int lower = digit | 0x20;
    return lower >= 'a' && lower <= 'f' ? static_cast<unsigned>(lower - 'a' + 10) : 16;
  }

  std::string_view take_bytes(std::size_t count) {
    const std::string_view taken = rest().substr(0, count);
    at_ += taken.size();
    return taken;
  }

  void record(std::size_t offset, ErrorCode code, std::string_view message) {
    Count line = 1;
    Count column = 1;
    for (std::size_t at = 0; at < offset; ++at) {
      const bool lone_return = text_[at] == '\r' && text_.substr(at + 1, 1) != "\n";
      if (text_[at] == '\n' || lone_return) {
        ++line;
        column = 1;
      } else if (!is_continuation(static_cast<std::uint8_t>(text_[at]))) {
        ++column;
      }
    }
    error_ = make_error(code, format_, ", line ", line, ", column ", column, ": ", message);
  }

  std::string_view format_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::optional<Error> error_;
};

}  // namespace tokendraw::detail
