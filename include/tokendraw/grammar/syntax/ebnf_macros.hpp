#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/syntax/rule_book.hpp"

namespace tokendraw::detail {

struct MacroValue {
  enum class Kind : std::uint8_t { string, number, name, tuple };

  Kind kind = Kind::tuple;
  std::size_t offset = 0;
  std::string text{};
  Token number = 0;
  std::string_view name{};  ///< A rule, `true` or `false`.
  std::vector<MacroValue> items{};
  std::string_view key{};  ///< Of an argument that is given by name.
};

/// One call of a macro of XGrammar's EBNF, such as `Regex("[0-9]+")`.
class EbnfMacro {
 public:
  static bool is_name(std::string_view name) {
    return name == "Regex" || name == "Substring" || name == "Token" || name == "ExcludeToken" ||
           name == "TagDispatch" || name == "TokenTagDispatch";
  }

  EbnfMacro(RuleBook& book, std::string_view name, MacroValue arguments)
      : book_{book}, name_{name}, offset_{arguments.offset} {
    for (MacroValue& value : arguments.items)
      (value.key.empty() ? positional_ : named_).push_back(std::move(value));
  }

  Form expand() {
    Form form = expand_by_name();
    for (const MacroValue& unused : named_)
      book_.in.fail_at(unused.offset, ErrorCode::syntax, name_, " has no argument ", unused.key);
    return form;
  }

 private:
  using Kind = MacroValue::Kind;
  using Sense = TokenSymbol::Sense;

  Form expand_by_name() {
    if (name_ == "Regex") return regex();
    if (name_ == "Substring") return book_.substring(strings_of(positional_), offset_);
    if (name_ == "TagDispatch") return text_dispatch();
    if (name_ == "TokenTagDispatch") return token_dispatch();
    require(!positional_.empty(), offset_, "at least one token id");
    return tokens(positional_, name_ == "Token" ? Sense::listed : Sense::any_other);
  }

  bool require(bool holds, std::size_t offset, std::string_view what) {
    if (!holds) book_.in.fail_at(offset, ErrorCode::syntax, "expected ", what, " in ", name_);
    return holds;
  }

  /// Takes an argument that is given by name out of those that are left.
  MacroValue take(std::string_view key, MacroValue otherwise, std::string_view what) {
    const auto found = std::find_if(named_.begin(), named_.end(),
                                    [&](const MacroValue& value) { return value.key == key; });
    if (found == named_.end()) return otherwise;
    MacroValue value = std::move(*found);
    named_.erase(found);
    require(value.kind == otherwise.kind, value.offset, what);
    return value;
  }

  bool take_flag(std::string_view key, std::string_view otherwise) {
    const MacroValue value = take(key, {.kind = Kind::name, .name = otherwise}, "true or false");
    require(value.name == "true" || value.name == "false", value.offset, "true or false");
    return value.name == "true";
  }

  std::vector<std::string> strings_of(std::span<const MacroValue> values) {
    std::vector<std::string> strings;
    for (const MacroValue& value : values) {
      if (require(value.kind == Kind::string, value.offset, "a string"))
        strings.push_back(value.text);
    }
    return strings;
  }

  Form tokens(std::span<const MacroValue> ids, Sense sense) {
    TokenSymbol symbol{"ebnf", sense};
    for (const MacroValue& id : ids) {
      if (require(id.kind == Kind::number, id.offset, "a token id"))
        symbol.ranges.push_back({id.number, id.number});
    }
    return book_.tokens(std::move(symbol), offset_);
  }

  Form regex() {
    const MacroValue flags = take("flags", {Kind::string, offset_, "s"}, "a string of flags");
    const bool is_json_string = take_flag("json_string", "false");
    const std::vector<std::string> patterns = strings_of(positional_);
    require(flags.text.find_first_not_of("isu") == std::string::npos, flags.offset,
            "only the flags i, s and u");
    if (!require(patterns.size() == 1, offset_, "one pattern")) return {};
    std::string prefix;
    for (const char flag : {'i', 's'}) {
      if (flags.text.find(flag) != std::string::npos) prefix += {'(', '?', flag, ')'};
    }
    Form form = book_.regex(prefix + patterns[0], RegexDialect::whole_text, offset_);
    if (!is_json_string) return form;
    Regexes& terms = book_.terms;
    const Regex plain = terms.chars(CharSet{{0, 0x1F}, {'"', '"'}, {'\\', '\\'}}.complement());
    form.item = terms.both(form.item, terms.repeat(plain, 0, Regexes::unbounded));
    return form;
  }

  bool is_pair(const MacroValue& pair, Kind first) {
    return require(
        pair.items.size() == 2 && pair.items[0].kind == first && pair.items[1].kind == Kind::name,
        pair.offset, "a pair of a trigger and a rule");
  }

  Form arm_of(Form trigger, const MacroValue& pair) {
    Form rule = book_.use(pair.items[1].name, pair.items[1].offset);
    return Form::of(Form::Kind::sequence, {std::move(trigger), std::move(rule)}, pair.offset);
  }

  Form text_dispatch() {
    const MacroValue excludes = take("excludes", {}, "a tuple");
    compose::Text text{.excludes = strings_of(excludes.items),
                       .loops = take_flag("loop_after_dispatch", "true")};
    for (const std::string& exclude : text.excludes)
      require(!exclude.empty(), excludes.offset, "excludes that are not empty");
    Form form{.kind = Form::Kind::composed, .offset = offset_, .expression = compose::make(text)};
    for (const MacroValue& pair : positional_) {
      if (!is_pair(pair, Kind::string)) continue;
      require(!pair.items[0].text.empty(), pair.offset, "a trigger that is not empty");
      form.parts.push_back(arm_of(Form::literal(pair.items[0].text, pair.offset), pair));
    }
    return form;
  }

  Form token_dispatch() {
    std::vector<MacroValue> barred = take("excludes", {}, "a tuple").items;
    std::vector<Form> ways;
    for (const MacroValue& pair : positional_) {
      if (!is_pair(pair, Kind::number)) continue;
      barred.push_back(pair.items[0]);
      ways.push_back(arm_of(tokens({&barred.back(), 1}, Sense::listed), pair));
    }
    Form free = tokens(barred, Sense::any_other);
    if (take_flag("loop_after_dispatch", "true")) {
      ways.push_back(std::move(free));
      return Form::of(Form::Kind::choice, std::move(ways), offset_).repeated(0, Regexes::unbounded);
    }
    Form arm = Form::of(Form::Kind::choice, std::move(ways), offset_).repeated(0, 1);
    return Form::of(Form::Kind::sequence,
                    {std::move(free).repeated(0, Regexes::unbounded), std::move(arm)}, offset_);
  }

  RuleBook& book_;
  std::string_view name_;
  std::size_t offset_;
  std::vector<MacroValue> positional_;
  std::vector<MacroValue> named_;
};

}  // namespace tokendraw::detail
