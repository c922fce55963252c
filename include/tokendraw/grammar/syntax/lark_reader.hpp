#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/syntax/lark_common.hpp"
#include "tokendraw/grammar/syntax/lark_literals.hpp"
#include "tokendraw/grammar/syntax/lark_terminals.hpp"
#include "tokendraw/grammar/syntax/rule_compiler.hpp"

namespace tokendraw::detail {

/// Reads llguidance's Lark by recursive descent. A line break ends a definition, unless it is
/// inside brackets or a `|` follows it.
class LarkReader {
 public:
  static Result<compose::Expr> read(std::string_view text, PartMaker& maker, SchemaParts& schemas) {
    SourceReader in{"lark", without_byte_order_mark(text)};
    return LarkReader{in, maker, schemas, 0}.read_grammar();
  }

 private:
  using Kind = Form::Kind;

  /// `depth` is above 0 for a grammar inside `%lark { }`.
  LarkReader(SourceReader& in, PartMaker& maker, SchemaParts& schemas, Count depth)
      : in_{in}, schemas_{schemas}, book_{in, maker}, literals_{book_, schemas}, depth_{depth} {}

  Result<compose::Expr> read_grammar() {
    for (skip_space(true); !sees_end(); skip_space(true)) {
      if (in_.take("%")) {
        read_statement();
      } else {
        read_definition();
      }
      skip_space(false);
      if (!sees_end() && !in_.sees_any("\r\n")) in_.expected("an item or the end of the line");
    }
    Form start = book_.use_root("start");
    if (in_.error()) return *in_.error();
    const Form root = LarkTerminals{book_, lexing_}.lower(std::move(start));
    return RuleCompiler{book_}.compile(root);
  }

  [[nodiscard]] bool sees_end() const { return in_.at_end() || (depth_ > 0 && in_.sees_any("}")); }

  void skip_space(bool across_lines) {
    const std::string_view blanks = across_lines ? " \t\r\n" : " \t";
    for (in_.take_while(blanks); in_.take("#") || in_.take("//"); in_.take_while(blanks))
      in_.take_until("\r\n");
  }

  /// Takes the word if it comes after any space, and the space after it.
  bool take(std::string_view word, bool across_lines = false) {
    const std::size_t start = in_.offset();
    skip_space(across_lines);
    const bool is_there = in_.take(word);
    if (!is_there) in_.seek(start);
    skip_space(false);
    return is_there;
  }

  void expect(std::string_view word, bool across_lines = false) {
    if (!take(word, across_lines)) in_.expect(word);
  }

  std::string_view take_name() {
    if (in_.sees_any("0123456789-")) return {};
    std::string_view name =
        in_.take_while("abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-");
    if (name.ends_with('-') && in_.sees_any(">")) {
      name.remove_suffix(1);
      in_.seek(in_.offset() - 1);
    }
    return name;
  }

  std::string_view read_name() {
    const std::string_view name = take_name();
    if (name.empty()) in_.expected("a name");
    return name;
  }

  void refuse(std::size_t start, std::string_view what) {
    in_.fail_at(start, ErrorCode::unsupported, what, " cannot be enforced");
  }

  void read_statement() {
    const std::size_t start = in_.offset() - 1;
    const std::string_view word = take_name();
    skip_space(false);
    if (word == "ignore") return lexing_.ignored.push_back(read_choices(depth_));
    if (word == "import") return read_import(start);
    if (word != "llguidance") return refuse(start, concat("the statement %", word));
    const Json options = literals_.read_json();
    for (const JsonMember& option : options.members()) {
      if (option.key == "ignore_once") {
        lexing_.ignores_once = option.value.is_true();
      } else if (option.key == "allow_initial_skip") {
        lexing_.ignores_at_start = option.value.is_true();
      } else if (option.key != "no_forcing") {
        book_.maker.note(concat("%llguidance: ", option.key, " is passed over"));
      }
    }
  }

  /// `common.NAME`, `common.NAME -> OTHER` or `common (NAME, ...)`.
  void read_import(std::size_t start) {
    if (take_name() != "common") return refuse(start, "an import from anywhere but common");
    const bool is_list = take("(");
    if (!is_list) in_.expect(".");
    do {
      const std::size_t offset = in_.offset();
      const std::string_view name = read_name();
      const std::optional<std::string> regex = common_terminal(name);
      if (!regex) return in_.fail_at(offset, ErrorCode::syntax, "common has no terminal ", name);
      WrittenRule& rule = book_.define(!is_list && take("->") ? read_name() : name, offset);
      rule.body = book_.regex(*regex, RegexDialect::whole_text, offset);
    } while (is_list && take(","));
    if (is_list) expect(")");
  }

  void read_definition() {
    in_.take_while("?!");  // They shape Lark's trees, and no text.
    const std::size_t start = in_.offset();
    const std::string_view name = read_name();
    WrittenRule& rule = book_.define(name, start);
    if (take("[")) {
      LarkStop stop;
      do read_option(rule, stop);
      while (take(","));
      expect("]");
      const bool has_stop = stop.form.kind != Kind::sequence &&
                            (stop.form.kind != Kind::literal || !stop.form.text.empty());
      if (has_stop) lexing_.stops[book_.use(name, start).item] = std::move(stop);
    }
    if (take("::")) refuse(start, "a parametric rule");
    if (take("{")) refuse(start, "a template");
    if (take(".")) refuse(start, "a priority");
    expect(":");
    rule.body = read_choices(depth_);
  }

  void read_option(WrittenRule& rule, LarkStop& stop) {
    const std::size_t start = in_.offset();
    const std::string_view option = take_name();
    skip_space(false);
    if (book_.read_limit(option, rule)) return;
    if (option == "capture") {
      rule.capture = take("=") ? literals_.read_string() : std::string{rule.name};
    } else if (option == "stop_capture") {
      expect("=");
      stop.capture = literals_.read_string();
    } else if (option == "stop" || option == "suffix") {
      expect("=");
      stop.is_suffix = option == "suffix";
      if (std::optional<Form> text = read_atom(depth_)) stop.form = std::move(*text);
      if (stop.form.kind == Kind::sequence) in_.expected("a string, a regex or a terminal");
    } else if (option == "temperature") {
      refuse(start, "a rule's temperature");
    } else {
      in_.seek(start);
      in_.expected("one of capture, lazy, max_chars, max_tokens, stop, stop_capture and suffix");
    }
  }

  Form read_choices(Count depth) {
    in_.check_nesting(depth);
    const std::size_t start = in_.offset();
    std::vector<Form> choices;
    do {
      std::vector<Form> conditions;
      do conditions.push_back(read_sequence(depth));
      while (take("&"));
      choices.push_back(Form::of(Kind::both, std::move(conditions), start));
      if (take("->")) read_name();  // An alias names a node of Lark's trees.
    } while (take("|", true));
    return Form::of(Kind::choice, std::move(choices), start);
  }

  Form read_sequence(Count depth) {
    const std::size_t start = in_.offset();
    std::vector<Form> items;
    for (skip_space(depth > depth_);; skip_space(depth > depth_)) {
      const bool is_negated = take("~");
      std::optional<Form> atom = read_atom(depth);
      if (!atom && is_negated) in_.expected("a terminal");
      if (!atom) return Form::of(Kind::sequence, std::move(items), start);
      if (is_negated) atom = Form::of(Kind::complement, {*atom}, atom->offset);
      items.push_back(read_repeat(std::move(*atom)));
    }
  }

  /// Also `~3` and `~1..3`. Before anything but a number, `~` negates the next item.
  Form read_repeat(Form item) {
    skip_space(false);
    const std::size_t start = in_.offset();
    const std::optional<std::uint32_t> min = take("~") ? in_.take_count() : std::nullopt;
    if (!min) {
      in_.seek(start);
      return book_.read_repeat(std::move(item));
    }
    const std::optional<std::uint32_t> max = take("..") ? in_.take_count() : min;
    if (!max) in_.expected("a number");
    return book_.counted(std::move(item), *min, max.value_or(*min), start);
  }

  std::optional<Form> read_atom(Count depth) {
    const std::size_t start = in_.offset();
    in_.check_work(book_.terms.exhausted());
    if (in_.sees_any("\"")) return literals_.read_quoted();
    if (in_.take("/")) return literals_.read_regex();
    if (in_.take("<")) return literals_.read_token();
    if (in_.take("%json")) return literals_.read_schema(start);
    if (in_.take("%regex")) return literals_.read_substring(start);
    if (in_.take("%lark")) return read_nested(start, depth);
    if (in_.take("%if")) refuse(start, "a parametric rule");
    if (in_.take("@")) refuse(start, "a reference to another grammar");
    if (in_.sees_any("([")) {
      const bool is_optional = in_.take_char() == '[';
      Form group = read_choices(depth + 1);
      expect(is_optional ? "]" : ")", true);
      return is_optional ? std::move(group).repeated(0, 1) : std::move(group);
    }
    const std::string_view name = take_name();
    if (name.empty()) return std::nullopt;
    if (in_.take("::")) refuse(start, "a parametric rule");
    return book_.use(name, start);
  }

  Form read_nested(std::size_t start, Count depth) {
    constexpr Count groups_of_a_grammar = 8;  // It takes as much of the stack as so many do.
    expect("{", true);
    in_.check_nesting(depth + groups_of_a_grammar);
    if (in_.error()) return {};
    const Result<compose::Expr> nested =
        LarkReader{in_, book_.maker, schemas_, depth + groups_of_a_grammar}.read_grammar();
    if (!nested) in_.fail_at(start, nested.error().code(), nested.error().what());
    in_.expect("}");
    return nested ? Form{.kind = Kind::composed, .offset = start, .expression = *nested} : Form{};
  }

  SourceReader& in_;
  SchemaParts& schemas_;
  RuleBook book_;
  LarkLiterals literals_;
  LarkLexing lexing_;
  Count depth_;
};

}  // namespace tokendraw::detail
