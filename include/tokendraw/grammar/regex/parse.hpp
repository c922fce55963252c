#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/grammar/base/source_reader.hpp"
#include "tokendraw/grammar/regex/char_reader.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"

namespace tokendraw::detail {

/// Reads a regex into terms, by recursive descent: choices, of sequences, of repeated atoms.
///
/// Only the set of texts matters, so groups capture nothing and a lazy repeat is a greedy one.
/// `^`, `$` and `\b` become look-aheads and look-behinds of one character. What no automaton can
/// enforce, such as a back-reference, is refused as `unsupported`.
class RegexParser {
 public:
  RegexParser(Regexes& regexes, std::string_view pattern, RegexDialect dialect)
      : terms_{regexes},
        in_{"regex", pattern},
        chars_{in_, regexes, dialect},
        python_{dialect != RegexDialect::ecmascript_search} {}

  Result<Regex> parse() {
    const Regex body = read_choices(0);
    if (!in_.at_end()) in_.expected("the end, as no group is open");
    if (in_.error()) return *in_.error();
    return terms_.scope(body, before_nothing);
  }

 private:
  struct RegexFlags {
    bool ignore_case = false;
    bool unicode_case = false;
    bool dot_all = false;
    bool multiline = false;
    bool verbose = false;
  };

  struct RepeatBounds {
    std::uint32_t min;
    std::uint32_t max;
  };

  Regex read_choices(Count depth) {
    in_.check_nesting(depth);
    std::vector<Regex> choices;
    do {
      std::vector<Regex> parts;
      for (skip_comments(); !in_.at_end() && !in_.sees_any("|)"); skip_comments()) {
        parts.push_back(read_repeats(read_atom(depth)));
        in_.check_work(terms_.exhausted());
      }
      choices.push_back(depth == 0 ? anchor(std::move(parts)) : terms_.sequence(parts));
    } while (in_.take("|"));
    return terms_.either(std::move(choices));
  }

  /// Turns the usual `^` and `$` into plain structure, which needs no search for dead ends.
  Regex anchor(std::vector<Regex> parts) {
    std::erase(parts, Regexes::empty_text);
    if (!parts.empty() && parts.front() == text_start()) {
      parts.erase(parts.begin());
    } else if (!python_) {
      parts.insert(parts.begin(), Regexes::any_text);
    }
    if (!parts.empty() && (parts.back() == text_end() || parts.back() == dollar())) {
      parts.pop_back();
    } else if (!python_) {
      parts.push_back(Regexes::any_text);
    }
    return terms_.sequence(parts);
  }

  void skip_comments() {
    while (true) {
      if (in_.take("(?#")) {
        in_.take_until(")");
        in_.expect(")");
      } else if (flags_.verbose && in_.take("#")) {
        in_.take_until("\n");
      } else if (!flags_.verbose || in_.take_while(" \t\n\r\f\v").empty()) {
        return;
      }
    }
  }

  /// A brace that opens no repeat is a plain character, in both syntaxes.
  std::optional<RepeatBounds> read_bounds() {
    if (in_.take("*")) return RepeatBounds{0, Regexes::unbounded};
    if (in_.take("+")) return RepeatBounds{1, Regexes::unbounded};
    if (in_.take("?")) return RepeatBounds{0, 1};
    const std::size_t start = in_.offset();
    if (!in_.take("{")) return std::nullopt;
    const auto min = in_.take_count();
    const bool comma = in_.take(",");
    const auto max = comma ? in_.take_count() : min;
    const bool has_counts = min || (comma && python_);  // Only Python reads `{,n}`.
    if (!has_counts || !in_.take("}")) {
      in_.seek(start);
      return std::nullopt;
    }
    if (min && max && *min > *max) {
      in_.fail_at(start, ErrorCode::syntax, "expected a minimum no greater than the maximum");
    }
    return RepeatBounds{min.value_or(0), max.value_or(Regexes::unbounded)};
  }

  Regex read_repeats(Regex atom) {
    skip_comments();
    const std::size_t start = in_.offset();
    const std::optional<RepeatBounds> bounds = read_bounds();
    if (!bounds) return atom;
    if (in_.take("+")) chars_.refuse(start, "a possessive repeat");
    in_.take("?");  // Lazy or greedy, the same texts match.
    return terms_.repeat(atom, bounds->min, bounds->max);
  }

  Regex read_atom(Count depth) {
    const std::size_t start = in_.offset();
    if (read_bounds()) in_.fail_at(start, ErrorCode::syntax, "expected something to repeat");
    if (in_.take("(")) return read_group(start, depth);
    if (in_.take(".")) return terms_.chars(flags_.dot_all ? CharSet::any() : line_chars());
    if (in_.take("[")) {
      const bool negated = in_.take("^");
      const CharSet members = chars_.read_class(folding());
      return terms_.chars(negated ? members.complement() : members);
    }
    if (const std::optional<Regex> assertion = read_assertion()) return *assertion;
    return terms_.chars(chars_.read_single(folding()));
  }

  [[nodiscard]] CharSet line_chars() const {
    CharSet breaks{{'\n', '\n'}};
    if (!python_) breaks.add({{'\r', '\r'}, {0x2028, 0x2029}});
    return breaks.complement();
  }

  [[nodiscard]] CaseFolding folding() const {
    if (!flags_.ignore_case) return CaseFolding::none;
    return python_ && !flags_.unicode_case ? CaseFolding::ascii : CaseFolding::unicode;
  }

  Regex text_start() { return terms_.behind(before_nothing); }
  Regex text_end() { return terms_.ahead(Regexes::empty_text); }
  Regex begins_with(Regex front) { return terms_.concat(front, Regexes::any_text); }

  /// Python's `$` also matches before a last newline.
  Regex dollar() {
    return python_ ? terms_.ahead(terms_.repeat(terms_.one_char('\n'), 0, 1)) : text_end();
  }

  Regex word_boundary(bool wanted) {
    const Regex word = begins_with(terms_.chars(word_chars()));
    const Regex other =
        terms_.either(Regexes::empty_text, begins_with(terms_.chars(word_chars().complement())));
    return terms_.either(
        terms_.concat(terms_.behind(before_word), terms_.ahead(wanted ? other : word)),
        terms_.concat(terms_.behind(before_any ^ before_word),
                      terms_.ahead(wanted ? word : other)));
  }

  /// Up to Python 3.13, `\B` never matches in an empty text.
  Regex no_word_boundary() {
    if (!python_) return word_boundary(false);
    const Regex not_empty = terms_.either(terms_.behind(before_any ^ before_nothing),
                                          terms_.ahead(begins_with(Regexes::any_char)));
    return terms_.concat(not_empty, word_boundary(false));
  }

  std::optional<Regex> read_assertion() {
    if (flags_.multiline && in_.take("^")) return terms_.behind(before_nothing | before_newline);
    if (flags_.multiline && in_.take("$")) {
      return terms_.ahead(terms_.either(Regexes::empty_text, begins_with(terms_.one_char('\n'))));
    }
    if (in_.take("^") || in_.take("\\A")) return text_start();
    if (in_.take("$")) return dollar();
    if (in_.take("\\Z") || in_.take("\\z")) return text_end();
    if (in_.take("\\b")) return word_boundary(true);
    if (in_.take("\\B")) return no_word_boundary();
    return std::nullopt;
  }

  /// After the `(` at `start`.
  Regex read_group(std::size_t start, Count depth) {
    if (in_.take("?P=")) chars_.refuse(start, "a back-reference");
    if (in_.take("?>")) chars_.refuse(start, "an atomic group");
    if (in_.take("?(")) chars_.refuse(start, "a conditional group");
    if (in_.take("?R") || in_.take("?P>") || in_.take("?&")) chars_.refuse(start, "recursion");
    const RegexFlags outer = flags_;
    const bool is_negated = in_.rest().starts_with("?!") || in_.rest().starts_with("?<!");
    const bool looks_ahead = in_.take("?=") || in_.take("?!");
    const bool looks_behind = !looks_ahead && (in_.take("?<=") || in_.take("?<!"));
    if (!looks_ahead && !looks_behind && in_.take("?") && !read_group_options()) {
      if (start != flags_end_) {
        in_.fail_at(start, ErrorCode::syntax, "expected flags at the start, or as (?i:...)");
      }
      flags_end_ = in_.offset();
      return Regexes::empty_text;
    }
    const Regex body = read_choices(depth + 1);
    in_.expect(")");
    flags_ = outer;
    if (looks_behind) return terms_.after(terms_.concat(Regexes::any_text, body), is_negated);
    if (!looks_ahead) return body;
    return terms_.ahead(is_negated ? terms_.complement(begins_with(body)) : begins_with(body));
  }

  /// Reads a name or flags after `(?`. False if the group held flags alone, and has ended.
  bool read_group_options() {
    if (in_.take("P<") || in_.take("<")) {
      if (in_.take_until(">()[]|\\ ").empty()) in_.expected("a group name");
      in_.expect(">");
      return true;
    }
    const bool any = read_flags(true);
    if (in_.take("-") && !read_flags(false)) in_.expected("a flag");
    if (any && in_.take(")")) return false;
    if (!in_.take(":")) in_.expected("':', '=', '!', a name or one of the flags a, i, m, s, u, x");
    return true;
  }

  bool read_flags(bool on) {
    const std::string_view letters = in_.take_while("aimsux");
    for (const char letter : letters) {
      if (letter == 'i') flags_.ignore_case = on;
      if (letter == 'm') flags_.multiline = on;
      if (letter == 's') flags_.dot_all = on;
      if (letter == 'x') flags_.verbose = on;
      if (letter == 'u' || letter == 'a') flags_.unicode_case = on && letter == 'u';
    }
    return !letters.empty();
  }

  Regexes& terms_;
  SourceReader in_;
  RegexCharReader chars_;
  bool python_;  // else ECMAScript
  RegexFlags flags_;
  std::size_t flags_end_ = 0;  // where the leading groups of flags alone, like `(?i)`, end
};

inline Result<Regex> parse_regex(Regexes& regexes, std::string_view pattern, RegexDialect dialect) {
  return RegexParser{regexes, pattern, dialect}.parse();
}

}  // namespace tokendraw::detail
