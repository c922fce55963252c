#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/check_limits.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/schema/compile/expander.hpp"
#include "tokendraw/grammar/schema/parser.hpp"
#include "tokendraw/grammar/schema/plan/planner.hpp"
#include "tokendraw/json/parse.hpp"

namespace tokendraw::detail::schema {

inline Status check_limits(const SchemaLimits& limits) {
  return check_ranges({{"source_bytes", limits.source_bytes, 1, Count{1} << 24},
                       {"build_work", limits.build_work, 1, Count{1} << 30},
                       {"step_work", limits.step_work, 1, Work::unlimited},
                       {"cache_bytes", limits.cache_bytes, 0, Count{1} << 32}});
}

/// JSON values that fit a plan, each between fixed texts.
class JsonLanguage final : public Language {
 public:
  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const override {
    auto envelope = std::make_shared<Envelope>();
    envelope->max_calls = max_calls;
    Status added = envelope->add(separator, vocabulary);
    envelope->first_opening = std::ssize(envelope->symbols);
    if (added) added = envelope->add(before, vocabulary);
    envelope->value_at = std::ssize(envelope->symbols);
    if (added) added = envelope->add(after, vocabulary);
    if (!added) return added.error();
    return std::unique_ptr<Parser>{
        std::make_unique<JsonParser>(plan, std::move(envelope), vocabulary)};
  }

  SchemaPlan plan;
  std::string separator;
  std::string before;
  std::string after;
  Count max_calls = 1;
};

/// Builds one language from one or more schemas.
class Compiler {
 public:
  explicit Compiler(const JsonOptions& options) : expander{options} {
    language->plan.options = options;
    digest(concat("json ", static_cast<int>(options.draft), static_cast<int>(options.key_order),
                  static_cast<int>(options.whitespace), int{options.formats}, int{options.lenient},
                  options.max_whitespace));
  }

  void digest(std::string_view text) {
    language->fingerprint = hash_bytes(text, language->fingerprint);
  }

  /// Gives a value a home as long as the plan's. `title` names it in an error.
  Result<const Json*> read(std::string_view text, std::string_view title) {
    const SchemaLimits& limits = expander.options.limits;
    if (const Status checked = check_limits(limits); !checked) return checked.error();
    const auto too_large = [&](Count limit, const char* what) {
      return make_error(ErrorCode::limit_exceeded, title, ": more than ", limit, what);
    };
    bytes_ += std::ssize(text);
    if (bytes_ > limits.source_bytes) return too_large(limits.source_bytes, " bytes");
    Result<Json> json = parse_json(text, {.values = max_schema_values});
    if (!json) return make_error(json.error().code(), title, ": ", json.error().what());
    if ((values_ += count_values(*json)) > max_schema_values)
      return too_large(max_schema_values, " values");
    digest(text);
    return &keep(std::move(*json));
  }

  const Json& keep(Json json) { return language->plan.sources.emplace_back(std::move(json)); }

  /// The root of a kept schema. `title` comes before each pointer into it.
  Result<SchemaNode> open(const Json& schema, std::string title) {
    Document& document =
        documents_.emplace_back(schema, std::move(title), expander.options.draft, expander.work);
    const Json* name = schema.find("$schema");
    if (name != nullptr && expander.options.draft == SchemaDraft::detect &&
        !declared_draft(schema)) {
      const KeywordPlace place{"$schema", name, &document};
      if (name->text().find("json-schema.org/draft") != std::string::npos &&
          !expander.options.lenient) {
        return make_error(
            ErrorCode::unsupported, "JSON Schema: ",
            Context::describe(place, "only drafts 4, 6, 7, 2019-09 and 2020-12 are known"));
      }
      expander.note(place, "it names no known draft, and is passed over");
    }
    return document.root();
  }

  Result<Grammar> finish(SchemaTerm root) {
    if (const Count most = expander.options.max_whitespace; most < 1 || most > 1000) {
      return make_error(ErrorCode::bad_parameter, "max_whitespace is ", most,
                        "; it must be 1 to 1000");
    }
    if (const Status planned = Planner{expander, language->plan}.run(root); !planned)
      return planned.error();
    language->notes = std::move(expander.notes);
    return GrammarAccess::make(std::move(language));
  }

  std::shared_ptr<JsonLanguage> language = std::make_shared<JsonLanguage>();
  Expander expander;

 private:
  static std::size_t count_values(const Json& json) {
    std::size_t count = 1;
    for (const Json& item : json.items()) count += count_values(item);
    for (const JsonMember& member : json.members()) count += count_values(member.value);
    return count;
  }

  std::list<Document> documents_;
  // Of all schemas together.
  Count bytes_ = 0;
  std::size_t values_ = 0;
};

}  // namespace tokendraw::detail::schema
