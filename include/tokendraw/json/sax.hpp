#pragma once

// How a text reaches nlohmann's parser. Only its public interface is used, so an engine may include
// its own copy of json.hpp before ours or after.

#include <cstddef>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string_view>

namespace tokendraw::detail {

/// A text as the parser is shown it, with the same syntax and the same strings.
///
/// A run of digits is cut to two: the parser refuses a number past a double's range, such as 1e999,
/// and we take numbers from the text anyway. A run of white space is cut to one space: for an error
/// the parser would spell out each of a million line breaks.
class SaxText {
 public:
  explicit SaxText(std::string_view text) : text_{text} {}

  /// The text before the byte that the parser read last, or all of it once the parser met its end.
  [[nodiscard]] std::string_view before_last_read() const { return text_.substr(0, last_read_); }

  bool meets_end() {
    last_read_ = next_;
    return next_ == text_.size();
  }

  char read() {
    last_read_ = next_;
    const char byte = text_[next_];
    // The parser would take NUL for the end. Like it, U+0001 is legal nowhere.
    if (byte == '\0') return 1;
    return !in_string_ && is_space(byte) ? ' ' : byte;
  }

  void advance() {
    const char byte = text_[next_++];
    if (in_string_) {
      in_string_ = escaped_ || byte != '"';
      escaped_ = !escaped_ && byte == '\\';
    } else if (byte == '"') {
      in_string_ = true;
    } else if (is_space(byte)) {
      while (next_ < text_.size() && is_space(text_[next_])) ++next_;
    } else if (is_digit(byte) && next_ >= 2 && is_digit(text_[next_ - 2])) {
      while (next_ < text_.size() && is_digit(text_[next_])) ++next_;
    }
  }

 private:
  static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
  static bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
  }

  std::string_view text_;
  std::size_t next_ = 0;
  std::size_t last_read_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

/// Sends the parser's events to `handler`, which has the members of `nlohmann::json_sax`.
///
/// `sax_parse` chooses at run time between JSON and five binary formats. This function is static so
/// that its iterator, and with it that instance of `sax_parse`, is private to the source. The
/// compiler then knows the one call, and leaves out the other readers: 50 kB of code.
template <class Handler>
static void parse_sax(SaxText& text, Handler& handler) {
  /// The one without a text is the end.
  struct SaxIterator {
    using iterator_category [[maybe_unused]] = std::input_iterator_tag;
    using value_type [[maybe_unused]] = char;
    using difference_type [[maybe_unused]] = std::ptrdiff_t;
    using pointer [[maybe_unused]] = const char*;
    using reference [[maybe_unused]] = char;

    char operator*() const { return source->read(); }
    SaxIterator& operator++() {
      source->advance();
      return *this;
    }
    bool operator==(const SaxIterator& other) const { return at_end() == other.at_end(); }
    [[nodiscard]] bool at_end() const { return source == nullptr || source->meets_end(); }

    SaxText* source = nullptr;
  };
  nlohmann::json::sax_parse(SaxIterator{&text}, SaxIterator{}, &handler);
}

}  // namespace tokendraw::detail
