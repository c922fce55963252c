#pragma once

// The parts of Lark that hold no rule: strings, regexes, tokens, and JSON after a `%` word.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/syntax/common.hpp"
#include "tokendraw/grammar/syntax/rule_book.hpp"
#include "tokendraw/grammar/syntax/schema_parts.hpp"
#include "tokendraw/json/write.hpp"

namespace tokendraw::detail {

class LarkLiterals {
 public:
  LarkLiterals(RuleBook& book, SchemaParts& schemas)
      : in_{book.in}, book_{book}, schemas_{schemas} {}

  std::string read_string() {
    return read_quoted_string(in_, [this] { return read_char(); });
  }

  /// `"text"`, `"text"i` or `"a".."z"`.
  Form read_quoted() {
    const std::size_t start = in_.offset();
    std::string text = read_string();
    if (in_.take("i")) return in_any_case(text, start);
    const std::size_t end = in_.offset();
    in_.take_while(" \t");
    if (!in_.take("..")) {
      in_.seek(end);
      return Form::literal(std::move(text), start);
    }
    in_.take_while(" \t");
    const char32_t low = only_char(text, start);
    const char32_t high = only_char(read_string(), start);
    if (low > high) in_.fail_at(start, ErrorCode::syntax, "expected a range in ascending order");
    return {Form::Kind::regex, start, book_.terms.chars({{low, (std::max)(low, high)}})};
  }

  /// `/pattern/flags`, after the first slash.
  Form read_regex() {
    const std::size_t start = in_.offset() - 1;
    const std::string_view rest = in_.rest();
    for (in_.take_until("/\\"); in_.take("\\"); in_.take_until("/\\")) in_.take_char();
    const std::string_view pattern = rest.substr(0, in_.offset() - start - 1);
    if (!in_.take("/")) in_.fail_at(start, ErrorCode::syntax, "expected '/' to close this");
    const std::string_view flags = in_.take_while("imsux");
    return book_.regex(concat("(?u", flags, ")", pattern), RegexDialect::rust, start);
  }

  /// `<name>`, `<[ids]>`, `<[^ids]>` or `<[*]>`, after the bracket.
  Form read_token() {
    const std::size_t start = in_.offset() - 1;
    TokenSymbol symbol{"lark"};
    if (in_.take("[*]")) {
      symbol.sense = TokenSymbol::Sense::any_other;
    } else if (in_.take("[")) {
      if (in_.take("^")) symbol.sense = TokenSymbol::Sense::any_other;
      symbol.ranges = read_token_ranges(in_);
    } else {
      symbol.names = {concat("<", in_.take_until("<> \t\r\n"), ">")};
    }
    in_.expect(">");
    return book_.tokens(std::move(symbol), start);
  }

  Json read_json() {
    in_.take_while(" \t\r\n");
    const std::size_t start = in_.offset();
    const std::string_view rest = in_.rest();
    if (!in_.take("true") && !in_.take("false")) skip_object();
    if (in_.error()) return {};
    Result<Json> json = parse_json(rest.substr(0, in_.offset() - start));
    if (json) return std::move(*json);
    in_.fail_at(start, json.error().code(), "in this ", json.error().what());
    return {};
  }

  /// After `%json`.
  Form read_schema(std::size_t start) {
    const Json schema = read_json();
    if (in_.error()) return {};
    Result<compose::Expr> part = schemas_.part_of(write_json(schema), options_of(schema));
    if (!part) in_.fail_at(start, part.error().code(), part.error().what());
    return part ? Form{.kind = Form::Kind::composed, .offset = start, .expression = *part} : Form{};
  }

  /// After `%regex`.
  Form read_substring(std::size_t start) {
    const Json json = read_json();
    const std::string_view key = json.members().size() == 1 ? json.members()[0].key.c_str() : "";
    std::vector<std::string> chunks;
    bool is_well_formed = key == "substring_chunks" && json.child(0).is_array();
    if (is_well_formed) {
      for (const Json& chunk : json.child(0).items()) {
        is_well_formed = is_well_formed && chunk.is_string();
        chunks.push_back(chunk.text());
      }
    } else if (key == "substring_chars" || key == "substring_words") {
      is_well_formed = json.child(0).is_string();
      chunks = chunks_of(json.child(0).text(), key == "substring_words");
    }
    if (!is_well_formed) {
      in_.fail_at(start, ErrorCode::syntax,
                  "expected one of substring_chars, substring_words and substring_chunks");
    }
    return book_.substring(chunks, start);
  }

 private:
  char32_t read_char() {
    constexpr std::string_view letters = "bfnrt";
    constexpr std::string_view controls = "\b\f\n\r\t";
    if (!in_.take("\\")) return in_.take_char();
    if (in_.take("x")) return in_.take_code_point(2, 2);
    if (in_.take("U")) return in_.take_code_point(8, 8);
    if (in_.take("u")) {
      const char32_t code = in_.take_code_point(4, 4);
      if (code < first_surrogate || code >= first_low_surrogate || !in_.take("\\u")) return code;
      const char32_t low = in_.take_code_point(4, 4);
      return low >= first_low_surrogate && low <= last_surrogate ? join_surrogates(code, low)
                                                                 : code;
    }
    if (in_.sees_any(letters))
      return static_cast<char32_t>(controls[letters.find(static_cast<char>(in_.take_char()))]);
    if (!in_.sees_any("\"'\\/")) in_.expected("a known escape after a backslash");
    return in_.take_char();
  }

  char32_t only_char(std::string_view text, std::size_t start) {
    if (!text.empty() && std::cmp_equal(read_utf8(text).size, text.size()))
      return read_utf8(text).low;
    in_.fail_at(start, ErrorCode::syntax, "expected one character at each end of a range");
    return 0;
  }

  Form in_any_case(std::string_view text, std::size_t start) {
    std::vector<Regex> chars;
    for (const std::string& letter : chunks_of(text, false)) {
      const char32_t code = read_utf8(letter).low;
      book_.terms.spend(2000);  // Unicode's tables are slow to read.
      if (book_.terms.exhausted()) break;
      chars.push_back(book_.terms.chars(with_unicode_cases({{code, code}})));
    }
    return {Form::Kind::regex, start, book_.terms.sequence(chars)};
  }

  /// Single characters, or else runs of word characters, of spaces, and of all others.
  static std::vector<std::string> chunks_of(std::string_view text, bool by_words) {
    CharSet words{{'_', '_'}};
    if (by_words) {
      words.add(*unicode_property("Alphabetic"));
      words.add(*unicode_property("N"));
    }
    const CharSet spaces = unicode_spaces();
    std::vector<std::string> chunks;
    for (int last_class = -1; !text.empty();) {
      const Utf8Char next = read_utf8(text);
      const int own_class =
          (words.contains(next.low) ? 1 : 0) + (spaces.contains(next.low) ? 2 : 0);
      if (std::exchange(last_class, own_class) != own_class || !by_words) chunks.emplace_back();
      chunks.back() += text.substr(0, static_cast<std::size_t>(next.size));
      text.remove_prefix(static_cast<std::size_t>(next.size));
    }
    return chunks;
  }

  /// Only finds where the object ends; the JSON reader judges it.
  void skip_object() {
    const std::size_t start = in_.offset();
    in_.expect("{");
    for (Count open = 1; open > 0;) {
      in_.take_until("\"{}");
      if (in_.at_end()) return in_.fail_at(start, ErrorCode::syntax, "expected '}' to close this");
      const char32_t sign = in_.take_char();
      if (sign != '"') {
        open += sign == '{' ? 1 : -1;
        continue;
      }
      for (in_.take_until("\"\\"); in_.take("\\"); in_.take_until("\"\\")) in_.take_char();
      in_.take("\"");
    }
  }

  /// With what llguidance's own keyword says of whitespace.
  JsonOptions options_of(const Json& schema) {
    JsonOptions options = schemas_.options;
    const Json* guidance = schema.find("x-guidance");
    if (guidance == nullptr) return options;
    const auto says = [&](std::string_view key, std::string_view text) {
      return guidance->find(key) != nullptr && guidance->find(key)->text() == text;
    };
    const bool is_spaced = says("item_separator", ", ") && says("key_separator", ": ");
    if (says("whitespace_flexible", "false")) {
      options.whitespace = is_spaced ? JsonWhitespace::fixed : JsonWhitespace::compact;
      options.whitespace_pattern.reset();
    }
    for (const JsonMember& member : guidance->members()) {
      const bool is_read =
          member.key == "whitespace_flexible" || member.value.text() == "," ||
          member.value.text() == ":" ||
          (member.key.ends_with("_separator") && options.whitespace == JsonWhitespace::fixed);
      if (!is_read) book_.maker.note(concat("x-guidance: ", member.key, " is passed over"));
    }
    return options;
  }

  SourceReader& in_;
  RuleBook& book_;
  SchemaParts& schemas_;
};

}  // namespace tokendraw::detail
