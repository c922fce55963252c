#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/grammar/regex/algebra.hpp"
#include "tokendraw/grammar/regex/unicode.hpp"
#include "tokendraw/grammar/source_reader.hpp"

namespace tokendraw::detail {

enum class RegexDialect {
  /// Matches the whole text. Reads both syntaxes; where they differ, Python's with `re.ASCII`.
  whole_text,
  /// Matches anywhere in the text, as JSON Schema's `pattern` does.
  ecmascript_search,
};

/// Reads the parts of a regex that stand for one character: escapes and classes.
class RegexCharReader {
 public:
  RegexCharReader(SourceReader& in, RegexDialect dialect)
      : in_{in}, python_{dialect == RegexDialect::whole_text} {}

  /// A character, or an escape that stands for one or for a set.
  CharSet read_single(bool in_class) {
    const std::size_t start = in_.offset();
    if (!in_.take("\\")) return only(in_.take_char());
    if (in_.sees_any("0123456789")) return only(read_octal(start, in_class));
    const char32_t letter = in_.take_char();
    switch (letter) {
      case 'd':
      case 's':
      case 'w': return shorthand(letter);
      case 'D':
      case 'S':
      case 'W': return shorthand(letter + 32).complement();
      case 'p': return read_property(start);
      case 'P': return read_property(start).complement();
      default: return only(read_char_escape(start, letter));
    }
  }

  /// The members of a class, after its `[` and any `^`.
  CharSet read_class() {
    CharSet set;
    // Python takes a first `]` as a member, where ECMAScript ends the class.
    bool bracket_is_member = python_ && in_.rest().find(']', 1) != std::string_view::npos;
    for (; bracket_is_member || !in_.take("]"); bracket_is_member = false) {
      if (in_.at_end()) {
        in_.expected("']'");
        break;
      }
      refuse_posix_class();
      const std::size_t start = in_.offset();
      const CharSet first = read_single(true);
      set.add(first);
      if (!lone_member(first) || in_.rest().starts_with("-]") || !in_.take("-")) continue;
      const CharSet last = read_single(true);
      set.add(last);
      if (!lone_member(last)) {
        set.add('-', '-');
      } else if (*lone_member(first) > *lone_member(last)) {
        in_.fail_at(start, ErrorCode::syntax, "expected a range in ascending order");
      } else {
        set.add(*lone_member(first), *lone_member(last));
      }
    }
    return set;
  }

  void refuse(std::size_t start, std::string_view what) {
    in_.fail_at(start, ErrorCode::unsupported, what, " cannot be enforced");
  }

 private:
  static CharSet only(char32_t code) { return {{code, code}}; }

  static std::optional<char32_t> lone_member(const CharSet& set) {
    if (set.ranges().size() != 1 || set.ranges()[0].low != set.ranges()[0].high) return {};
    return set.ranges()[0].low;
  }

  static bool is_letter(char32_t code) { return (code | 0x20U) >= 'a' && (code | 0x20U) <= 'z'; }

  [[nodiscard]] CharSet shorthand(char32_t letter) const {
    if (letter == 'd') return {{'0', '9'}};
    if (letter == 'w') return word_chars();
    return python_ ? CharSet{{'\t', '\r'}, {' ', ' '}} : unicode_spaces();
  }

  void refuse_posix_class() {
    const std::size_t start = in_.offset();
    if (python_ && in_.take("[:") && in_.take_while("abcdefghilmnoprstuwx").size() >= 4 &&
        in_.take(":]")) {
      refuse(start, "a POSIX class such as [:alpha:]");
    }
    in_.seek(start);
  }

  char32_t read_octal(std::size_t start, bool in_class) {
    const std::string_view digits = in_.rest().substr(0, 3);
    const bool three = digits.size() == 3 && digits.find_first_not_of("01234567") > 2;
    if (!in_class && digits[0] != '0' && !three) refuse(start, "a back-reference");
    const char32_t code = in_.take_digits(8, 1, 3);
    if (code > 0xFF) in_.fail_at(start, ErrorCode::syntax, "expected an octal escape up to \\377");
    return code;
  }

  char32_t read_unicode_escape() {
    if (in_.take("{")) {
      const char32_t code = in_.take_code_point(1, 8);
      in_.expect("}");
      return code;
    }
    const char32_t code = in_.take_code_point(4, 4);
    const std::size_t end = in_.offset();
    if (code >= first_surrogate && code < first_low_surrogate && in_.take("\\u")) {
      const char32_t low = in_.take_digits(16, 0, 4);
      if (low >= first_low_surrogate && low <= last_surrogate) return join_surrogates(code, low);
    }
    in_.seek(end);
    return code;
  }

  char32_t read_char_escape(std::size_t start, char32_t letter) {
    switch (letter) {
      case 'a': return '\a';
      case 'b': return '\b';
      case 'f': return '\f';
      case 'n': return '\n';
      case 'r': return '\r';
      case 't': return '\t';
      case 'v': return '\v';
      case 'x': return in_.take_code_point(2, 2);
      case 'u': return read_unicode_escape();
      case 'U': return in_.take_code_point(8, 8);
      case 'c':
        if (const char32_t control = in_.take_char(); is_letter(control)) return control % 32;
        break;
      case 'k': refuse(start, "a back-reference"); break;
      case 'N': refuse(start, "a character given by its name"); break;
      default: break;
    }
    if (is_letter(letter)) {
      in_.fail_at(start, ErrorCode::syntax, "expected a known escape, found '\\",
                  static_cast<char>(letter), "'");
    }
    return letter;
  }

  CharSet read_property(std::size_t start) {
    std::string_view name = in_.rest().substr(0, 1);
    if (in_.take("{")) {
      name = in_.take_until("}");
      in_.expect("}");
    } else if (!is_letter(in_.take_char())) {
      in_.fail_at(start, ErrorCode::syntax, "expected a property such as \\p{L}");
    }
    const std::optional<CharSet> set = unicode_property(name);
    if (!set) refuse(start, concat("the unknown Unicode property '", name, "'"));
    return set.value_or(CharSet{});
  }

  SourceReader& in_;
  bool python_;
};

}  // namespace tokendraw::detail
