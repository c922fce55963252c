#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/grammar/argument_style.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/limits.hpp"
#include "tokendraw/grammar/schema/options.hpp"

namespace tokendraw {

namespace detail {
struct GrammarAccess;
}

/// What `Grammar::text` may hold.
struct TextOptions {
  std::vector<std::string> excludes{};  ///< None of these lies wholly within the text.
  std::optional<Count> max_tokens{};    ///< It counts each token that gives the text a byte.
};

/// A set of texts. A cheap handle to shared data, for any number of matchers, threads and
/// vocabularies. Each factory comes with the header of its name; `tokendraw/grammar.hpp` has all.
class Grammar {
 public:
  /// The texts that `pattern` matches from end to end.
  static Grammar regex(std::string_view pattern, const GrammarLimits& limits = {}) {
    return try_regex(pattern, limits).value();
  }
  /// `regex`, without exceptions.
  static Result<Grammar> try_regex(std::string_view pattern, const GrammarLimits& limits = {});

  /// The texts that the rule `root` derives, in llama.cpp's format.
  static Grammar gbnf(std::string_view text, const GrammarLimits& limits = {}) {
    return try_gbnf(text, limits).value();
  }
  /// `gbnf`, without exceptions.
  static Result<Grammar> try_gbnf(std::string_view text, const GrammarLimits& limits = {});

  /// The texts that the rule `root` derives, in XGrammar's format.
  static Grammar ebnf(std::string_view text, const GrammarLimits& limits = {}) {
    return try_ebnf(text, limits).value();
  }
  /// `ebnf`, without exceptions.
  static Result<Grammar> try_ebnf(std::string_view text, const GrammarLimits& limits = {});

  /// The texts that the rule `start` derives, in llguidance's Lark. `json` is for each `%json`.
  static Grammar lark(std::string_view text, const GrammarLimits& limits = {},
                      const JsonOptions& json = {}) {
    return try_lark(text, limits, json).value();
  }
  /// `lark`, without exceptions.
  static Result<Grammar> try_lark(std::string_view text, const GrammarLimits& limits = {},
                                  const JsonOptions& json = {});

  /// The texts of an XGrammar structural tag, given as JSON. `json` is for each schema in it.
  static Grammar structural_tag(std::string_view text, const GrammarLimits& limits = {},
                                const JsonOptions& json = {}) {
    return try_structural_tag(text, limits, json).value();
  }
  /// `structural_tag`, without exceptions.
  static Result<Grammar> try_structural_tag(std::string_view text, const GrammarLimits& limits = {},
                                            const JsonOptions& json = {});

  /// Exactly one of the labels, which are plain UTF-8 text.
  static Grammar choice(std::vector<std::string> labels, const GrammarLimits& limits = {}) {
    return try_choice(std::move(labels), limits).value();
  }
  /// `choice`, without exceptions.
  static Result<Grammar> try_choice(std::vector<std::string> labels,
                                    const GrammarLimits& limits = {});

  /// Any JSON value.
  static Grammar json(const JsonOptions& options = {}) { return try_json(options).value(); }
  /// `json`, without exceptions.
  static Result<Grammar> try_json(const JsonOptions& options = {}) {
    return try_json_schema("true", options);
  }

  /// The instances of a JSON Schema. What cannot be enforced exactly is an error.
  static Grammar json_schema(std::string_view schema, const JsonOptions& options = {}) {
    return try_json_schema(schema, options).value();
  }
  /// `json_schema`, without exceptions.
  static Result<Grammar> try_json_schema(std::string_view schema, const JsonOptions& options = {});

  /// The objects among a JSON Schema's instances, written as the arguments of a call in this style.
  static Grammar arguments(std::string_view schema, const ArgumentStyle& style,
                           const JsonOptions& options = {}) {
    return try_arguments(schema, style, options).value();
  }
  /// `arguments`, without exceptions.
  static Result<Grammar> try_arguments(std::string_view schema, const ArgumentStyle& style,
                                       const JsonOptions& options = {});

  /// Calls that name one of the tools, with arguments that fit it.
  static Grammar tool_calls(const std::vector<Tool>& tools, const ToolCallOptions& options = {}) {
    return try_tool_calls(tools, options).value();
  }
  /// `tool_calls`, without exceptions.
  static Result<Grammar> try_tool_calls(const std::vector<Tool>& tools,
                                        const ToolCallOptions& options = {});

  /// The same, from the JSON text of a request's `tools` array in OpenAI's format.
  static Grammar tool_calls(std::string_view tools, const ToolCallOptions& options = {}) {
    return try_tool_calls(tools, options).value();
  }
  /// `tool_calls`, without exceptions.
  static Result<Grammar> try_tool_calls(std::string_view tools,
                                        const ToolCallOptions& options = {});

  // These come with `tokendraw/grammar/compose.hpp`.

  /// Exactly this UTF-8 text, in which the name of a special token stands for that token.
  static Grammar literal(std::string_view text) { return try_literal(text).value(); }
  /// `literal`, without exceptions.
  static Result<Grammar> try_literal(std::string_view text);

  /// This one token, which is no stop id.
  static Grammar token(Token id) { return try_token(id).value(); }
  /// `token`, without exceptions.
  static Result<Grammar> try_token(Token id);

  /// Any UTF-8, without special tokens.
  static Grammar text(const TextOptions& options = {}) { return try_text(options).value(); }
  /// `text`, without exceptions.
  static Result<Grammar> try_text(const TextOptions& options = {});

  /// A text of each part in turn. A token may hold the end of one and the start of the next.
  static Grammar sequence(const std::vector<Grammar>& parts) { return try_sequence(parts).value(); }
  /// `sequence`, without exceptions.
  static Result<Grammar> try_sequence(const std::vector<Grammar>& parts);

  /// A text of any one of the parts.
  static Grammar one_of(const std::vector<Grammar>& parts) { return try_one_of(parts).value(); }
  /// `one_of`, without exceptions.
  static Result<Grammar> try_one_of(const std::vector<Grammar>& parts);

  /// A text of the part, or nothing.
  static Grammar optional(const Grammar& part) { return try_optional(part).value(); }
  /// `optional`, without exceptions.
  static Result<Grammar> try_optional(const Grammar& part) { return try_repeat(part, 0, 1); }

  /// From `min` to `max` texts of the part.
  static Grammar repeat(const Grammar& part, Count min = 0, Count max = unlimited) {
    return try_repeat(part, min, max).value();
  }
  /// `repeat`, without exceptions.
  static Result<Grammar> try_repeat(const Grammar& part, Count min = 0, Count max = unlimited);

  /// The texts of the part. `Matcher::captures` tells what it has taken, under this name.
  static Grammar capture(std::string_view name, const Grammar& part) {
    return try_capture(name, part).value();
  }
  /// `capture`, without exceptions.
  static Result<Grammar> try_capture(std::string_view name, const Grammar& part);

  /// What the source asked for that is not enforced, one remark each.
  [[nodiscard]] std::span<const std::string> notes() const { return language_->notes; }

 private:
  friend struct detail::GrammarAccess;

  explicit Grammar(std::shared_ptr<const detail::Language> language)
      : language_{std::move(language)} {}

  std::shared_ptr<const detail::Language> language_;
};

namespace detail {

struct GrammarAccess {
  static Grammar make(std::shared_ptr<const Language> language) {
    return Grammar{std::move(language)};
  }
  static const std::shared_ptr<const Language>& language(const Grammar& grammar) {
    return grammar.language_;
  }
};

}  // namespace detail

}  // namespace tokendraw
