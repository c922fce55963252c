#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/chat/format.hpp"
#include "tokendraw/chat/pattern.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail::chat {

/// A `ChatFormat` whose patterns are read and checked. The default is a turn of plain text.
struct ParsedFormat {
  [[nodiscard]] bool reasons() const { return !reasoning_begin.empty(); }

  /// Whether free text goes over to calls at a marker.
  [[nodiscard]] bool opens_calls_in_text() const {
    return content_begin.empty() && text != TextBesideCalls::never;
  }

  std::string name{};
  Pattern reasoning_begin{};
  Pattern reasoning_padding{};  ///< Split off the end of `reasoning_begin`.
  Pattern reasoning_end{};
  Pattern answer_padding{};  ///< Split off the end of `reasoning_end`.
  Pattern content_begin{};
  Pattern preamble_begin{};
  Pattern preamble_end{};
  Pattern calls_begin{};
  std::vector<Pattern> call_heads{};
  ArgumentStyle arguments{};
  std::vector<Pattern> call_tails{};  ///< At least one, which may be empty.
  std::optional<Pattern> call_separator{};
  Pattern calls_end{};
  TextBesideCalls text = TextBesideCalls::before;
  std::string all_words{};  ///< To ask whether the format names a special token.
};

/// Reads a format. The first error sticks.
class FormatParser {
 public:
  static Result<ParsedFormat> parse(const ChatFormat& format) {
    FormatParser parser{format};
    parser.read_patterns();
    parser.check();
    if (parser.error_) return *parser.error_;
    return std::move(parser.parsed_);
  }

 private:
  static constexpr std::size_t max_pattern_bytes = 1024;
  static constexpr std::size_t max_runs = 16;

  explicit FormatParser(const ChatFormat& format) : format_{format} {}

  void require(bool condition, std::string_view fault) {
    if (condition || error_) return;
    error_ =
        make_error(ErrorCode::bad_parameter, "the chat format \"", format_.name, "\": ", fault);
  }

  Pattern read(std::string_view text, std::size_t names = 0) {
    require(text.size() <= max_pattern_bytes, "a pattern has more than 1,024 bytes");
    require(is_valid_utf8(text), "a pattern is not UTF-8");
    Result<Pattern> pattern = error_ ? Pattern{} : parse_pattern(text);
    if (!pattern) require(false, pattern.error().what());
    if (error_) return {};
    require(count_of(*pattern, Piece::name) == names,
            "each of call_heads needs one $name, and no other pattern may have any");
    require(count_of(*pattern, Piece::run) + count_of(*pattern, Piece::padding) <= max_runs,
            "a pattern has more than 16 slots and runs of newlines");
    // Matching would try each way to share the whitespace out.
    const auto are_both_runs = [](const Piece& one, const Piece& next) {
      return one.min < one.max && next.min < next.max;
    };
    require(std::adjacent_find(pattern->begin(), pattern->end(), are_both_runs) == pattern->end(),
            "a pattern has $_ or $digits right beside another, or beside a newline");
    parsed_.all_words += words_of(*pattern) + '\n';
    return std::move(*pattern);
  }

  void read_patterns() {
    parsed_.name = format_.name;
    parsed_.reasoning_begin = read(format_.reasoning_begin);
    parsed_.reasoning_padding = split_padding(parsed_.reasoning_begin);
    parsed_.reasoning_end = read(format_.reasoning_end);
    parsed_.answer_padding = split_padding(parsed_.reasoning_end);
    parsed_.content_begin = read(format_.content_begin);
    parsed_.preamble_begin = read(format_.preamble_begin);
    parsed_.preamble_end = read(format_.preamble_end);
    parsed_.calls_begin = read(format_.calls_begin);
    for (const std::string& head : format_.call_heads) parsed_.call_heads.push_back(read(head, 1));
    for (const std::string& tail : format_.call_tails) parsed_.call_tails.push_back(read(tail));
    if (parsed_.call_tails.empty()) parsed_.call_tails.emplace_back();
    if (format_.call_separator) parsed_.call_separator = read(*format_.call_separator);
    parsed_.calls_end = read(format_.calls_end);
    parsed_.text = format_.text;
    const ArgumentStyle& style = parsed_.arguments = format_.arguments;
    parsed_.all_words +=
        style.before_key + style.after_key + style.after_string_key + style.after_value;
    if (style.syntax == ArgumentSyntax::gemma) parsed_.all_words += "<|\"|>";
  }

  /// Free text ends at a marker, so each pattern that may follow some needs one.
  void check() {
    const auto is_marked = [](const Pattern& pattern) { return !marker_of(pattern).empty(); };
    require(format_.reasoning_begin.empty() && format_.reasoning_end.empty()
                ? true
                : is_marked(parsed_.reasoning_begin) && is_marked(parsed_.reasoning_end),
            "reasoning_begin and reasoning_end must both begin with fixed text, or both be empty");
    require(format_.preamble_begin.empty() ||
                (is_marked(parsed_.preamble_end) && !format_.content_begin.empty()),
            "preamble_begin needs content_begin, and a preamble_end that begins with fixed text");
    for (const Pattern& head : parsed_.call_heads) {
      require(!parsed_.opens_calls_in_text() || is_marked(joined(parsed_.calls_begin, head)),
              "where text may come before them, the calls must begin with fixed text");
    }
  }

  const ChatFormat& format_;
  ParsedFormat parsed_;
  std::optional<Error> error_;
};

}  // namespace tokendraw::detail::chat
