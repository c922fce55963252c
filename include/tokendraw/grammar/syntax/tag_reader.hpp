#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/arguments/compiler.hpp"
#include "tokendraw/grammar/syntax/ebnf_reader.hpp"
#include "tokendraw/grammar/syntax/lark_reader.hpp"
#include "tokendraw/grammar/syntax/tag_node.hpp"
#include "tokendraw/grammar/syntax/tag_styles.hpp"

namespace tokendraw::detail {

/// Reads XGrammar's structural tags. Free text inside a tag cannot hold that tag's end, so each
/// format is read knowing the end of the nearest tag around it.
class TagReader {
 public:
  TagReader(PartMaker& maker, SchemaParts& schemas) : maker_{maker}, schemas_{schemas} {}

  Result<compose::Expr> read(std::string_view text) {
    const Result<Json> json = parse_json(
        text, {.bytes = GrammarLimits::max_source_bytes, .depth = GrammarLimits::max_depth});
    if (!json) return make_error(json.error().code(), "structural tag: ", json.error().what());
    const TagNode root{&*json, "", error_};
    Expr expression;
    if (root["format"].is_given()) {
      expression = read_format(root["format"], {});
    } else if (root["structures"].is_given() || (root["tags"].is_given() && is_envelope(root))) {
      expression = read_older_form(root);
    } else {
      expression = read_format(is_envelope(root) ? root["format"] : root, {});
    }
    if (error_) return *error_;
    return expression;
  }

 private:
  using Expr = compose::Expr;
  using Sense = TokenSymbol::Sense;
  static constexpr std::string_view format_name = "structural tag";

  /// Of the nearest tag around a format.
  struct TagEnd {
    std::vector<std::string> texts;
    TokenSymbol other_tokens{format_name, Sense::any_other};
  };

  static bool is_envelope(const TagNode& root) {
    return !root["type"].is_given() || root["type"].text() == "structural_tag";
  }

  static Expr literal(std::string text) { return compose::make(compose::Literal{std::move(text)}); }
  static Expr sequence(std::vector<Expr> parts) {
    return compose::make(compose::Sequence{std::move(parts)});
  }
  static Expr one_of(std::vector<Expr> parts) {
    return compose::make(compose::Choice{std::move(parts)});
  }
  static Expr repeat(Expr part, Count min, Count max = unlimited) {
    return compose::make(compose::Repeat{std::move(part), min, max});
  }

  static Expr token(const TagNode& node) {
    TokenSymbol symbol{format_name};
    node.add_token_to(symbol);
    return compose::make(std::move(symbol));
  }

  static Expr or_fail(const TagNode& node, const Result<Expr>& part) {
    if (!part) node.fail(part.error().code(), part.error().what());
    return part ? *part : literal("");
  }

  /// `{"structures": [{"begin", "schema", "end"}], "triggers": [...]}`.
  Expr read_older_form(const TagNode& root) {
    const TagNode list = root["structures"].is_given() ? root["structures"] : root["tags"];
    compose::Text text{.loops = true};
    const std::vector<std::string> triggers = triggers_of(root);
    for (const TagNode& tag : list.some_items()) {
      const Expr schema = schema_part(tag["schema"], in_schema_order(true));
      const Expr whole =
          sequence({literal(tag["begin"].text()), schema, literal(tag["end"].text())});
      text.arms.push_back({trigger_of(tag["begin"], triggers), whole});
    }
    return with_idle_triggers(std::move(text), triggers);
  }

  /// XGrammar lets a format leave out its type where its fields tell it.
  static std::string type_of(const TagNode& node) {
    if (node["type"].is_given()) return node["type"].text();
    using Sign = std::pair<std::string_view, std::string_view>;
    for (const auto& [field, type] : {Sign{"value", "const_string"},
                                      {"json_schema", "json_schema"},
                                      {"elements", "sequence"},
                                      {"begin", "tag"},
                                      {"triggers", "triggered_tags"},
                                      {"separator", "tags_with_separator"}}) {
      if (node[field].is_given()) return std::string{type};
    }
    return node["type"].text();
  }

  Expr read_format(const TagNode& node, const TagEnd& end) {
    if (++depth_ > GrammarLimits::max_nesting) {
      node.fail(ErrorCode::limit_exceeded,
                concat("nesting is past the limit of ", GrammarLimits::max_nesting));
    }
    const std::string type = type_of(node);
    Expr format = error_ ? literal("") : read_leaf(type, node, end);
    if (!format) format = read_combination(type, node, end);
    --depth_;
    return format;
  }

  /// Null if the type is no leaf.
  Expr read_leaf(std::string_view type, const TagNode& node, const TagEnd& end) {
    if (type == "const_string") return literal(node["value"].text());
    if (type == "json_schema") return read_schema(node);
    if (type == "regex")
      return regex_part(node["pattern"], "(?s)" + node["pattern"].text(), {}, unlimited);
    if (type == "grammar") return read_grammar(node);
    if (type == "any_text") return read_text(node, end);
    if (type == "token") return token(node);
    if (type == "exclude_token") return other_token(node, {}, end);
    if (type == "any_tokens") {
      const Count max = node["max_tokens"].limit_or_none();
      return repeat(other_token(node, {}, end), 0,
                    max > GrammarLimits::max_repeat ? unlimited : max);
    }
    if (type == "qwen_xml_parameter")
      return schema_part(node["json_schema"], in_schema_order(true), tag_style("qwen_xml"));
    return nullptr;
  }

  Expr read_combination(std::string_view type, const TagNode& node, const TagEnd& end) {
    if (type == "sequence") return sequence(read_formats(node["elements"], end));
    if (type == "or") return one_of(read_formats(node["elements"], end));
    if (type == "optional") return repeat(read_format(node["content"], end), 0, 1);
    if (type == "star") return repeat(read_format(node["content"], end), 0);
    if (type == "plus") return repeat(read_format(node["content"], end), 1);
    if (type == "repeat") return read_repeat(node, end);
    if (type == "tag") return read_tag(node);
    if (type == "tags_with_separator") return read_separated(node);
    if (type == "triggered_tags") return read_triggered(node, end);
    if (type == "token_triggered_tags") return read_token_triggered(node, end);
    if (type == "dispatch" || type == "token_dispatch")
      return read_dispatch(node, end, type != "dispatch");
    node["type"].fail(ErrorCode::syntax, concat("expected a known type, found \"", type, '"'));
    return literal("");
  }

  std::vector<Expr> read_formats(const TagNode& list, const TagEnd& end) {
    std::vector<Expr> parts;
    for (const TagNode& item : list.some_items()) parts.push_back(read_format(item, end));
    return parts;
  }

  static std::vector<std::string> texts_of(const std::vector<TagNode>& nodes) {
    std::vector<std::string> texts;
    texts.reserve(nodes.size());
    for (const TagNode& node : nodes) texts.push_back(node.some_text());
    return texts;
  }

  static std::vector<std::string> triggers_of(const TagNode& node) {
    constexpr std::size_t max_triggers = 256;
    const std::vector<TagNode> triggers = node["triggers"].some_items();
    if (triggers.size() <= max_triggers) return texts_of(triggers);
    node["triggers"].fail(ErrorCode::limit_exceeded, concat("there are more than ", max_triggers));
    return {};
  }

  /// Each free part holds a copy of its tag's end, so a short source could fill the memory.
  void count_copies(const TagNode& node, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) copied_bytes_ += std::ssize(text);
    if (copied_bytes_ <= GrammarLimits::max_source_bytes) return;
    node.fail(ErrorCode::limit_exceeded,
              concat("the ends that free parts must avoid have more than ",
                     GrammarLimits::max_source_bytes, " bytes in all"));
  }

  std::vector<std::string> excludes_of(const TagNode& node, const TagEnd& end) {
    count_copies(node, end.texts);
    std::vector<std::string> excludes = texts_of(node["excludes"].items_if_given());
    excludes.insert(excludes.end(), end.texts.begin(), end.texts.end());
    return excludes;
  }

  Expr other_token(const TagNode& node, const std::vector<TagNode>& triggers, const TagEnd& end) {
    count_copies(node, end.other_tokens.names);
    TokenSymbol symbol = end.other_tokens;
    for (const TagNode& token : node["exclude_tokens"].items_if_given()) token.add_token_to(symbol);
    for (const TagNode& token : triggers) token.add_token_to(symbol);
    return compose::make(std::move(symbol));
  }

  [[nodiscard]] JsonOptions in_schema_order(bool is_ordered) const {
    JsonOptions options = schemas_.options;
    options.key_order = is_ordered ? KeyOrder::schema : KeyOrder::any;
    return options;
  }

  /// The older form may give the schema as a string.
  Expr schema_part(const TagNode& schema, const JsonOptions& options,
                   const std::optional<ArgumentStyle>& style = std::nullopt) {
    if (!schema.is_given()) schema.fail(ErrorCode::syntax, "expected a schema, found nothing");
    if (error_) return literal("");
    const std::string text =
        schema.is(Json::Kind::string) ? schema.text() : write_json(schema.json());
    if (!style) return or_fail(schema, schemas_.part_of(text, options));
    const auto compile = [&](schema::SchemaCompiler& compiler) {
      return arguments::compile(compiler, text, *style);
    };
    return or_fail(schema, schemas_.part_of(text, arguments::options_for(*style, options),
                                            arguments::name_of(*style), compile));
  }

  Expr read_schema(const TagNode& node) {
    const std::string name = node["style"].is_given() ? node["style"].text() : "json";
    const std::optional<ArgumentStyle> style = tag_style(name);
    if (!style && name != "json") {
      node["style"].fail(ErrorCode::unsupported,
                         concat("the argument style ", name, " cannot be enforced"));
    }
    if (!node["excludes"].items_if_given().empty())
      node["excludes"].fail(ErrorCode::unsupported, "excludes inside a schema cannot be enforced");
    JsonOptions options = in_schema_order(!node["any_order"].flag_or(false));
    if (const TagNode most = node["max_whitespace_cnt"]; most.is_given()) {
      const Count spaces = most.count(0, 1000);
      options.whitespace = spaces == 0 ? JsonWhitespace::compact : JsonWhitespace::flexible;
      options.max_whitespace = std::max<Count>(spaces, 1);
      options.whitespace_pattern.reset();
    }
    return schema_part(node["json_schema"], options, style);
  }

  /// The texts of the pattern that hold none of the excludes.
  Expr regex_part(const TagNode& node, std::string_view pattern,
                  const std::vector<std::string>& excludes, Count max_tokens) {
    SourceReader in{"its regex", ""};
    RuleBook book{in, maker_};
    const Result<Regex> parsed = parse_regex(book.terms, pattern, RegexDialect::whole_text);
    if (!parsed) return or_fail(node, parsed.error());
    Regex texts = *parsed;
    for (const std::string& exclude : excludes)
      texts =
          book.unless_past(texts, book.terms.concat(Regexes::any_text, book.term_of(exclude)), 0);
    const Form root = book.add({.body = {Form::Kind::regex, 0, texts}, .max_tokens = max_tokens});
    return or_fail(node, RuleCompiler{book}.compile(root));
  }

  Expr read_text(const TagNode& node, const TagEnd& end) {
    const Count max_tokens = node["max_tokens"].limit_or_none();
    const Count max_chars = node["max_chars"].limit_or_none();
    if (max_chars > GrammarLimits::max_repeat)
      return compose::make(compose::Text{excludes_of(node, end), max_tokens});
    return regex_part(node, concat("(?s).{0,", max_chars, "}"), excludes_of(node, end), max_tokens);
  }

  Expr read_grammar(const TagNode& node) {
    const std::string syntax = node["syntax"].is_given() ? node["syntax"].text() : "ebnf";
    const TagNode source = node["grammar"];
    const std::string text = source.text();
    if (syntax == "lark") return or_fail(source, LarkReader::read(text, maker_, schemas_));
    if (syntax != "ebnf") node["syntax"].fail(ErrorCode::syntax, "expected ebnf or lark");
    return or_fail(source, EbnfReader{text, maker_}.read());
  }

  Expr read_repeat(const TagNode& node, const TagEnd& end) {
    const Count min = node["min"].count(0, GrammarLimits::max_repeat);
    const Count max = node["max"].count(-1, GrammarLimits::max_repeat);
    if (max >= 0 && max < min) node["max"].fail(ErrorCode::syntax, "expected -1, or at least min");
    return repeat(read_format(node["content"], end), min, max < 0 ? unlimited : max);
  }

  Expr read_tag(const TagNode& node) {
    const TagNode begin = node["begin"];
    const TagNode end = node["end"];
    TagEnd own;
    std::vector<Expr> ends;
    if (end.is(Json::Kind::object)) {
      end.add_token_to(own.other_tokens);
      ends.push_back(token(end));
    } else {
      for (const TagNode& one : end.is(Json::Kind::array) ? end.some_items() : std::vector{end}) {
        ends.push_back(literal(one.text()));
        if (!one.text().empty()) own.texts.push_back(one.text());
      }
    }
    const Expr opening = begin.is(Json::Kind::object) ? token(begin) : literal(begin.text());
    return sequence({opening, read_format(node["content"], own), one_of(std::move(ends))});
  }

  std::vector<Expr> read_tags(const std::vector<TagNode>& nodes) {
    std::vector<Expr> tags;
    tags.reserve(nodes.size());
    for (const TagNode& tag : nodes) tags.push_back(read_tag(tag));
    return tags;
  }

  Expr read_separated(const TagNode& node) {
    const Expr tag = one_of(read_tags(node["tags"].some_items()));
    const Expr more = repeat(sequence({literal(node["separator"].text()), tag}), 0);
    const Expr some = node["stop_after_first"].flag_or(false) ? tag : sequence({tag, more});
    return node["at_least_one"].flag_or(false) ? some : repeat(some, 0, 1);
  }

  static std::string trigger_of(const TagNode& begin, const std::vector<std::string>& triggers) {
    std::string text = begin.text();
    const auto fits = [&](const std::string& trigger) { return text.starts_with(trigger); };
    if (std::count_if(triggers.begin(), triggers.end(), fits) == 1)
      return *std::find_if(triggers.begin(), triggers.end(), fits);
    begin.fail(ErrorCode::syntax, "expected a text that begins with exactly one trigger");
    return text;
  }

  /// No text can go on from a trigger that no tag begins with.
  static Expr with_idle_triggers(compose::Text text, const std::vector<std::string>& triggers) {
    for (const std::string& trigger : triggers) {
      const auto has_it = [&](const compose::Arm& arm) { return arm.trigger == trigger; };
      if (std::none_of(text.arms.begin(), text.arms.end(), has_it))
        text.excludes.push_back(trigger);
    }
    return compose::make(std::move(text));
  }

  /// With `at_least_one`, the first tag comes at once, without free text before it.
  static Expr with_first_tag(const TagNode& node, std::vector<Expr> tags, Expr dispatch) {
    if (!node["at_least_one"].flag_or(false)) return dispatch;
    const Expr first = one_of(std::move(tags));
    return node["stop_after_first"].flag_or(false) ? first : sequence({first, std::move(dispatch)});
  }

  Expr read_triggered(const TagNode& node, const TagEnd& end) {
    const std::vector<std::string> triggers = triggers_of(node);
    const std::vector<TagNode> nodes = node["tags"].some_items();
    std::vector<Expr> tags = read_tags(nodes);
    compose::Text text{.excludes = excludes_of(node, end),
                       .loops = !node["stop_after_first"].flag_or(false)};
    for (std::size_t at = 0; at < tags.size(); ++at)
      text.arms.push_back({trigger_of(nodes[at]["begin"], triggers), tags[at]});
    return with_first_tag(node, std::move(tags), with_idle_triggers(std::move(text), triggers));
  }

  static Expr token_dispatch(const Expr& free, std::vector<Expr> arms, bool loops) {
    if (!loops) return sequence({repeat(free, 0), repeat(one_of(std::move(arms)), 0, 1)});
    arms.push_back(free);
    return repeat(one_of(std::move(arms)), 0);
  }

  Expr read_token_triggered(const TagNode& node, const TagEnd& end) {
    std::vector<TagNode> triggers = node["trigger_tokens"].some_items();
    const std::vector<TagNode> nodes = node["tags"].some_items();
    for (const TagNode& tag : nodes) triggers.push_back(tag["begin"]["token"]);
    const std::vector<Expr> tags = read_tags(nodes);
    const bool loops = !node["stop_after_first"].flag_or(false);
    return with_first_tag(node, tags,
                          token_dispatch(other_token(node, triggers, end), tags, loops));
  }

  /// Its free part may hold the end of a tag around it, unless its own excludes say otherwise.
  Expr read_dispatch(const TagNode& node, const TagEnd& end, bool by_tokens) {
    compose::Text text{.loops = node["loop"].flag_or(true)};
    std::vector<TagNode> triggers;
    std::vector<Expr> arms;
    for (const TagNode& rule : node["rules"].some_items()) {
      const std::vector<TagNode> pair = rule.items();
      if (pair.size() != 2) rule.fail(ErrorCode::syntax, "expected a trigger and a format");
      if (error_) break;
      const Expr trigger = by_tokens ? token(pair[0]) : literal(pair[0].some_text());
      triggers.push_back(pair[0]);
      arms.push_back(sequence({trigger, read_format(pair[1], end)}));
      if (!by_tokens) text.arms.push_back({pair[0].text(), arms.back()});
    }
    if (by_tokens) return token_dispatch(other_token(node, triggers, {}), arms, text.loops);
    text.excludes = excludes_of(node, {});
    return compose::make(std::move(text));
  }

  PartMaker& maker_;
  SchemaParts& schemas_;
  std::optional<Error> error_;
  Count depth_ = 0;
  Count copied_bytes_ = 0;
};

}  // namespace tokendraw::detail
