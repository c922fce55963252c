#pragma once

#include <cstdint>
#include <string_view>

#include "tokendraw/grammar/schema/base/containers.hpp"
#include "tokendraw/grammar/schema/text/dfa.hpp"
#include "tokendraw/grammar/schema/text/ordered_ends.hpp"

// Tells whether a text is a regex of ECMA-262, as `new RegExp(text)` would: with Annex B, and no
// flags. Groups nest and names must differ, so no automaton can always tell. This one has some
// thousands of states, and gives up on what lies past them.

namespace tokendraw::detail::schema {

enum class RegexVerdict : std::uint8_t { unknown, valid, invalid };

class RegexScanner {
 public:
  static constexpr unsigned max_depth = 8;
  /// Counting itself.
  static constexpr unsigned max_look_behind_depth = 2;

  static RegexVerdict judge(std::string_view text) {
    RegexScanner scanner;
    while (!text.empty()) scanner.read(take_char(text));
    return scanner.verdict();
  }

  RegexScanner() = default;

  /// The state that has this `name`.
  explicit RegexScanner(NumberPair name)
      : mode_{static_cast<Mode>(name.first & 0xFFU)},
        value_{static_cast<std::uint32_t>(name.second)},
        digits_{static_cast<unsigned>(name.first >> 8U & 0xFU)},
        depth_{static_cast<unsigned>(name.first >> 12U & 0xFU)},
        is_in_look_behind_{(name.first >> 16U & 1U) != 0},
        has_named_group_{(name.first >> 17U & 1U) != 0} {}

  [[nodiscard]] NumberPair name() const {
    if (mode_ == lost || mode_ == failed) return {mode_, 0};
    return {unsigned{mode_} | digits_ << 8U | depth_ << 12U | unsigned{is_in_look_behind_} << 16U |
                unsigned{has_named_group_} << 17U,
            value_};
  }

  /// On the text so far.
  [[nodiscard]] RegexVerdict verdict() const {
    if (mode_ == lost) return RegexVerdict::unknown;
    return mode_ < escape && depth_ == 0 ? RegexVerdict::valid : RegexVerdict::invalid;
  }

  void read(char32_t code) {
    switch (mode_) {
      case no_atom: return read_term(code, false);
      case atom: return read_term(code, true);
      case quantified: return code == '?' ? go(no_atom) : read_term(code, false);
      case stray_brace: return is_digit(code) ? go(lost) : read_term(code, true);
      case brace:
      case minimum:
      case comma:
      case maximum: return read_count(code);
      case escape: return code == 'k' ? go(lost) : go(is_among(code, "bB") ? no_atom : atom);
      case group: return code == '?' ? go(group_kind) : read_term(code, false);
      case group_kind:
      case angle:
      case group_name: return read_group_head(code);
      case open_class: return code == '^' ? go(no_member) : read_member(code);
      case no_member: return read_member(code);
      case member: return code == '-' ? go(dash, value_) : read_member(code);
      case dash: return read_range_end(code);
      case low_escape:
      case high_escape: return read_class_escape(code);
      case low_hex:
      case high_hex: return read_hex(code);
      case lost:
      case failed: return;
    }
  }

 private:
  /// What has just been read.
  enum Mode : std::uint8_t {
    // A regex may end in these. Braces that make no count are plain characters.
    no_atom,
    atom,
    quantified,
    stray_brace,  // with nothing to repeat
    brace,
    minimum,  // `value_` is its floor
    comma,    // likewise
    maximum,  // it needs `digits_` more that make at least `value_`, or else one digit more
    escape,
    group,
    group_kind,  // (?
    angle,       // (?<
    group_name,
    open_class,
    no_member,
    member,  // `value_` is the floor of a range that begins with it
    dash,    // likewise
    low_escape,
    high_escape,  // likewise
    low_hex,      // `value_` so far, and `digits_` are to come
    high_hex,     // `digits_` are to come, and must make at least `value_`
    lost,         // for good
    failed,       // for good
  };

  static bool is_digit(char32_t code) { return code >= '0' && code <= '9'; }

  static bool is_among(char32_t code, std::string_view ascii) {
    return code < 128 && ascii.find(static_cast<char>(code)) != std::string_view::npos;
  }

  static bool begins_name(char32_t code) {
    return ((code | 0x20U) >= 'a' && (code | 0x20U) <= 'z') || is_among(code, "_$");
  }

  void go(Mode mode, std::uint32_t value = 0, unsigned digits = 0) {
    mode_ = mode;
    value_ = value;
    digits_ = digits;
  }

  void read_term(char32_t code, bool may_repeat) {
    switch (code) {
      case '^':
      case '$':
      case '|': return go(no_atom);
      case '*':
      case '+':
      case '?': return go(may_repeat ? quantified : failed);
      case '{': return go(may_repeat ? brace : stray_brace);
      case '\\': return go(escape);
      case '[': return go(open_class);
      case '(': return go(++depth_ > max_depth || is_in_look_behind_ ? lost : group);
      case ')': return close_group();
      default: return go(atom);
    }
  }

  /// A look-behind is the one group that cannot be repeated.
  void close_group() {
    if (depth_ == 0) return go(failed);
    --depth_;
    go(is_in_look_behind_ ? no_atom : atom);
    is_in_look_behind_ = false;
  }

  void read_group_head(char32_t code) {
    if (mode_ == group_kind) {
      if (is_among(code, ":=!")) return go(no_atom);
      // Only the latest edition has modifiers.
      return code == '<' ? go(angle) : go(is_among(code, "ims-") ? lost : failed);
    }
    if (mode_ == group_name) {
      if (code == '>') return go(no_atom);
      return go(begins_name(code) || is_digit(code) ? group_name : lost);
    }
    if (is_among(code, "=!")) {
      is_in_look_behind_ = true;
      return go(depth_ <= max_look_behind_depth ? no_atom : lost);
    }
    go(begins_name(code) && !has_named_group_ ? group_name : lost);
    has_named_group_ = true;
  }

  void read_count(char32_t code) {
    if (code == '}' && mode_ != brace) return go(digits_ == 0 ? quantified : lost);
    if (code == ',' && mode_ == minimum) return go(comma, value_);
    if (!is_digit(code)) return read_term(code, true);
    const std::uint32_t digit = code - '0';
    if (mode_ == brace || mode_ == minimum) return go(minimum, count_floor(10 * value_ + digit));
    if (mode_ == comma) {
      if (value_ > max_count_floor || (digit == 0 && value_ > 0)) return go(lost);
      mode_ = maximum;
      for (std::uint32_t rest = value_; rest > 0; rest /= 10) ++digits_;
    }
    if (digits_ > 0 && !reaches_floor(digit, 10)) value_ = 0;
  }

  /// Takes the next of `digits_` digits, unless the number would then be below `value_`.
  bool reaches_floor(std::uint32_t digit, std::uint32_t base) {
    std::uint32_t place = 1;
    for (unsigned later = 1; later < digits_; ++later) place *= base;
    if (digit < value_ / place) return false;
    value_ = digit == value_ / place ? value_ % place : 0;
    --digits_;
    return true;
  }

  void read_member(char32_t code) {
    if (code == ']') return go(atom);
    return code == '\\' ? go(low_escape) : go(member, range_floor(code));
  }

  /// A character beyond U+FFFF is two members, of which the first would end the range.
  void read_range_end(char32_t code) {
    if (code == ']') return go(atom);
    if (code == '\\') return go(high_escape, anchor_of(value_));
    go(code >= value_ && code <= 0xFFFF ? no_member : lost);
  }

  void read_class_escape(char32_t code) {
    const bool is_low = mode_ == low_escape;
    if (is_among(code, "xu")) return go(is_low ? low_hex : high_hex, value_, code == 'x' ? 2 : 4);
    // A dash beside a set is a plain one, so any order will do.
    if (is_among(code, "dDsSwW")) return go(is_low ? member : no_member);
    if (is_digit(code) || is_among(code, "ck") || code > 0x7F) return go(lost);
    const std::size_t control = std::string_view{"btnvfr"}.find(static_cast<char>(code));
    const auto meant = static_cast<std::uint32_t>(control < 6 ? '\b' + control : code);
    if (is_low) return go(member, range_floor(meant));
    go(meant >= value_ ? no_member : lost);
  }

  void read_hex(char32_t code) {
    if (!is_digit(code) && !is_among(code, "abcdefABCDEF")) return go(lost);
    const std::uint32_t digit = is_digit(code) ? code - '0' : (code | 0x20U) - 'a' + 10;
    if (mode_ == low_hex) {
      const std::uint32_t start = 16 * value_ + digit;
      if (digits_ == 1) return go(member, anchor_of(start));
      return go(low_hex, least_alike(start, digits_ - 1), digits_ - 1);
    }
    if (!reaches_floor(digit, 16)) return go(lost);
    if (digits_ == 0) go(no_member);
  }

  Mode mode_ = no_atom;
  std::uint32_t value_ = 0;
  unsigned digits_ = 0;
  unsigned depth_ = 0;  // of groups
  bool is_in_look_behind_ = false;
  bool has_named_group_ = false;
};

}  // namespace tokendraw::detail::schema
