#pragma once

// The rules of an EBNF or Lark grammar as they were written, and what their readers have in common.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/source_reader.hpp"
#include "tokendraw/grammar/regex/parse.hpp"
#include "tokendraw/grammar/syntax/part_maker.hpp"

namespace tokendraw::detail {

/// A piece of a rule's body.
struct Form {
  enum class Kind : std::uint8_t {
    sequence,
    choice,
    repeat,
    both,        ///< The texts that all parts have.
    complement,  ///< Those that its part lacks.
    literal,
    regex,     ///< Item: the term.
    tokens,    ///< Item: its place in `RuleSet::tokens`.
    rule,      ///< Item: its number.
    composed,  ///< A schema, a nested grammar, or free text whose arms are the parts.
  };

  Kind kind = Kind::sequence;
  std::size_t offset = 0;  ///< In the source.
  std::uint32_t item = 0;
  std::vector<Form> parts{};
  std::string text{};  ///< Of a literal.
  std::uint32_t min = 0;
  std::uint32_t max = 0;
  compose::Expr expression{};

  /// With one part, that part.
  static Form of(Kind kind, std::vector<Form> parts, std::size_t offset) {
    if (parts.size() == 1 && kind != Kind::complement) return std::move(parts[0]);
    return {.kind = kind, .offset = offset, .parts = std::move(parts)};
  }

  static Form literal(std::string text, std::size_t offset) {
    return {.kind = Kind::literal, .offset = offset, .text = std::move(text)};
  }

  [[nodiscard]] Form repeated(std::uint32_t least, std::uint32_t most) && {
    Form repeat{.kind = Kind::repeat, .offset = offset, .min = least, .max = most};
    repeat.parts.push_back(std::move(*this));
    return repeat;
  }
};

struct WrittenRule {
  std::string_view name{};
  std::size_t offset = 0;  ///< Of its definition, or until then of its first use.
  bool is_defined = true;
  Form body{};
  std::optional<std::string> capture{};
  Count max_tokens = unlimited;
  /// Once it has so many characters, it ends at the first place where it can. 0 makes it lazy.
  std::optional<std::uint32_t> max_chars{};

  /// Whether only the composed parser can follow it, whatever its body.
  [[nodiscard]] bool is_watched() const { return capture || max_tokens != unlimited; }
};

class RuleBook {
 public:
  RuleBook(SourceReader& reader, PartMaker& parts)
      : in{reader},
        maker{parts},
        allowed_work{parts.work_left()},
        language{parts.new_rules()},
        terms{language->regexes} {}

  /// A rule is numbered when it is first named, so it may be defined later.
  Form use(std::string_view name, std::size_t offset) {
    const auto [entry, is_new] = numbers_.emplace(name, rules.size());
    if (is_new) rules.push_back({name, offset, false});
    return {Form::Kind::rule, offset, static_cast<std::uint32_t>(entry->second)};
  }

  WrittenRule& define(std::string_view name, std::size_t offset) {
    WrittenRule& rule = rules[use(name, offset).item];
    if (std::exchange(rule.is_defined, true))
      in.fail_at(offset, ErrorCode::syntax, "expected one definition of ", name, ", found two");
    rule.offset = offset;
    return rule;
  }

  /// A use of a new rule without a name.
  Form add(WrittenRule rule) {
    rules.push_back(std::move(rule));
    return {Form::Kind::rule, rules.back().offset, static_cast<std::uint32_t>(rules.size() - 1)};
  }

  /// A use of the first rule, once all are read. Each that is used must be defined.
  Form use_root(std::string_view name) {
    if (!numbers_.contains(name)) in.expected(concat("a rule named ", name));
    Form root = use(name, 0);
    for (const WrittenRule& rule : rules) {
      if (!rule.is_defined)
        in.fail_at(rule.offset, ErrorCode::syntax, "expected a definition of ", rule.name);
    }
    return root;
  }

  Form tokens(TokenSymbol symbol, std::size_t offset) {
    language->rules.tokens.push_back(std::move(symbol));
    return {Form::Kind::tokens, offset,
            static_cast<std::uint32_t>(language->rules.tokens.size() - 1)};
  }

  Form regex(std::string_view pattern, RegexDialect dialect, std::size_t offset) {
    const Result<Regex> parsed = parse_regex(terms, pattern, dialect);
    if (!parsed) in.fail_at(offset, parsed.error().code(), parsed.error().what());
    return {Form::Kind::regex, offset, parsed ? *parsed : Regexes::nothing};
  }

  /// Any run of neighbouring chunks, or none.
  Form substring(std::span<const std::string> chunks, std::size_t offset) {
    std::vector<Regex> runs{Regexes::empty_text};
    for (; !chunks.empty() && !terms.exhausted(); chunks = chunks.first(chunks.size() - 1)) {
      if (chunks.back().empty()) continue;
      const Regex rest = terms.either(runs.back(), Regexes::empty_text);
      runs.push_back(terms.concat(term_of(chunks.back()), rest));
    }
    return {Form::Kind::regex, offset, terms.either(std::move(runs))};
  }

  /// `text` is UTF-8.
  Regex term_of(std::string_view text) {
    std::vector<Regex> chars;
    while (!text.empty()) {
      const Utf8Char next = read_utf8(text);
      chars.push_back(terms.one_char(next.low));
      text.remove_prefix(static_cast<std::size_t>(next.size));
    }
    return terms.sequence(chars);
  }

  /// The form as one regex. An error if it is recursive, or holds tokens or composed parts.
  Regex regular(const Form& form) { return regular(form, 0).regex; }

  /// Likewise a rule's body, with its `max_chars`.
  Regex regular(const WrittenRule& rule) { return with_max_chars(regular(rule.body), rule); }

  /// The texts of `regex` that do not begin with one of `start` and go on for `more` characters.
  Regex unless_past(Regex regex, Regex start, std::uint32_t more) {
    const Regex longer =
        terms.concat(start, terms.repeat(Regexes::any_char, more, Regexes::unbounded));
    return terms.both(regex, terms.complement(longer));
  }

  /// Reads the rest of a rule's option, if it is one of those that limit its text.
  bool read_limit(std::string_view option, WrittenRule& rule) {
    if (option == "lazy") rule.max_chars = 0;
    if (option != "max_chars" && option != "max_tokens") return option == "lazy";
    in.expect("=");
    in.take_while(" \t");
    const std::optional<std::uint32_t> count = in.take_count();
    if (!count) {
      in.expected("a number");
    } else if (option == "max_tokens") {
      rule.max_tokens = *count;
    } else {
      rule.max_chars = (std::min)(*count, rule.max_chars.value_or(*count));
    }
    return true;
  }

  /// `{m}`, `{m,}`, `{,n}` or `{m,n}`, after its brace.
  Form read_counted(Form item) {
    const std::size_t start = in.offset() - 1;
    const auto read_count = [&] {
      in.take_while(" \t\r\n");
      const std::optional<std::uint32_t> count = in.take_count();
      in.take_while(" \t\r\n");
      return count;
    };
    const std::optional<std::uint32_t> min = read_count();
    if (!min && !in.sees_any(",")) in.expected("a number");
    const std::optional<std::uint32_t> max = in.take(",") ? read_count() : min;
    in.expect("}");
    return counted(std::move(item), min.value_or(0), max.value_or(Regexes::unbounded), start);
  }

  Form counted(Form item, std::uint32_t min, std::uint32_t max, std::size_t offset) {
    if (min > max)
      in.fail_at(offset, ErrorCode::syntax, "expected a minimum no greater than the maximum");
    return std::move(item).repeated(min, max);
  }

  /// The item with the one of `*`, `+`, `?` and `{m,n}` that comes next, if any.
  Form read_repeat(Form item) {
    if (in.take("*")) return std::move(item).repeated(0, Regexes::unbounded);
    if (in.take("+")) return std::move(item).repeated(1, Regexes::unbounded);
    if (in.take("?")) return std::move(item).repeated(0, 1);
    return in.take("{") ? read_counted(std::move(item)) : std::move(item);
  }

  SourceReader& in;
  PartMaker& maker;
  const Count allowed_work;
  const std::shared_ptr<RuleLanguage> language;
  Regexes& terms;
  std::deque<WrittenRule> rules;  ///< A deque, so that a rule stays in place while others come.

 private:
  /// Each level of groups is up to three of forms.
  static constexpr Count max_height = 3 * GrammarLimits::max_nesting + 8;

  struct Inlined {
    Regex regex = Regexes::nothing;
    Count height = 0;  // of its forms, with the rules that it uses put in
    bool is_done = true;
  };

  Regex with_max_chars(Regex body, const WrittenRule& rule) {
    if (!rule.max_chars) return body;
    const Regex enough = terms.repeat(Regexes::any_char, *rule.max_chars, Regexes::unbounded);
    return unless_past(body, terms.both(body, enough), 1);
  }

  Inlined refuse(const Form& form, std::string_view what) {
    in.fail_at(form.offset, ErrorCode::unsupported, what,
               " cannot stand in a terminal, or in a rule that is lazy or has a stop or a maximum");
    return {};
  }

  Inlined regular_rule(const Form& use, Count depth) {
    if (const auto known = inlined_.find(use.item); known != inlined_.end())
      return known->second.is_done ? known->second : refuse(use, "recursion");
    const WrittenRule& rule = rules[use.item];
    if (rule.is_watched()) return refuse(use, "a rule with a capture or max_tokens");
    inlined_[use.item].is_done = false;
    const Inlined body = regular(rule.body, depth + 1);
    return inlined_[use.item] = {with_max_chars(body.regex, rule), body.height + 1};
  }

  Inlined regular(const Form& form, Count depth) {
    in.check_work(terms.exhausted());
    check_height(form, depth);
    if (in.error()) return {};
    if (form.kind == Form::Kind::tokens) return refuse(form, "a token");
    if (form.kind == Form::Kind::composed) return refuse(form, "a schema or a nested grammar");
    Inlined whole = form.kind == Form::Kind::rule ? regular_rule(form, depth) : Inlined{};
    std::vector<Regex> parts;
    for (const Form& part : form.parts) {
      const Inlined inner = regular(part, depth + 1);
      parts.push_back(inner.regex);
      whole.height = (std::max)(whole.height, inner.height + 1);
    }
    check_height(form, whole.height);
    switch (form.kind) {
      case Form::Kind::sequence: whole.regex = terms.sequence(parts); break;
      case Form::Kind::choice: whole.regex = terms.either(std::move(parts)); break;
      case Form::Kind::repeat: whole.regex = terms.repeat(parts[0], form.min, form.max); break;
      case Form::Kind::both: whole.regex = terms.both(std::move(parts)); break;
      case Form::Kind::complement: whole.regex = terms.complement(parts[0]); break;
      case Form::Kind::literal: whole.regex = term_of(form.text); break;
      case Form::Kind::regex: whole.regex = form.item; break;
      default: break;
    }
    return whole;
  }

  void check_height(const Form& form, Count height) {
    if (height <= max_height) return;
    in.fail_at(form.offset, ErrorCode::limit_exceeded,
               "terminals and groups are nested past the limit of ", GrammarLimits::max_nesting);
  }

  std::unordered_map<std::string_view, std::size_t> numbers_;
  std::unordered_map<std::uint32_t, Inlined> inlined_;
};

}  // namespace tokendraw::detail
