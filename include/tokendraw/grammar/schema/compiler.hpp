#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/check_limits.hpp"
#include "tokendraw/grammar/schema/compile/expander.hpp"
#include "tokendraw/grammar/schema/parser.hpp"
#include "tokendraw/grammar/schema/plan/planner.hpp"
#include "tokendraw/json/parse.hpp"

// From a schema's text to a language:
//   1. `read` parses the text, and `open` makes a `Document` of it, which resolves references.
//   2. `SchemaTerms` names the root, and the `Expander` turns terms into normal forms on demand.
//   3. `finish` has the `Planner` make rules of all that a text can reach, and measure them.
// One meter, `SchemaLimits::build_work`, bounds the time and the memory of steps 2 and 3.

namespace tokendraw::detail::schema {

using SharedLanguage = std::shared_ptr<const Language>;

/// Builds one language from one or more schemas.
class SchemaCompiler {
 public:
  SchemaCompiler(const JsonOptions& options, Pruning pruning)
      : expander{with_pattern_first(options), pruning} {
    language->plan.options = expander.options;
    language->plan.options.whitespace_pattern.reset();  // It is only borrowed.
    add_to_fingerprint(concat("json ", static_cast<int>(options.draft),
                              static_cast<int>(options.key_order),
                              static_cast<int>(options.whitespace), int{options.formats},
                              int{options.lenient}, options.max_whitespace));
    // Only when set, so that states saved without these options keep their fingerprint.
    if (options.whitespace_pattern)
      add_to_fingerprint(concat("gaps ", *options.whitespace_pattern));
    if (options.uuid_versions) add_to_fingerprint("uuid_versions");
    if (options.nullable) add_to_fingerprint("nullable");
    if (options.close_objects) add_to_fingerprint("close_objects");
  }

  void add_to_fingerprint(std::string_view text) {
    language->fingerprint = hash_bytes(text, language->fingerprint);
  }

  /// Parses and keeps a text. `title` names it in an error.
  Result<const Json*> read(std::string_view text, std::string_view title) {
    const SchemaLimits& limits = expander.options.limits;
    const Status checked = check_ranges({{"source_bytes", limits.source_bytes, 1, Count{1} << 24},
                                         {"build_work", limits.build_work, 1, Count{1} << 30},
                                         {"step_work", limits.step_work, 1, Work::unlimited},
                                         {"cache_bytes", limits.cache_bytes, 0, Count{1} << 32}});
    if (!checked) return checked.error();
    bytes_ += std::ssize(text);
    if (bytes_ > limits.source_bytes) {
      return make_error(ErrorCode::limit_exceeded, title, ": more than ", limits.source_bytes,
                        " bytes");
    }
    Result<Json> json = parse_json(text, {.values = max_schema_values});
    if (!json) return make_error(json.error().code(), title, ": ", json.error().what());
    values_ += count_values(*json);
    if (values_ > max_schema_values) {
      return make_error(ErrorCode::limit_exceeded, title, ": more than ", max_schema_values,
                        " values");
    }
    add_to_fingerprint(text);
    return &keep(std::move(*json));
  }

  /// Makes a value live as long as the plan, which points into it.
  const Json& keep(Json&& json) { return language->plan.sources.emplace_back(std::move(json)); }

  /// The root of a kept schema. `title` comes before each pointer into it.
  Result<SchemaNode> open(const Json& schema, std::string_view title) {
    const JsonOptions& options = expander.options;
    Document& document = documents_.emplace_back(schema, title, options.draft, expander.work);
    const Json* name = schema.find("$schema");
    if (name == nullptr || options.draft != SchemaDraft::detect || declared_draft(schema)) {
      return document.root();
    }
    const KeywordPlace place{"$schema", name, &document};
    const bool is_other_draft = name->text().find("json-schema.org/draft") != std::string::npos;
    if (is_other_draft && !options.lenient) {
      return make_error(ErrorCode::unsupported, "JSON Schema: ", place.describe(),
                        ": only drafts 4, 6, 7, 2019-09 and 2020-12 are known");
    }
    expander.note(place, "it names no known draft, and is passed over");
    return document.root();
  }

  /// Makes `language` that of the values of `root`.
  Status finish(SchemaTerm root, ShapeFilter* filter = nullptr) {
    Result<GapRule> gaps = gaps_of(expander.options);
    if (!gaps) return gaps.error();
    language->plan.gaps = std::move(*gaps);
    Planner planner{expander, language->plan};
    Status planned = planner.run(root, filter);
    has_refused = planner.has_refused();
    language->notes.swap(expander.notes);
    language->build_work = expander.options.limits.build_work - expander.work.left();
    return planned;
  }

  /// All three steps, for one schema.
  Result<SharedLanguage> compile(std::string_view text) {
    const Result<const Json*> json = read(text, "JSON Schema");
    if (!json) return json.error();
    const Result<SchemaNode> root = open(**json, "");
    if (!root) return root.error();
    const Status finished = finish(expander.terms.of_subschema(*root));
    if (!finished) return finished.error();
    return SharedLanguage{language};
  }

  std::shared_ptr<JsonLanguage> language = std::make_shared<JsonLanguage>();
  Expander expander;
  bool has_refused = false;  ///< In `finish`: something was not enforced, or the work ran out.

 private:
  /// A pattern overrides the kind of whitespace.
  static JsonOptions with_pattern_first(JsonOptions options) {
    if (const auto& pattern = options.whitespace_pattern)
      options.whitespace = pattern->empty() ? JsonWhitespace::compact : JsonWhitespace::flexible;
    return options;
  }

  static Result<GapRule> gaps_of(const JsonOptions& options) {
    if (options.whitespace_pattern) return GapPatternReader{*options.whitespace_pattern}.read();
    const Status checked =
        check_ranges({{"max_whitespace", options.max_whitespace, 1, GapRule::max_count}});
    if (!checked) return checked.error();
    return GapRule{.max = options.max_whitespace};
  }

  static std::size_t count_values(const Json& json) {
    std::size_t count = 1;
    for (std::size_t at = 0; at < json.size(); ++at) count += count_values(json.child(at));
    return count;
  }

  std::list<Document> documents_;
  // Of all schemas together.
  Count bytes_ = 0;
  std::size_t values_ = 0;
};

template <class T>
concept Compilation = requires(const T& compile, SchemaCompiler& compiler) {
  { compile(compiler) } -> std::same_as<Result<SharedLanguage>>;
};

/// Has `compile` use a new compiler. If that refuses something, a second one tries with pruning and
/// a quarter of the work. Pruning is never tried first: the list of shapes decides which of two
/// equally short endings a budget plans for, and which keys a closed object keeps.
template <Compilation Compile>
Result<SharedLanguage> compile_with(JsonOptions options, const Compile& compile) {
  std::optional<SchemaCompiler> compiler{std::in_place, options, Pruning::off};
  Result<SharedLanguage> plain = compile(*compiler);
  if (!compiler->has_refused) return plain;

  const Count spent = compiler->language->build_work;
  options.limits.build_work = std::max<Count>(options.limits.build_work / 4, 1);
  compiler.emplace(options, Pruning::on);
  Result<SharedLanguage> pruned = compile(*compiler);
  const bool is_better =
      plain ? pruned && !compiler->has_refused : !compiler->expander.work.exhausted();
  Result<SharedLanguage> kept = std::move(is_better ? pruned : plain);
  // Nobody shares it yet. Schemas that have one limit together must pay for both tries.
  if (kept)
    std::const_pointer_cast<Language>(*kept)->build_work = spent + compiler->language->build_work;
  return kept;
}

inline Result<SharedLanguage> compile_schema(std::string_view text, const JsonOptions& options) {
  return compile_with(options, [&](SchemaCompiler& compiler) { return compiler.compile(text); });
}

}  // namespace tokendraw::detail::schema
