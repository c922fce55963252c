#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/syntax/common.hpp"
#include "tokendraw/grammar/syntax/ebnf_macros.hpp"
#include "tokendraw/grammar/syntax/rule_compiler.hpp"

namespace tokendraw::detail {

/// Reads XGrammar's EBNF by recursive descent. Line breaks are spaces, and a rule ends where a name
/// and `::=` begin the next.
class EbnfReader {
 public:
  EbnfReader(std::string_view text, PartMaker& maker)
      : in_{"ebnf", without_byte_order_mark(text)}, book_{in_, maker} {}

  Result<compose::Expr> read() {
    for (skip_space(); !in_.at_end(); skip_space()) read_rule();
    const Form root = book_.use_root("root");
    return RuleCompiler{book_}.compile(root);
  }

 private:
  void skip_space() {
    for (in_.take_while(" \t\r\n"); in_.take("#"); in_.take_while(" \t\r\n"))
      in_.take_until("\r\n");
  }

  /// Takes the word if it comes after any space, and the space after it.
  bool take(std::string_view word) {
    skip_space();
    if (!in_.take(word)) return false;
    skip_space();
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) in_.expect(word);
  }

  std::string_view take_name() {
    if (in_.sees_any("0123456789")) return {};
    return in_.take_while("abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.");
  }

  /// `name [a-z]` is two items, and `name[lazy] ::=` the start of a rule.
  bool sees_rule() {
    const std::size_t start = in_.offset();
    const bool has_name = !take_name().empty();
    if (has_name && take("[")) {
      for (in_.take_until("\"]\n"); in_.take("\""); in_.take_until("\"]\n")) {
        for (in_.take_until("\"\\\n"); in_.take("\\"); in_.take_until("\"\\\n")) in_.take("\"");
        in_.take("\"");
      }
      in_.take("]");
    }
    const bool is_rule = has_name && take("::=");
    in_.seek(start);
    return is_rule;
  }

  void read_rule() {
    const std::size_t start = in_.offset();
    const std::string_view name = take_name();
    if (name.empty()) return in_.expected("a rule's name");
    WrittenRule& rule = book_.define(name, start);
    if (take("[")) {
      do read_option(rule);
      while (take(","));
      expect("]");
    }
    expect("::=");
    rule.body = read_choices(0);
    // A look-ahead promises what follows the rule. It makes XGrammar faster, and changes no text.
    if (take("(=")) {
      read_choices(1);
      expect(")");
    }
    if (!in_.at_end() && !sees_rule()) in_.expected("an item or the next rule");
  }

  void read_option(WrittenRule& rule) {
    const std::size_t start = in_.offset();
    const std::string_view option = take_name();
    skip_space();
    if (book_.read_limit(option, rule)) return;
    if (option == "capture") {
      rule.capture = take("=") ? read_string() : std::string{rule.name};
    } else if (option.starts_with("capture_hidden_") || option == "stop_capture") {
      expect("=");
      if (in_.sees_any("\"")) read_string();
      in_.take_count();
      book_.maker.note(concat(option, " is passed over, so captures hold their stops"));
    } else if (option == "temperature") {
      in_.fail_at(start, ErrorCode::unsupported,
                  "a rule's temperature cannot be enforced by a mask");
    } else {
      in_.seek(start);
      in_.expected("one of capture, lazy, max_chars and max_tokens");
    }
  }

  Form read_choices(Count depth) {
    in_.check_nesting(depth);
    const std::size_t start = in_.offset();
    std::vector<Form> choices;
    do {
      std::vector<Form> items;
      while (std::optional<Form> item = read_item(depth)) {
        skip_space();
        items.push_back(book_.read_repeat(std::move(*item)));
      }
      choices.push_back(Form::of(Form::Kind::sequence, std::move(items), start));
    } while (take("|"));
    return Form::of(Form::Kind::choice, std::move(choices), start);
  }

  std::optional<Form> read_item(Count depth) {
    skip_space();
    const std::size_t start = in_.offset();
    in_.check_work(book_.terms.exhausted());
    if (in_.sees_any("\"")) return Form::literal(read_string(), start);
    if (in_.take("[")) return read_class(start);
    if (in_.rest().starts_with("(=") || sees_rule()) return std::nullopt;
    if (in_.take("(")) {
      Form group = read_choices(depth + 1);
      expect(")");
      return group;
    }
    const std::string_view name = take_name();
    if (name.empty()) return std::nullopt;
    if (!EbnfMacro::is_name(name) || !take("(")) return book_.use(name, start);
    return EbnfMacro{book_, name, read_list(start, depth)}.expand();
  }

  /// A macro's arguments or a tuple, after the opening bracket.
  MacroValue read_list(std::size_t start, Count depth) {
    in_.check_nesting(depth);
    MacroValue list{MacroValue::Kind::tuple, start};
    while (!in_.at_end() && !in_.sees_any(")")) {
      MacroValue value = read_value(depth);
      if (value.kind == MacroValue::Kind::name && take("=")) {
        const std::string_view key = value.name;
        value = read_value(depth);
        value.key = key;
      }
      list.items.push_back(std::move(value));
      if (!take(",")) break;
    }
    expect(")");
    return list;
  }

  MacroValue read_value(Count depth) {
    const std::size_t start = in_.offset();
    if (take("(")) return read_list(start, depth + 1);
    if (in_.sees_any("\"")) return {MacroValue::Kind::string, start, read_string()};
    if (in_.sees_any("0123456789"))
      return {.kind = MacroValue::Kind::number, .offset = start, .number = read_token_id(in_)};
    const std::string_view name = take_name();
    if (name.empty()) in_.expected("a string, a number, a name or a tuple");
    return {.kind = MacroValue::Kind::name, .offset = start, .name = name};
  }

  char32_t read_char() {
    constexpr std::string_view letters = "abefnrtv0";
    constexpr std::string_view controls{"\a\b\x1B\f\n\r\t\v\0", letters.size()};
    if (!in_.take("\\")) return in_.take_char();
    if (in_.take("x")) return in_.take_code_point(1, 64);
    if (in_.take("u")) return in_.take_code_point(4, 4);
    if (in_.take("U")) return in_.take_code_point(8, 8);
    if (in_.sees_any(letters))
      return static_cast<char32_t>(controls[letters.find(static_cast<char>(in_.take_char()))]);
    if (!in_.sees_any("\"'\\/?^$.*+()[]{}|-")) in_.expected("a known escape after a backslash");
    return in_.take_char();
  }

  std::string read_string() {
    return read_quoted_string(in_, [this] { return read_char(); });
  }

  Form read_class(std::size_t start) {
    const bool is_negated = in_.take("^");
    std::vector<CharRange> ranges;
    while (!take_closer_in_line(in_, start, "]")) {
      ranges.push_back(read_char_range(in_, [this] { return read_char(); }));
    }
    const CharSet set = CharSet::of(std::move(ranges));
    return {Form::Kind::regex, start, book_.terms.chars(is_negated ? set.complement() : set)};
  }

  SourceReader in_;
  RuleBook book_;
};

}  // namespace tokendraw::detail
