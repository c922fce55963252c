#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/limits.hpp"
#include "tokendraw/grammar/schema/options.hpp"

namespace tokendraw {

namespace detail {
struct GrammarAccess;
}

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
  static const Language& language(const Grammar& grammar) { return *grammar.language_; }
};

}  // namespace detail

}  // namespace tokendraw
