#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/source_reader.hpp"
#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/grammar/regex/algebra.hpp"
#include "tokendraw/grammar/regex/unicode.hpp"

namespace tokendraw::detail {

enum class RegexDialect {
  /// Matches the whole text. Reads both syntaxes; where they differ, Python's with `re.ASCII`.
  whole_text,
  /// Matches anywhere in the text, as JSON Schema's `pattern` does.
  ecmascript_search,
  /// As `whole_text`, but for Lark: `\d`, `\s` and `\w` are Unicode's, and POSIX classes are read.
  rust,
};

/// Which letters match their twins of the other case.
enum class CaseFolding { none, ascii, unicode };

/// Reads the parts of a regex that stand for one character: escapes and classes.
class RegexCharReader {
 public:
  /// Unicode's tables are slow to read, so the meters of `terms` are charged for them.
  RegexCharReader(SourceReader& in, Terms& terms, RegexDialect dialect)
      : in_{in},
        terms_{terms},
        python_{dialect != RegexDialect::ecmascript_search},
        rust_{dialect == RegexDialect::rust} {}

  /// A character, or an escape that stands for one or for a set.
  CharSet read_single(CaseFolding folding) {
    ClassMembers members;
    read_member(members, false);
    return unite(std::move(members), folding);
  }

  /// The members of a class, after its `[` and any `^`.
  CharSet read_class(CaseFolding folding) {
    ClassMembers members;
    // Python takes a first `]` as a member, where ECMAScript ends the class.
    bool bracket_is_member = python_ && in_.rest().find(']', 1) != std::string_view::npos;
    for (; !in_.at_end() && (bracket_is_member || !in_.sees_any("]")); bracket_is_member = false) {
      if (rust_ && read_rust_class_form(members)) continue;
      refuse_posix_class();
      const std::size_t start = in_.offset();
      const std::optional<char32_t> first = read_member(members, true);
      if (!first || in_.rest().starts_with("-]") || !in_.take("-")) continue;
      const std::optional<char32_t> last = read_member(members, true);
      if (!last) {
        members.listed.push_back({'-', '-'});
      } else if (*first > *last) {
        in_.fail_at(start, ErrorCode::syntax, "expected a range in ascending order");
      } else {
        members.listed.push_back({*first, *last});
      }
    }
    in_.expect("]");
    return unite(std::move(members), folding);
  }

  void refuse(std::size_t start, std::string_view what) {
    in_.fail_at(start, ErrorCode::unsupported, what, " cannot be enforced");
  }

 private:
  struct ClassMembers {
    std::vector<CharRange> listed;
    CharSet properties;
    /// Never folded: `\W` holds the Kelvin sign, but must not come to hold `k`.
    CharSet shorthands;
  };

  /// Adds the next member, and gives it if it is one character.
  std::optional<char32_t> read_member(ClassMembers& members, bool in_class) {
    const std::size_t start = in_.offset();
    const bool is_escape = in_.take("\\");
    if (is_escape && in_.sees_any("dswDSWpP")) {
      const char32_t letter = in_.take_char();
      const char32_t lower = letter | 0x20U;
      const CharSet set = lower == 'p' ? read_property(start) : shorthand(lower);
      CharSet& into = lower == 'p' ? members.properties : members.shorthands;
      into.add(letter == lower ? set : set.complement());
      return std::nullopt;
    }
    const char32_t code = is_escape ? read_char_escape(start, in_class) : in_.take_char();
    members.listed.push_back({code, code});
    return code;
  }

  CharSet unite(ClassMembers members, CaseFolding folding) {
    for (const CharRange range : members.properties.ranges()) members.listed.push_back(range);
    CharSet set = CharSet::of(std::move(members.listed));
    if (folding == CaseFolding::ascii) set = with_ascii_cases(std::move(set));
    if (folding == CaseFolding::unicode) {
      terms_.spend(2000);
      set = with_unicode_cases(std::move(set));
    }
    set.add(members.shorthands);
    return set;
  }

  static bool is_letter(char32_t code) { return (code | 0x20U) >= 'a' && (code | 0x20U) <= 'z'; }

  [[nodiscard]] CharSet shorthand(char32_t letter) const {
    if (rust_) return unicode_shorthand(letter);
    if (letter == 'd') return {{'0', '9'}};
    if (letter == 'w') return word_chars();
    return python_ ? CharSet{{'\t', '\r'}, {' ', ' '}} : unicode_spaces();
  }

  [[nodiscard]] CharSet unicode_shorthand(char32_t letter) const {
    CharSet set = *unicode_property(letter == 's' ? "White_Space" : "Nd");
    if (letter == 'w') {
      for (const char* name : {"Alphabetic", "M", "Pc"}) set.add(*unicode_property(name));
      set.add(0x200C, 0x200D);
    }
    terms_.spend(4 * set.ranges().size());
    in_.check_work(terms_.exhausted());
    return set;
  }

  /// Reads a POSIX class, if one comes. Other classes inside a class and set operations are
  /// refused.
  bool read_rust_class_form(ClassMembers& members) {
    using Named = std::pair<std::string_view, std::string_view>;  // the ends of its ranges
    const std::size_t start = in_.offset();
    for (const auto& [name, ends] : {Named{"alnum", "09AZaz"},
                                     {"alpha", "AZaz"},
                                     {"blank", "\t\t  "},
                                     {"digit", "09"},
                                     {"graph", "!~"},
                                     {"lower", "az"},
                                     {"print", " ~"},
                                     {"punct", "!/:@[`{~"},
                                     {"space", "\t\r  "},
                                     {"upper", "AZ"},
                                     {"word", "09AZ__az"},
                                     {"xdigit", "09AFaf"}}) {
      if (!in_.take(concat("[:", name, ":]"))) continue;
      for (std::size_t at = 0; at < ends.size(); at += 2)
        members.listed.push_back(
            {static_cast<char32_t>(ends[at]), static_cast<char32_t>(ends[at + 1])});
      return true;
    }
    if (in_.take("[") || in_.take("&&") || in_.take("~~"))
      refuse(start, "a class inside a class, or an operation on classes,");
    return false;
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
    const bool is_octal = digits.size() == 3 && digits.find_first_not_of("01234567") > 2;
    if (!in_class && digits[0] != '0' && !is_octal) refuse(start, "a back-reference");
    const char32_t code = in_.take_digits(8, 1, 3);
    if (code > 0xFF) in_.fail_at(start, ErrorCode::syntax, "expected an octal escape up to \\377");
    return code;
  }

  /// After `\u`. Two escapes that make a surrogate pair are one character.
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

  char32_t read_char_escape(std::size_t start, bool in_class) {
    if (in_.sees_any("0123456789")) return read_octal(start, in_class);
    const char32_t letter = in_.take_char();
    switch (letter) {
      case 'a': return '\a';
      case 'b': return '\b';
      case 'f': return '\f';
      case 'n': return '\n';
      case 'r': return '\r';
      case 't': return '\t';
      case 'v': return '\v';
      case 'x':
        return rust_ && in_.sees_any("{") ? read_unicode_escape() : in_.take_code_point(2, 2);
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
    terms_.spend(set ? 4 * set->ranges().size() : 0);
    in_.check_work(terms_.exhausted());
    return set.value_or(CharSet{});
  }

  SourceReader& in_;
  Terms& terms_;
  bool python_;  // else ECMAScript
  bool rust_;    // a kind of Python
};

}  // namespace tokendraw::detail
