#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/source_reader.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"
#include "tokendraw/grammar/syntax/common.hpp"

namespace tokendraw::detail {

/// Reads llama.cpp's GBNF into a `RuleSet`, by recursive descent in one pass. Each body becomes a
/// regex in which other rules, and tokens such as `<think>`, are symbols. A rule is numbered when
/// it is first mentioned, so it may be defined later.
class GbnfParser {
 public:
  GbnfParser(Regexes& regexes, std::string_view text)
      : terms_{regexes}, in_{"gbnf", without_byte_order_mark(text)} {}

  /// `notes` hears of what is allowed but likely a slip.
  Result<RuleSet> parse(std::vector<std::string>& notes) {
    for (skip_space(true); !in_.at_end(); skip_space(true)) read_rule(notes);
    if (!numbers_.contains("root")) in_.expected("a rule named root");
    rules_.starts = {terms_.symbol(number_of("root", 0))};
    for (const Mention& rule : mentions_) {
      if (rule.is_defined) continue;
      in_.fail_at(rule.offset, ErrorCode::syntax, "expected a definition of the rule ", rule.name);
    }
    if (in_.error()) return *in_.error();
    return std::move(rules_);
  }

 private:
  static constexpr std::string_view name_bytes =
      "abcdefghijklmnopqrstuvwxyz-ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

  /// Where a rule is first named.
  struct Mention {
    std::string_view name;
    std::size_t offset;
    bool is_defined;
  };

  std::uint32_t number_of(std::string_view name, std::size_t offset) {
    const auto [entry, is_new] = numbers_.emplace(name, mentions_.size());
    if (is_new) {
      mentions_.push_back({name, offset, false});
      rules_.bodies.push_back(Regexes::nothing);
    }
    return static_cast<std::uint32_t>(entry->second);
  }

  void skip_space(bool across_lines) {
    const std::string_view blanks = across_lines ? " \t\r\n" : " \t";
    for (in_.take_while(blanks); in_.take("#"); in_.take_while(blanks)) in_.take_until("\r\n");
  }

  void read_rule(std::vector<std::string>& notes) {
    const std::size_t start = in_.offset();
    const std::string_view name = in_.take_while(name_bytes);
    if (name.empty()) in_.expected("a rule's name");
    skip_space(false);
    in_.expect("::=");
    const std::uint32_t rule = number_of(name, start);
    if (std::exchange(mentions_[rule].is_defined, true)) {
      notes.push_back(concat("the rule ", name, " is defined again; the last definition holds"));
    }
    const Regex body = read_choices(0);
    rules_.bodies[rule] = body;
    if (!in_.at_end() && !in_.sees_any("\r\n")) in_.expected("an item or the end of the line");
  }

  /// A line break ends a rule, unless it is inside a group or beside a `|`.
  Regex read_choices(Count depth) {
    in_.check_nesting(depth);
    std::vector<Regex> choices;
    do {
      skip_space(true);
      std::vector<Regex> parts;
      while (const std::optional<Regex> item = read_item(depth)) {
        parts.push_back(read_repeats(*item, depth));
      }
      choices.push_back(terms_.sequence(parts));
    } while (take_bar());
    return terms_.either(std::move(choices));
  }

  bool take_bar() {
    const std::size_t start = in_.offset();
    skip_space(true);
    if (in_.take("|")) return true;
    in_.seek(start);
    return false;
  }

  std::optional<Regex> read_item(Count depth) {
    const std::size_t start = in_.offset();
    in_.check_work(terms_.exhausted());
    if (in_.take("\"")) return read_literal();
    if (in_.take("[")) return read_class();
    if (in_.take(".")) return Regexes::any_char;
    if (in_.sees_any("<!")) return read_token();
    if (in_.take("(")) {
      const Regex group = read_choices(depth + 1);
      in_.expect(")");
      return group;
    }
    const std::string_view name = in_.take_while(name_bytes);
    if (name.empty()) return std::nullopt;
    return terms_.symbol(number_of(name, start));
  }

  Regex read_repeats(Regex item, Count depth) {
    for (skip_space(depth > 0); in_.sees_any("*+?{"); skip_space(depth > 0)) {
      const char32_t sign = in_.take_char();
      if (sign == '*') item = terms_.repeat(item, 0, Regexes::unbounded);
      if (sign == '+') item = terms_.repeat(item, 1, Regexes::unbounded);
      if (sign == '?') item = terms_.repeat(item, 0, 1);
      if (sign == '{') item = read_counted(item, depth > 0);
      // A group makes up to three levels of regex, and signs in a row make one each.
      in_.check_nesting(Count{terms_.facts(item).depth} / 3);
    }
    return item;
  }

  Regex read_counted(Regex item, bool across_lines) {
    const std::size_t start = in_.offset() - 1;
    const auto read_count = [&] {
      skip_space(across_lines);
      const std::optional<std::uint32_t> count = in_.take_count();
      skip_space(across_lines);
      return count;
    };
    const std::optional<std::uint32_t> min = read_count();
    if (!min && !in_.sees_any(",")) in_.expected("a number");
    const std::optional<std::uint32_t> max = in_.take(",") ? read_count() : min;
    in_.expect("}");
    if (min && max && *min > *max) {
      in_.fail_at(start, ErrorCode::syntax, "expected a minimum no greater than the maximum");
    }
    return terms_.repeat(item, min.value_or(0), max.value_or(Regexes::unbounded));
  }

  char32_t read_char() {
    if (!in_.take("\\")) return in_.take_char();
    if (in_.take("x")) return in_.take_code_point(2, 2);
    if (in_.take("u")) return in_.take_code_point(4, 4);
    if (in_.take("U")) return in_.take_code_point(8, 8);
    if (in_.take("t")) return '\t';
    if (in_.take("r")) return '\r';
    if (in_.take("n")) return '\n';
    if (!in_.sees_any("\\\"[]-")) in_.expected("one of x u U t r n \\ \" [ ] - after a backslash");
    return in_.take_char();
  }

  /// Whether what opened at `start` is over: at its closer, or else with an error at the end.
  bool take_closer(std::size_t start, std::string_view closer) {
    if (!in_.at_end()) return in_.take(closer);
    in_.fail_at(start, ErrorCode::syntax, "expected '", closer, "' to close this, found the end");
    return true;
  }

  Regex read_literal() {
    const std::size_t start = in_.offset() - 1;
    std::vector<Regex> parts;
    while (!take_closer(start, "\"")) {
      const std::size_t at = in_.offset();
      parts.push_back(terms_.one_char(read_char()));
      if (parts.back() == Regexes::nothing) {
        in_.fail_at(at, ErrorCode::syntax, "expected a character, found a surrogate; write \\U");
      }
    }
    return terms_.sequence(parts);
  }

  Regex read_class() {
    const std::size_t start = in_.offset() - 1;
    const bool negated = in_.take("^");
    if (in_.take("]")) return Regexes::empty_text;  // As llama.cpp reads `[]` and `[^]`.
    std::vector<CharRange> ranges;
    while (!take_closer(start, "]")) {
      ranges.push_back(read_char_range(in_, [this] { return read_char(); }));
    }
    const CharSet set = CharSet::of(std::move(ranges));
    return terms_.chars(negated ? set.complement() : set);
  }

  /// `<name>` or `<[ids]>`, after a `!` if any other token is meant.
  Regex read_token() {
    TokenSymbol symbol{.format = "gbnf"};
    if (in_.take("!")) symbol.sense = TokenSymbol::Sense::other_text;
    in_.expect("<");
    if (in_.take("[")) {
      symbol.ranges = read_token_ranges(in_);
    } else {
      symbol.names = {concat("<", in_.take_until(">\r\n"), ">")};
    }
    in_.expect(">");
    rules_.tokens.push_back(std::move(symbol));
    return terms_.symbol(RuleSet::first_token +
                         static_cast<std::uint32_t>(rules_.tokens.size() - 1));
  }

  Regexes& terms_;
  SourceReader in_;
  RuleSet rules_;
  std::unordered_map<std::string_view, std::size_t> numbers_;
  std::vector<Mention> mentions_;
};

}  // namespace tokendraw::detail
